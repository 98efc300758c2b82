extension Sequence {
  public func enumerated() -> EnumeratedSequence<Self> { EnumeratedSequence(_base: self) }
}

@frozen public struct EnumeratedSequence<Base: Sequence>: Sequence {
  public typealias Element = (offset: Int, element: Base.Element)

  var _base: Base

  @frozen public struct Iterator: IteratorProtocol, Sequence {
    var _base: Base.Iterator
    var _count: Int

    public mutating func next() -> (offset: Int, element: Base.Element)? {
      guard let element = _base.next() else { return nil }
      _count += 1
      return (_count - 1, element)
    }
  }

  public __consuming func makeIterator() -> Iterator {
    Iterator(_base: _base.makeIterator(), _count: 0)
  }
}

extension EnumeratedSequence: Collection where Base: Collection {
  /// The offset of the end index means nothing.
  @frozen public struct Index: Comparable {
    public let base: Base.Index
    let _offset: Int

    public static func == (a: Index, b: Index) -> Bool { a.base == b.base }
    public static func < (a: Index, b: Index) -> Bool { a.base < b.base }
  }

  public var startIndex: Index { Index(base: _base.startIndex, _offset: 0) }
  public var endIndex: Index { Index(base: _base.endIndex, _offset: 0) }
  public subscript(position: Index) -> Element { (position._offset, _base[position.base]) }

  public func index(after i: Index) -> Index {
    Index(base: _base.index(after: i.base), _offset: i._offset + 1)
  }
  public func distance(from start: Index, to end: Index) -> Int {
    _base.distance(from: start.base, to: end.base)
  }
}

extension EnumeratedSequence: BidirectionalCollection, RandomAccessCollection
where Base: RandomAccessCollection {
  public func index(before i: Index) -> Index {
    let base = _base.index(before: i.base)
    return Index(base: base, _offset: _base.distance(from: _base.startIndex, to: base))
  }
}
