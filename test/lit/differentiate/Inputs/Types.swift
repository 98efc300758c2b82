// Each public function is differentiated, and checked in both modes.
import Glibc
import _Differentiation

public struct Layer: Differentiable {
  var weights: [Double], bias: Double
  @noDerivative var width: Int
}
public struct Network: Differentiable { var layers: [Layer], gain: SIMD2<Double>, extra: Double? }
public func structs(_ network: Network, _ x: Double) -> Double {
  var value = x * (network.extra ?? 2)
  for layer in network.layers {
    value = tanh(layer.weights.reduce(layer.bias) { $0 + $1 * value })
  }
  return value * network.gain.y
}
public func givesStruct(_ layer: Layer, _ x: Double) -> Layer {
  var result = layer
  result.bias *= x
  result.weights.append(x * layer.bias)
  return result
}
public func givesOptional(_ x: Double?, _ y: Double) -> Double? { x.map { $0 * y } }

public struct Angle: Differentiable {
  var degrees: Double
  public typealias TangentVector = Double
  public mutating func move(by radians: Double) { degrees += radians * 180 / .pi }
}
public func ownTangent(_ angle: Angle) -> Double { sin(angle.degrees / 100) }

struct Account {
  var cents = 0.0 { didSet { changes += cents } }
  var changes = 0.0
  var euros: Double {
    get { cents / 100 }
    set { cents = newValue * 100 }
  }
  subscript(rate: Double) -> Double {
    _read { yield cents * rate }
    _modify { yield &cents }
  }
}
public func accessors(_ x: Double, _ y: Double) -> Double {
  var account = Account()
  account.euros += x
  account[y] *= y
  account[keyPath: \.changes] += x
  return account[y] + account.changes
}

class Spring {
  var stiffness: Double
  init(_ k: Double) { stiffness = k }
  func force(_ x: Double) -> Double { -stiffness * x }
}
final class Hardening: Spring {
  override func force(_ x: Double) -> Double { super.force(x) * (1 + x * x) }
}
public func classes(_ x: Double, _ y: Double) -> Double {
  let springs = [Spring(y), Hardening(x * y)]
  springs[0].stiffness *= x
  return springs.reduce(0) { $0 + $1.force(x) }
}

final class Link {
  var value: Double, next: Link?
  init(_ value: Double, _ next: Link?) { (self.value, self.next) = (value, next) }
}
public func linked(_ x: Double, _ y: Double) -> Double {
  var total = 0.0
  for round in 0..<10 {
    var head: Link?
    for i in 0..<3 { head = Link(i == round % 3 ? 1 : x * Double(i), head) }
    while let link = head { (total, head) = (total / 2 + link.value * y, link.next) }
  }
  return total
}

public final class Tank: Differentiable {
  var level = 1.0, flows = [0.5]
}
public func takesObject(_ tank: Tank, _ x: Double) -> Double {
  tank.flows.reduce(tank.level) { $0 * x + $1 }
}

protocol Curve { func value(at x: Double) -> Double }
struct Line: Curve {
  var slope: Double
  func value(at x: Double) -> Double { slope * x }
}
struct Wave: Curve {
  var terms: [Double]
  func value(at x: Double) -> Double { terms.reduce(0) { $0 + sin($1 * x) } }
}
func twice(_ curve: some Curve, _ x: Double) -> Double { curve.value(at: curve.value(at: x)) }
public func protocols(_ x: Double, _ y: Double) -> Double {
  let curves: [any Curve] = [Line(slope: y), Wave(terms: [x, y])]
  return curves.reduce(twice(Line(slope: x), y)) { $0 + $1.value(at: x) }
}

func compose(_ f: @escaping (Double) -> Double, _ g: @escaping (Double) -> Double)
  -> (Double) -> Double
{ { f(g($0)) } }
public func closures(_ x: Double, _ y: Double) -> Double {
  var calls = 1.0
  let steps: [(Double) -> Double] = [sin, { $0 * y }, { calls *= $0; return $0 + x }]
  var all: (Double) -> Double = { $0 }
  for i in 0..<10 { all = compose(steps[i % 3], all) }
  return all(x) + calls
}

func integrate(_ f: (Double) -> Double, _ depth: Int, _ a: Double, _ b: Double) -> Double {
  depth == 0
    ? f(a) * (b - a)
    : integrate(f, depth - 1, a, (a + b) / 2) + integrate(f, depth - 1, (a + b) / 2, b)
}
public func passedClosure(_ x: Double, _ y: Double) -> Double {
  var seen = 0.0
  return integrate({ seen += $0; return sin($0 * y) }, 3, 0, x) * seen
}

public func takesFunction(
  _ f: @differentiable(reverse) (Double) -> Double, _ x: Double
) -> Double { f(x * x) * x }

public func generic<T: FloatingPoint & Differentiable>(_ x: T, _ y: T) -> T
where T.TangentVector == T {
  var total = x
  for _ in 0..<3 { total = total * y / (x * x + 1) - x }
  return total
}

public func genericArray<T: Differentiable & AdditiveArithmetic>(_ v: [T], _ x: T) -> T
where T.TangentVector == T {
  var total = x
  for element in v { total += element + x }
  return total
}
