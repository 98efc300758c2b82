public enum Optional<Wrapped>: ExpressibleByNilLiteral {
  case none
  case some(Wrapped)

  @_transparent public init(nilLiteral: ()) { self = .none }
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
