import Swift

public protocol Differentiable {
  associatedtype TangentVector: AdditiveArithmetic, Differentiable
  where TangentVector.TangentVector == TangentVector

  mutating func move(by offset: TangentVector)
}

extension Differentiable where TangentVector == Self {
  public mutating func move(by offset: Self) { self += offset }
}

@_semantics("autodiff.nonvarying")
public func withoutDerivative<T>(at x: T) -> T { x }

/// The JVP of a function that has only a VJP calls this.
@_silgen_name("_fatalErrorForwardModeDifferentiationDisabled")
public func _fatalErrorForwardModeDifferentiationDisabled() -> Never
