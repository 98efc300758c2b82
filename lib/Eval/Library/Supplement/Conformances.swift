// The witnesses of the library's conformances that are not inlinable.

extension Result where Success: Equatable, Failure: Equatable {
  @_silgen_name("$ss6ResultOsSQRzSQR_rlE2eeoiySbAByxq_G_ADtFZ")
  public static func areEqual(_ a: Self, _ b: Self) -> Bool {
    switch (a, b) {
    case (.success(let a), .success(let b)): a == b
    case (.failure(let a), .failure(let b)): a == b
    default: false
    }
  }
}

extension Identifiable where Self: AnyObject {
  @_silgen_name("$ss12IdentifiablePsRlzCrlE2idSOvg")
  public func identity() -> ObjectIdentifier { ObjectIdentifier(self) }
}
