import Swift

extension Optional: Differentiable where Wrapped: Differentiable {
  /// A missing value counts as zero.
  @frozen public struct TangentVector: Differentiable, AdditiveArithmetic {
    public typealias TangentVector = Self

    public var value: Wrapped.TangentVector?

    public init(_ value: Wrapped.TangentVector?) { self.value = value }

    public static var zero: Self { Self(.zero) }
    public static func == (a: Self, b: Self) -> Bool { a.value == b.value }

    public static func + (a: Self, b: Self) -> Self {
      guard let y = b.value else { return a }
      guard let x = a.value else { return b }
      return Self(x + y)
    }
    public static func - (a: Self, b: Self) -> Self {
      guard let y = b.value else { return a }
      guard let x = a.value else { return Self(.zero - y) }
      return Self(x - y)
    }

    public mutating func move(by offset: Self) {
      if let step = offset.value { value?.move(by: step) }
    }
  }

  public mutating func move(by offset: TangentVector) {
    if let step = offset.value { self?.move(by: step) }
  }
}

@usableFromInline @derivative(of: ??, wrt: value)
func vjpCoalesce<T: Differentiable>(
  value: __owned T?, fallback: @autoclosure () throws -> T
) rethrows -> (value: T, pullback: (T.TangentVector) -> T?.TangentVector) {
  guard let value else { return (try fallback(), { _ in .zero }) }
  return (value, { .init($0) })
}
