// The collection protocols. None has slices.

public protocol Collection: Sequence {
  override associatedtype Element
  associatedtype Index: Comparable
  associatedtype Iterator = IndexingIterator<Self>
  associatedtype Indices: Collection = DefaultIndices<Self>
  where Indices.Element == Index, Indices.Index == Index

  var startIndex: Index { get }
  var endIndex: Index { get }
  var indices: Indices { get }
  var isEmpty: Bool { get }
  var count: Int { get }
  @_borrowed subscript(position: Index) -> Element { get }

  func index(after i: Index) -> Index
  func formIndex(after i: inout Index)
  func distance(from start: Index, to end: Index) -> Int
}

public protocol BidirectionalCollection: Collection where Indices: BidirectionalCollection {
  override associatedtype Element
  override associatedtype Index
  override associatedtype Indices

  func index(before i: Index) -> Index
  func formIndex(before i: inout Index)
}

public protocol RandomAccessCollection: BidirectionalCollection
where Indices: RandomAccessCollection {
  override associatedtype Element
  override associatedtype Index
  override associatedtype Indices
}

public protocol MutableCollection: Collection {
  override associatedtype Element
  override associatedtype Index

  @_borrowed override subscript(position: Index) -> Element { get set }
}

public protocol RangeReplaceableCollection: Collection {
  init()
  init(repeating element: Element, count: Int)
  init<S: Sequence>(_ elements: S) where S.Element == Element

  mutating func reserveCapacity(_ capacity: Int)
  mutating func append(_ element: __owned Element)
  mutating func append<S: Sequence>(contentsOf elements: __owned S) where S.Element == Element
  mutating func _customRemoveLast() -> Element?
}

extension Collection {
  public var isEmpty: Bool { startIndex == endIndex }
  public var count: Int { distance(from: startIndex, to: endIndex) }
  public var underestimatedCount: Int { count }
  public var first: Element? { startIndex == endIndex ? nil : self[startIndex] }

  public func formIndex(after i: inout Index) { i = index(after: i) }

  public func map<T, E: Error>(_ transform: (Element) throws(E) -> T) throws(E) -> [T] {
    try IndexingIterator(_elements: self, _position: startIndex).map(transform)
  }
}

extension BidirectionalCollection {
  public var last: Element? { isEmpty ? nil : self[index(before: endIndex)] }

  public func formIndex(before i: inout Index) { i = index(before: i) }
}

extension RandomAccessCollection
where Index: Strideable, Index.Stride == Int, Indices == Range<Index> {
  public var indices: Range<Index> { startIndex..<endIndex }
}

extension RangeReplaceableCollection {
  public static func += <Other: Sequence>(a: inout Self, b: Other) where Other.Element == Element {
    a.append(contentsOf: b)
  }
  public static func + <Other: Sequence>(a: Self, b: Other) -> Self
  where Other.Element == Element { a.followed(by: b) }
  public static func + <Other: Sequence>(a: Other, b: Self) -> Self
  where Other.Element == Element { Self(a).followed(by: b) }
  public static func + <Other: RangeReplaceableCollection>(a: Self, b: Other) -> Self
  where Other.Element == Element { a.followed(by: b) }

  func followed<S: Sequence>(by elements: S) -> Self where S.Element == Element {
    var result = self
    result.append(contentsOf: elements)
    return result
  }
}

extension RangeReplaceableCollection where Self: BidirectionalCollection {
  public mutating func removeLast() -> Element {
    _require(!isEmpty, "Can't remove last element from an empty collection")
    guard let last = _customRemoveLast() else { refuse("'removeLast' needs a toolchain here") }
    return last
  }
}

// The library's `map` is compiled into its callers, and calls these.

public func _expectEnd<C: Collection>(of collection: C, is i: C.Index) {
  _require(i == collection.endIndex, "invalid Collection: count differed in successive traversals")
}

public func _copyCollectionToContiguousArray<C: Collection>(
  _ source: C
) -> ContiguousArray<C.Element> { ContiguousArray(source) }
