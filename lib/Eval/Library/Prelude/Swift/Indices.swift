// The iterator and the indices that a collection has by default.

@frozen public struct IndexingIterator<Elements: Collection>: IteratorProtocol, Sequence {
  let _elements: Elements
  var _position: Elements.Index

  public mutating func next() -> Elements.Element? {
    if _position == _elements.endIndex { return nil }
    let element = _elements[_position]
    _elements.formIndex(after: &_position)
    return element
  }
}

extension Collection where Iterator == IndexingIterator<Self> {
  public __consuming func makeIterator() -> IndexingIterator<Self> {
    IndexingIterator(_elements: self, _position: startIndex)
  }
}

@frozen public struct DefaultIndices<Elements: Collection>: Collection {
  public typealias Index = Elements.Index
  public typealias Element = Index
  public typealias Indices = Self
  public typealias Iterator = IndexingIterator<Self>

  var _elements: Elements
  var _startIndex: Elements.Index
  var _endIndex: Elements.Index

  public var startIndex: Index { _startIndex }
  public var endIndex: Index { _endIndex }
  public var indices: Self { self }
  public subscript(i: Index) -> Index { i }

  public func index(after i: Index) -> Index { _elements.index(after: i) }
  public func distance(from start: Index, to end: Index) -> Int {
    _elements.distance(from: start, to: end)
  }
}

extension DefaultIndices: BidirectionalCollection where Elements: BidirectionalCollection {
  public func index(before i: Index) -> Index { _elements.index(before: i) }
}
extension DefaultIndices: RandomAccessCollection where Elements: RandomAccessCollection {}

extension Collection where Indices == DefaultIndices<Self> {
  public var indices: DefaultIndices<Self> {
    DefaultIndices(_elements: self, _startIndex: startIndex, _endIndex: endIndex)
  }
}
