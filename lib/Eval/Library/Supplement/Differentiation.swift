// The tangents whose members are synthesized, or not inlinable.

import _Differentiation

extension AnyDerivative.OpaqueZero {
  @_silgen_name("$s16_Differentiation13AnyDerivativeV10OpaqueZeroV4zeroAEvgZ")
  public static func make() -> Self { unsafeBitCast((), to: Self.self) }

  @_silgen_name("$s16_Differentiation13AnyDerivativeV10OpaqueZeroV1poiyA2E_AEtFZ")
  public static func add(_ a: Self, _ b: Self) -> Self { a }
  @_silgen_name("$s16_Differentiation13AnyDerivativeV10OpaqueZeroV1soiyA2E_AEtFZ")
  public static func subtract(_ a: Self, _ b: Self) -> Self { a }
  @_silgen_name("$s16_Differentiation13AnyDerivativeV10OpaqueZeroV2eeoiySbAE_AEtFZ")
  public static func areEqual(_ a: Self, _ b: Self) -> Bool { true }
}

extension Optional.TangentVector {
  @_silgen_name("$sSq16_DifferentiationAA14DifferentiableRzlE13TangentVectorV2eeoiySbADyx_G_AFtFZ")
  public static func areEqual(_ a: Self, _ b: Self) -> Bool { a.value == b.value }
}

struct ErasedValue<Base: Differentiable>: _AnyDifferentiableBox {
  var base: Base

  var _typeErasedBase: Any { base }
  func _unboxed<Other: Differentiable>(to type: Other.Type) -> Other? { base as? Other }

  mutating func _move(by offset: AnyDerivative) {
    guard let step = offset.base as? Base.TangentVector else { trap("Derivative type mismatch") }
    base.move(by: step)
  }
}

/// `unsafeBitCast` would compare with the size that an existential has in machine code.
func reinterpret<From, To>(_ value: From) -> To {
  withUnsafePointer(to: value) { UnsafeRawPointer($0).assumingMemoryBound(to: To.self).pointee }
}

// Its layout is not public, but is that of its only stored property.
extension AnyDifferentiable {
  var box: any _AnyDifferentiableBox {
    get { reinterpret(self) }
    set { self = reinterpret(newValue) }
  }

  @_silgen_name("$s16_Differentiation17AnyDifferentiableVyACxcAA0C0RzlufC")
  public static func make<Base: Differentiable>(_ base: __owned Base) -> Self {
    reinterpret(ErasedValue(base: base) as any _AnyDifferentiableBox)
  }
  @_silgen_name("$s16_Differentiation17AnyDifferentiableV4baseypvg")
  public func erasedBase() -> Any { box._typeErasedBase }
  @_silgen_name("$s16_Differentiation17AnyDifferentiableV4move2byyAA0B10DerivativeV_tF")
  public mutating func moveBase(by offset: AnyDerivative) { box._move(by: offset) }
}
