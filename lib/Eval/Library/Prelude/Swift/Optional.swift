@frozen public enum Optional<Wrapped>: ExpressibleByNilLiteral {
  case none
  case some(Wrapped)

  @_transparent public init(nilLiteral: ()) { self = .none }
  public init(_ value: Wrapped) { self = .some(value) }
}

// The symbols are those of functions whose `T` need not be copyable.

@_silgen_name("$ss2qqoiyxxSgn_xyKXKtKRi_zlF")
public func ?? <T>(value: __owned T?, fallback: @autoclosure () throws -> T) rethrows -> T {
  if let value { value } else { try fallback() }
}
@_silgen_name("$ss2qqoiyxSgABn_AByKXKtKRi_zlF")
public func ?? <T>(value: __owned T?, fallback: @autoclosure () throws -> T?) rethrows -> T? {
  if let value { value } else { try fallback() }
}

extension Optional: Equatable where Wrapped: Equatable {
  public static func == (a: Wrapped?, b: Wrapped?) -> Bool {
    switch (a, b) {
    case (let x?, let y?): x == y
    case (.none, .none): true
    default: false
    }
  }
}

/// The compiler calls this where `!` finds nil.
public func _diagnoseUnexpectedNilOptional(
  _filenameStart: Builtin.RawPointer, _filenameLength: Builtin.Word, _filenameIsASCII: Builtin.Int1,
  _line: Builtin.Word, _isImplicitUnwrap: Builtin.Int1
) {
  if Bool(_isImplicitUnwrap) {
    trap("Unexpectedly found nil while implicitly unwrapping an Optional value")
  }
  trap("Unexpectedly found nil while unwrapping an Optional value")
}
