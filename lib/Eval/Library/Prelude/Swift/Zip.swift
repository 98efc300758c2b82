public func zip<A: Sequence, B: Sequence>(_ a: A, _ b: B) -> Zip2Sequence<A, B> {
  Zip2Sequence(_sequence1: a, _sequence2: b)
}

@frozen public struct Zip2Sequence<Sequence1: Sequence, Sequence2: Sequence>: Sequence {
  let _sequence1: Sequence1
  let _sequence2: Sequence2

  @frozen public struct Iterator: IteratorProtocol {
    var _baseStream1: Sequence1.Iterator
    var _baseStream2: Sequence2.Iterator
    var _reachedEnd = false

    public mutating func next() -> (Sequence1.Element, Sequence2.Element)? {
      if !_reachedEnd, let a = _baseStream1.next(), let b = _baseStream2.next() { return (a, b) }
      _reachedEnd = true
      return nil
    }
  }

  public __consuming func makeIterator() -> Iterator {
    Iterator(_baseStream1: _sequence1.makeIterator(), _baseStream2: _sequence2.makeIterator())
  }
  public var underestimatedCount: Int {
    Swift.min(_sequence1.underestimatedCount, _sequence2.underestimatedCount)
  }
}
