// The library's derivatives at their edges, and with empty or mismatched tangents.

import Glibc
import _Differentiation

// same: larger(-1|0|nan; -0.0|nan) pullback(inf)
@differentiable(reverse)
public func larger(_ x: Double, _ y: Double) -> Double { Double.maximum(x, y) }
// same: smaller(-1|0|nan; -0.0|nan) pullback(inf)
@differentiable(reverse)
public func smaller(_ x: Double, _ y: Double) -> Double { Double.minimum(x, y) }
// same: power(nan|0|-inf|2; 0|2) pullback(3)
@differentiable(reverse)
public func power(_ x: Double, _ y: Double) -> Double { pow(x, y) }
// same: horner(2) pullback(1)
@differentiable(reverse)
public func horner(_ x: Double) -> Double {
  var u = 1.0
  for _ in 0..<3 { u = Double(1).addingProduct(u, x) }
  return u
}

// same: steps(-1.5|2.5) pullback(inf|nan)
@differentiable(reverse)
public func steps(_ x: Double) -> Double { sqrt(floor(x)) + ceil(x) + round(x) + trunc(x) }

// same: splat(-0.0|2) pullback([-0.0, -0.0, -0.0, -0.0]|[1, 2, 3, 4])
@differentiable(reverse)
public func splat(_ x: Float) -> SIMD4<Float> { SIMD4<Float>(repeating: x) }
// same: opposite([0, 1]) pullback([0, -0.0])
@differentiable(reverse)
public func opposite(_ v: SIMD2<Double>) -> SIMD2<Double> { -v }
// same: shifted([0, 1]; 2) pullback([0, 0]|[-0.0, -0.0])
@differentiable(reverse)
public func shifted(_ v: SIMD2<Double>, _ s: Double) -> SIMD2<Double> { v - s }
// same: ratios([0, 1]; [2, 0]) pullback([1, -0.0])
@differentiable(reverse)
public func ratios(_ v: SIMD2<Double>, _ w: SIMD2<Double>) -> SIMD2<Double> { v / w }

// same: pushed([1]; 2) pullback([]|[3]|[3, 4]|[3, 4, 5])
@differentiable(reverse)
public func pushed(_ xs: [Double], _ x: Double) -> [Double] {
  var xs = xs
  xs.append(x)
  return xs
}
// same or refused at -O: joined([1]; [2, 3]) pullback([]|[3]|[3, 4, 5])
@differentiable(reverse)
public func joined(_ xs: [Double], _ ys: [Double]) -> [Double] { xs + ys }
// same or refused at -O: extended([1, 2]; [3]) pullback([]|[3]|[3, 4, 5, 6])
@differentiable(reverse)
public func extended(_ xs: [Double], _ ys: [Double]) -> [Double] {
  var xs = xs
  xs += ys
  return xs
}
// same: roots([4, -2]) pullback([]|[1]|[1, -0.0, 3])
@differentiable(reverse)
public func roots(_ xs: [Double]) -> [Double] { xs.differentiableMap { $0.squareRoot() } }
// same: product([]|[2, 3]; 5) pullback(-0.0|2)
@differentiable(reverse)
public func product(_ xs: [Double], _ x: Double) -> Double { xs.differentiableReduce(x, *) }
// same: spread(2) pullback([]|[-0.0]|[1, 2, 3])
@differentiable(reverse)
public func spread(_ x: Double) -> [Double] { [Double](repeating: x, count: 2) }

// The derivative of a map calls that of its closure once for each element, and at once.
nonisolated(unsafe) var calls = 0.0
func counted(_ x: Double) -> Double { x }
@derivative(of: counted)
func countedVJP(_ x: Double) -> (value: Double, pullback: (Double) -> Double) {
  calls += 1
  return (x + calls, { calls += 10; return $0 * calls })
}
// same: counting([1, 2]) pullback(1)
@differentiable(reverse)
public func counting(_ xs: [Double]) -> Double {
  xs.differentiableMap(counted).differentiableReduce(0) { counted($0 + $1) }
}

// same: tangents([]|[1]; []|[-0.0, 0])
public func tangents(_ a: [Double], _ b: [Double]) -> ([Double], [Double], Double) {
  let (s, t) = ([Double].TangentVector(a), [Double].TangentVector(b))
  return ((s + t).base, (s - t).base, s[1])
}
// same: moved([]|[1]; []|[2])
public func moved(_ a: [Double], _ b: [Double]) -> (Int, [Double]) {
  var s = [Double].TangentVector(a)
  s.move(by: .init(b))
  return (0, s.base)
}
// same: optionals(nil|1; nil|-0.0)
public func optionals(_ a: Double?, _ b: Double?) -> [Double?] {
  let (s, t) = (Double?.TangentVector(a), Double?.TangentVector(b))
  return [(s + t).value, (s - t).value, Double?.TangentVector.zero.value]
}
