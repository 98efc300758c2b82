// Hand-written derivatives. Those of the functions named `wrong...` are wrong, and so are those
// of the callers named `uses...`. All others are right.
import _Differentiation
#if canImport(Glibc)
import Glibc
#else
import Darwin
#endif

public typealias Scalar = (value: Double, pullback: (Double) -> Double)

// Kinks, jumps, saturation, domains and iterations.
public func relu(_ x: Float) -> Float { max(x, 0) }
@derivative(of: relu) public func d(_ x: Float) -> (value: Float, pullback: (Float) -> Float) {
  (relu(x), { x > 0 ? $0 : 0 })
}
public func stairs(_ x: Double) -> Double { (x * 8).rounded(.down) + abs(x) }
@derivative(of: stairs) public func dStairs(_ x: Double) -> Scalar { (stairs(x), { x < 0 ? -$0 : $0 }) }
public func sigmoid(_ x: Float) -> Float { 1 / (1 + exp(-20 * x)) }
@derivative(of: sigmoid) public func dSigmoid(_ x: Float) -> (value: Float, pullback: (Float) -> Float) {
  let s = sigmoid(x)
  return (s, { $0 * 20 * s * (1 - s) })
}
public func logit(_ p: Double) -> Double { log(p / (1 - p)) }
@derivative(of: logit) public func dLogit(_ p: Double) -> Scalar { (logit(p), { $0 / (p * (1 - p)) }) }
public func sinc(_ x: Double) -> Double { abs(x) < 1e-4 ? 1 : sin(x) / x }
@derivative(of: sinc) public func dSinc(_ x: Double) -> Scalar {
  (sinc(x), { abs(x) < 1e-4 ? -$0 * x / 3 : $0 * (x * cos(x) - sin(x)) / (x * x) })
}
public func bisect(_ a: Double) -> Double {
  precondition(a > 0)
  var (low, high) = (0.0, a + 1)
  while high - low > 1e-9 {
    let middle = (low + high) / 2
    if middle * middle < a { low = middle } else { high = middle }
  }
  return low
}
@derivative(of: bisect) public func dBisect(_ a: Double) -> Scalar { (bisect(a), { $0 / (2 * bisect(a)) }) }
public func power(_ x: Double, _ n: Int) -> Double { (0..<n).reduce(1) { product, _ in product * x } }
@derivative(of: power) public func dPower(_ x: Double, _ n: Int) -> Scalar {
  (power(x, n), { n == 0 ? 0 : $0 * Double(n) * power(x, n - 1) })
}
public enum Failure: Error { case outside }
public func far(_ x: Double) throws -> Double {
  guard x > 1000 else { throw Failure.outside }
  return sqrt(x)
}
@derivative(of: far) public func dFar(_ x: Double) throws -> Scalar { (try far(x), { $0 / (2 * sqrt(x)) }) }

// A tangent that is not the value's own difference.
public struct Gain: Differentiable {
  public var factor: Double
  public typealias TangentVector = Double
  public mutating func move(by offset: Double) { factor *= exp(offset) }
}
public func squared(_ g: Gain) -> Gain { Gain(factor: g.factor * g.factor) }
@derivative(of: squared) public func dSquared(_ g: Gain) -> (value: Gain, pullback: (Double) -> Double) {
  (squared(g), { 2 * $0 })
}

// Loops, arrays and generics that the compiler differentiates.
@differentiable(reverse) public func loops(_ x: Double, _ n: Int) -> Double {
  var r = x
  for i in 1...n { r = sin(r) * x + Double(i) }
  for t in stride(from: 1.0, through: 0, by: -0.25) { r += t * x }
  for i in (0..<n).reversed() { r = r * 0.5 + x * Double(i) }
  return r
}
@differentiable(reverse) public func product(_ v: [Double]) -> Double {
  v.differentiableMap { $0 + 1 }.differentiableReduce(1) { $0 * $1 }
}
public func softmax(_ v: [Double]) -> [Double] {
  let top = v.max()!
  let e = v.map { exp($0 - top) }
  let sum = e.reduce(0, +)
  return e.map { $0 / sum }
}
@derivative(of: softmax)
public func dSoftmax(_ v: [Double]) -> (value: [Double], pullback: ([Double].TangentVector) -> [Double].TangentVector) {
  let s = softmax(v)
  return (s, { d in
    if d.base.isEmpty { return d }
    let dot = zip(s, d.base).map { $0 * $1 }.reduce(0, +)
    return .init(s.enumerated().map { $1 * (d.base[$0] - dot) })
  })
}

