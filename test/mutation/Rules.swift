// Right derivatives for the mutation test to spoil. Rules.sil is made from this with
//
//   swiftc -parse-as-library -emit-sil Rules.swift | sed 's| *//.*||; /debug_value\|^$/d' \
//     | sed '/^sil public_external.*{$/,/^}/{/^sil/!d; s/ {$//}'
import _Differentiation

typealias Row = [Double].TangentVector

func quotient(_ x: Double, _ y: Double) -> Double { (x * x - 3 * y) / (1.5 + y * y) }
@derivative(of: quotient)
func dQuotient(_ x: Double, _ y: Double) -> (value: Double, pullback: (Double) -> (Double, Double)) {
  let q = quotient(x, y), d = 1.5 + y * y
  return (q, { ($0 * 2 * x / d, $0 * (-3 - 2 * y * q) / d) })
}

func huber(_ x: Float) -> Float { x > 2 ? 2 * x - 2 : x < -2 ? -2 * x - 2 : x * x / 2 }
@derivative(of: huber)
func dHuber(_ x: Float) -> (value: Float, differential: (Float) -> Float) {
  (huber(x), { x > 2 ? 2 * $0 : x < -2 ? -2 * $0 : x * $0 })
}

struct Spring: Differentiable { var stiffness: Double, length: Double }
func energy(_ s: Spring, _ x: Double) -> Double {
  0.5 * s.stiffness * (x - s.length) * (x - s.length) + 1e-3 * x
}
@derivative(of: energy)
func dEnergy(_ s: Spring, _ x: Double) -> (value: Double, pullback: (Double) -> (Spring.TangentVector, Double)) {
  let stretch = x - s.length, force = s.stiffness * stretch
  return (energy(s, x), { (.init(stiffness: $0 * 0.5 * stretch * stretch, length: -$0 * force), $0 * (force + 1e-3)) })
}

func horner(_ c: [Double], _ x: Double) -> Double {
  var sum = 0.0, i = c.count
  while i > 0 { i -= 1; sum = sum * x + c[i] }
  return sum
}
@derivative(of: horner)
func dHorner(_ c: [Double], _ x: Double) -> (value: Double, pullback: (Double) -> (Row, Double)) {
  (horner(c, x), { v in
    var dc = [Double](repeating: v, count: c.count), dx = 0.0, i = 1
    while i < c.count { dx += Double(i) * c[i] * dc[i - 1]; dc[i] = dc[i - 1] * x; i += 1 }
    return (Row(dc), dx)
  })
}

func stencil(_ u: [Double]) -> [Double] {
  var w = u, i = 1
  while i < u.count - 1 { w[i] = u[i - 1] * u[i + 1] - 0.25 * u[i]; i += 1 }
  return w
}
@derivative(of: stencil)
func dStencil(_ u: [Double]) -> (value: [Double], pullback: (Row) -> Row) {
  (stencil(u), { seed in
    let v = seed.base
    var du = [Double](repeating: 0, count: u.count), i = 0
    while i < v.count {
      if i == 0 || i == u.count - 1 {
        du[i] += v[i]
      } else {
        du[i - 1] += v[i] * u[i + 1]; du[i + 1] += v[i] * u[i - 1]; du[i] -= 0.25 * v[i]
      }
      i += 1
    }
    return Row(du)
  })
}

func blend(_ x: inout Double, _ y: Double, _ n: Int) { x = x * y + Double(n) * x * x }
@derivative(of: blend)
func dBlend(_ x: inout Double, _ y: Double, _ n: Int) -> (value: Void, pullback: (inout Double) -> Double) {
  let old = x
  blend(&x, y, n)
  return ((), { v in
    let dy = v * old
    v *= y + 2 * Double(n) * old
    return dy
  })
}
