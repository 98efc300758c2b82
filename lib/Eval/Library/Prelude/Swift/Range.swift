// Half-open and closed ranges.

public protocol RangeExpression {
  associatedtype Bound: Comparable
  func contains(_ element: Bound) -> Bool
}
extension RangeExpression {
  public static func ~= (pattern: Self, value: Bound) -> Bool { pattern.contains(value) }
}

extension Comparable {
  public static func ..< (low: Self, high: Self) -> Range<Self> {
    _require(low <= high, "Range requires lowerBound <= upperBound")
    return Range(lowerBound: low, upperBound: high)
  }
  public static func ... (low: Self, high: Self) -> ClosedRange<Self> {
    _require(low <= high, "Range requires lowerBound <= upperBound")
    return ClosedRange(lowerBound: low, upperBound: high)
  }
}

@frozen public struct Range<Bound: Comparable>: RangeExpression {
  public let lowerBound: Bound
  public let upperBound: Bound

  public var isEmpty: Bool { lowerBound == upperBound }
  public func contains(_ element: Bound) -> Bool { lowerBound <= element && element < upperBound }
}

extension Range: Sequence, Collection, BidirectionalCollection, RandomAccessCollection
where Bound: Strideable, Bound.Stride: SignedInteger {
  public typealias Element = Bound
  public typealias Index = Bound
  public typealias Indices = Self
  public typealias Iterator = IndexingIterator<Self>

  public var startIndex: Bound { lowerBound }
  public var endIndex: Bound { upperBound }
  public var indices: Self { self }

  public subscript(position: Bound) -> Bound {
    _require(contains(position), "Index out of range")
    return position
  }

  public func index(after i: Bound) -> Bound {
    _require(contains(i), "Index out of bounds")
    return i.advanced(by: 1)
  }
  public func index(before i: Bound) -> Bound {
    _require(lowerBound < i && i <= upperBound, "Index out of range")
    return i.advanced(by: -1)
  }
  public func distance(from start: Bound, to end: Bound) -> Int {
    Int(checking: start.distance(to: end))
  }
}

@frozen public struct ClosedRange<Bound: Comparable>: RangeExpression {
  public let lowerBound: Bound
  public let upperBound: Bound

  public var isEmpty: Bool { false }
  public func contains(_ element: Bound) -> Bool { element >= lowerBound && element <= upperBound }
}

extension ClosedRange: Sequence, Collection, BidirectionalCollection, RandomAccessCollection
where Bound: Strideable, Bound.Stride: SignedInteger {
  public typealias Element = Bound
  public typealias Iterator = IndexingIterator<Self>

  @frozen public enum Index: Comparable {
    case pastEnd
    case inRange(Bound)

    var bound: Bound? { if case .inRange(let bound) = self { bound } else { nil } }

    public static func == (a: Index, b: Index) -> Bool { a.bound == b.bound }
    public static func < (a: Index, b: Index) -> Bool {
      guard let x = a.bound else { return false }
      guard let y = b.bound else { return true }
      return x < y
    }
  }

  public var startIndex: Index { .inRange(lowerBound) }
  public var endIndex: Index { .pastEnd }

  public subscript(position: Index) -> Bound {
    guard let bound = position.bound else { trap("Index out of range") }
    return bound
  }

  public func index(after i: Index) -> Index {
    guard let bound = i.bound else { trap("Incrementing past end index") }
    return bound == upperBound ? .pastEnd : .inRange(bound.advanced(by: 1))
  }
  public func index(before i: Index) -> Index {
    guard let bound = i.bound else { return .inRange(upperBound) }
    _require(bound > lowerBound, "Incrementing past start index")
    return .inRange(bound.advanced(by: -1))
  }
  public func distance(from start: Index, to end: Index) -> Int {
    func split(_ i: Index) -> (bound: Bound, beyond: Int) {
      if let bound = i.bound { (bound, 0) } else { (upperBound, 1) }
    }
    let (a, b) = (split(start), split(end))
    return Int(checking: a.bound.distance(to: b.bound)) + (b.beyond - a.beyond)
  }
}