// Faults that hide.
public func wrongFar(_ x: Double) -> Double { x > 5000 ? x * x : x }
@derivative(of: wrongFar) public func dWrongFar(_ x: Double) -> Scalar { (wrongFar(x), { x > 5000 ? $0 * x : $0 }) }
public func wrongNarrow(_ x: Double) -> Double { x > 7.25 && x < 7.3 ? 3 * x : x }
@derivative(of: wrongNarrow) public func dWrongNarrow(_ x: Double) -> Scalar { (wrongNarrow(x), { $0 }) }
public func wrongSeed(_ x: Double) -> Double { x * x }
@derivative(of: wrongSeed) public func dWrongSeed(_ x: Double) -> Scalar { (x * x, { _ in 2 * x }) }
public func wrongValue(_ x: Double) -> Double { x * x + 1 }
@derivative(of: wrongValue) public func dWrongValue(_ x: Double) -> Scalar { (x * x, { $0 * 2 * x }) }
public func wrongTiny(_ r: Double) -> Double { 6.674e-11 / (r * r) }
@derivative(of: wrongTiny) public func dWrongTiny(_ r: Double) -> Scalar {
  (wrongTiny(r), { -$0 * 6.674e-11 / (r * r * r) })
}
public func wrongSlightly(_ x: Float) -> Float { sin(x) }
@derivative(of: wrongSlightly) public func dWrongSlightly(_ x: Float) -> (value: Float, pullback: (Float) -> Float) {
  (sin(x), { $0 * 1.001 * cos(x) })
}
public func wrongCount(_ x: Double, _ n: Int) -> Double { n > 40 ? 2 * x : x }
@derivative(of: wrongCount) public func dWrongCount(_ x: Double, _ n: Int) -> Scalar { (wrongCount(x, n), { $0 }) }
public func wrongDomain(_ x: Double) -> Double { x * sqrt(abs(x)) }
@derivative(of: wrongDomain) public func dWrongDomain(_ x: Double) -> Scalar { (wrongDomain(x), { $0 * 1.5 * sqrt(x) }) }
public func wrongForward(_ x: Double, _ y: Double) -> Double { x * y }
@derivative(of: wrongForward)
public func dWrongForward(_ x: Double, _ y: Double) -> (value: Double, differential: (Double, Double) -> Double) {
  (x * y, { $0 * y + $1 * y })
}
public func wrongInout(_ x: inout Double, _ k: Double) { x *= k }
@derivative(of: wrongInout)
public func dWrongInout(_ x: inout Double, _ k: Double) -> (value: Void, pullback: (inout Double) -> Double) {
  let old = x
  x *= k
  return ((), { d in d *= k; return d * old })
}
public func wrongGeneric<T: BinaryFloatingPoint>(_ x: T) -> T { x * x * 0.5 }
@derivative(of: wrongGeneric)
public func dWrongGeneric<T: BinaryFloatingPoint & Differentiable>(_ x: T) -> (value: T, pullback: (T) -> T)
where T == T.TangentVector { (wrongGeneric(x), { $0 * x * 2 }) }
public func wrongIndex(_ v: [Double]) -> Double { v.reduce(0) { $0 + $1 * $1 } }
@derivative(of: wrongIndex)
public func dWrongIndex(_ v: [Double]) -> (value: Double, pullback: (Double) -> [Double].TangentVector) {
  (wrongIndex(v), { d in .init((1...v.count).map { 2 * v[$0] * d }) })
}
struct Spring: Differentiable {
  var stiffness: Double, length: Double
  @noDerivative var mass: Double
}
@inline(never) func wrongMember(_ s: Spring) -> Double { s.stiffness * s.length * s.length / s.mass }
@derivative(of: wrongMember)
func dWrongMember(_ s: Spring) -> (value: Double, pullback: (Double) -> Spring.TangentVector) {
  (wrongMember(s), { .init(stiffness: $0 * s.length * s.length / s.mass, length: $0 * 2 * s.stiffness * s.length) })
}
@differentiable(reverse) public func usesMember(_ k: Double, _ l: Double) -> Double {
  wrongMember(Spring(stiffness: k, length: l, mass: 3))
}
