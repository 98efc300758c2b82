extension BidirectionalCollection {
  public __consuming func reversed() -> ReversedCollection<Self> { ReversedCollection(_base: self) }
}

@frozen public struct ReversedCollection<Base: BidirectionalCollection>: BidirectionalCollection {
  let _base: Base

  @frozen public struct Iterator: IteratorProtocol, Sequence {
    let _base: Base
    var _position: Base.Index

    public mutating func next() -> Base.Element? {
      if _position == _base.startIndex { return nil }
      _base.formIndex(before: &_position)
      return _base[_position]
    }
  }

  /// Holds the index after its element.
  @frozen public struct Index: Comparable {
    public let base: Base.Index

    public static func == (a: Index, b: Index) -> Bool { a.base == b.base }
    public static func < (a: Index, b: Index) -> Bool { a.base > b.base }
  }

  public __consuming func makeIterator() -> Iterator {
    Iterator(_base: _base, _position: _base.endIndex)
  }
  public __consuming func reversed() -> Base { _base }

  public var startIndex: Index { Index(base: _base.endIndex) }
  public var endIndex: Index { Index(base: _base.startIndex) }
  public subscript(position: Index) -> Base.Element { _base[_base.index(before: position.base)] }

  public func index(after i: Index) -> Index { Index(base: _base.index(before: i.base)) }
  public func index(before i: Index) -> Index { Index(base: _base.index(after: i.base)) }
  public func distance(from start: Index, to end: Index) -> Int {
    _base.distance(from: end.base, to: start.base)
  }
}

extension ReversedCollection: RandomAccessCollection where Base: RandomAccessCollection {}
