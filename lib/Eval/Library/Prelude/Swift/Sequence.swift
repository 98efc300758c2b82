// Sequences, and the algorithms on them.

public protocol IteratorProtocol {
  associatedtype Element
  mutating func next() -> Element?
}

public protocol Sequence {
  associatedtype Element
  associatedtype Iterator: IteratorProtocol where Iterator.Element == Element

  __consuming func makeIterator() -> Iterator
  var underestimatedCount: Int { get }
  __consuming func _copyToContiguousArray() -> ContiguousArray<Element>
  __consuming func _copyContents(
    initializing buffer: UnsafeMutableBufferPointer<Element>
  ) -> (Iterator, Int)
}

extension Sequence where Iterator == Self {
  public __consuming func makeIterator() -> Self { self }
}

extension Sequence {
  public var underestimatedCount: Int { 0 }

  @inline(never) public __consuming func _copyToContiguousArray() -> ContiguousArray<Element> {
    ContiguousArray(self)
  }

  @inline(never) public __consuming func _copyContents(
    initializing buffer: UnsafeMutableBufferPointer<Element>
  ) -> (Iterator, Int) {
    var iterator = makeIterator()
    var count = 0
    while count < buffer.count, let start = buffer._position, let element = iterator.next() {
      start.moved(by: count).initialize(element)
      count += 1
    }
    return (iterator, count)
  }

  public func map<T, E: Error>(_ transform: (Element) throws(E) -> T) throws(E) -> [T] {
    var results: [T] = Array()
    for element in self { results.append(try transform(element)) }
    return results
  }

  public func reduce<Result>(
    _ initial: Result, _ combine: (Result, Element) throws -> Result
  ) rethrows -> Result {
    var result = initial
    for element in self { result = try combine(result, element) }
    return result
  }

  public __consuming func reversed() -> [Element] { Array(ReversedCollection(_base: Array(self))) }

  /// The first element that no later one beats.
  @_transparent func best(_ beats: (Element, Element) -> Bool) -> Element? {
    var iterator = makeIterator()
    guard var best = iterator.next() else { return nil }
    while let element = iterator.next() {
      if beats(element, best) { best = element }
    }
    return best
  }
}

extension Sequence where Element: Comparable {
  public func min() -> Element? { best { $0 < $1 } }
  public func max() -> Element? { best { $1 < $0 } }
}
