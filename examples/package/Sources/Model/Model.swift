import _Differentiation

public struct Polynomial: Differentiable {
  public var coefficients: [Double]

  public init(_ coefficients: [Double]) { self.coefficients = coefficients }

  public func value(at x: Double) -> Double { coefficients.reversed().reduce(0) { $0 * x + $1 } }
}

/// It is not marked `@differentiable`: a debug build would then define its derivative twice.
public func loss(_ curve: Polynomial, xs: [Double], ys: [Double]) -> Double {
  var total = 0.0
  for (x, y) in zip(xs, ys) {
    let miss = curve.value(at: x) - y
    total += miss * miss
  }
  return total / Double(xs.count)
}
