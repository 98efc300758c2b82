// The pointers that inlined array code takes apart.

@frozen public struct UnsafeRawPointer {
  public let _rawValue: Builtin.RawPointer
}

@frozen public struct UnsafeMutableRawPointer {
  public let _rawValue: Builtin.RawPointer
}

@frozen public struct UnsafePointer<Pointee> {
  public let _rawValue: Builtin.RawPointer
}

@frozen public struct UnsafeMutablePointer<Pointee> {
  public let _rawValue: Builtin.RawPointer

  @_transparent func moved(by count: Int) -> Self {
    Self(_rawValue: Builtin.gep_Word(_rawValue, count.builtinWord, Pointee.self))
  }
  @_transparent func initialize(_ value: __owned Pointee) { Builtin.initialize(value, _rawValue) }

  @_transparent var target: Pointee {
    unsafeAddress { UnsafePointer(_rawValue: _rawValue) }
    nonmutating unsafeMutableAddress { self }
  }
}

@frozen public struct UnsafeBufferPointer<Element> {
  let _position: UnsafePointer<Element>?
  public let count: Int
}

@frozen public struct UnsafeMutableBufferPointer<Element> {
  let _position: UnsafeMutablePointer<Element>?
  public let count: Int
}
