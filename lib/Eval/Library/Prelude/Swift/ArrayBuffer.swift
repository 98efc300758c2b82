// The storage of arrays: an object with a count and a capacity, and the elements in its tail.

import SwiftShims

@frozen public struct _ArrayBody {
  var _storage: _SwiftArrayBodyStorage
}

@_fixed_layout public class __SwiftNativeNSArrayWithContiguousStorage {}

@_fixed_layout public class __ContiguousArrayStorageBase: __SwiftNativeNSArrayWithContiguousStorage
{
  final var countAndCapacity: _ArrayBody

  override init() { refuse("array storage needs a tail") }
}

@_fixed_layout public final class __EmptyArrayStorage: __ContiguousArrayStorageBase {}

@_fixed_layout public final class _ContiguousArrayStorage<Element>: __ContiguousArrayStorageBase {
  deinit {
    Builtin.destroyArray(
      Element.self, Builtin.projectTailElems(self, Element.self),
      countAndCapacity._storage.count.builtinWord)
    Builtin.fixLifetime(self)
  }
}

@frozen public struct _ContiguousArrayBuffer<Element> {
  var _storage: __ContiguousArrayStorageBase

  @inline(__always) init(capacity: Int) {
    if capacity <= 0 {
      _storage = Builtin.bridgeFromRawPointer(Builtin.addressof(&_swiftEmptyArrayStorage))
      return
    }
    _storage = Builtin.allocWithTailElems_1(
      _ContiguousArrayStorage<Element>.self, capacity.builtinWord, Element.self)
    // The lowest bit is a flag for bridging.
    _storage.countAndCapacity._storage = _SwiftArrayBodyStorage(
      count: 0, _capacityAndFlags: UInt(capacity._value) * 2)
  }

  @_transparent var count: Int {
    get { _storage.countAndCapacity._storage.count }
    nonmutating set { _storage.countAndCapacity._storage.count = newValue }
  }
  @_transparent var capacity: Int {
    Int((_storage.countAndCapacity._storage._capacityAndFlags / 2)._value)
  }
  @_transparent var start: UnsafeMutablePointer<Element> {
    UnsafeMutablePointer(_rawValue: Builtin.projectTailElems(_storage, Element.self))
  }

  @_transparent func address(of index: Int) -> UnsafeMutablePointer<Element> {
    _require(UInt(index._value) < UInt(count._value), "Index out of range")
    return start.moved(by: index)
  }

  /// Opens or closes a gap before the elements from `index` on.
  func moveElements(from index: Int, by distance: Int) {
    let (target, source) = (start.moved(by: index + distance), start.moved(by: index))
    let length = (count - index).builtinWord
    if distance > 0 {
      Builtin.takeArrayBackToFront(Element.self, target._rawValue, source._rawValue, length)
    } else {
      Builtin.takeArrayFrontToBack(Element.self, target._rawValue, source._rawValue, length)
    }
    count += distance
  }

  /// Makes the storage unique, with room for so many elements.
  @_transparent mutating func reserve(_ needed: Int, forAppend: Bool = false) {
    let isUnique = Bool(Builtin.isUnique(&_storage))
    if isUnique && needed <= capacity { return }
    self = _consumeAndCreateNew(
      bufferIsUnique: isUnique, minimumCapacity: needed, growForAppend: forAppend)
  }

  @inline(never) public __consuming func _consumeAndCreateNew(
    bufferIsUnique: Bool, minimumCapacity: Int, growForAppend: Bool
  ) -> Self {
    // Doubling makes appending take constant time on average.
    let grown = !growForAppend ? 0 : minimumCapacity > capacity ? 2 * capacity : capacity
    let result = Self(capacity: max(max(count, minimumCapacity), grown))
    if count == 0 { return result }
    result.count = count
    let (target, source) = (result.start._rawValue, start._rawValue)
    if bufferIsUnique {
      Builtin.takeArrayNoAlias(Element.self, target, source, count.builtinWord)
      count = 0
    } else {
      Builtin.copyArray(Element.self, target, source, count.builtinWord)
    }
    Builtin.fixLifetime(_storage)
    return result
  }
}
