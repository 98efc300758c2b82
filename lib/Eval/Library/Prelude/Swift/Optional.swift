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
