// The pointers that inlined array code takes apart.

public struct UnsafeRawPointer {
  public let _rawValue: Builtin.RawPointer
}

public struct UnsafeMutableRawPointer {
  public let _rawValue: Builtin.RawPointer
}

public struct UnsafePointer<Pointee> {
  public let _rawValue: Builtin.RawPointer
}

public struct UnsafeMutablePointer<Pointee> {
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

public struct UnsafeBufferPointer<Element> {
  let _position: UnsafePointer<Element>?
  public let count: Int
}

public struct UnsafeMutableBufferPointer<Element> {
  let _position: UnsafeMutablePointer<Element>?
  public let count: Int
}
