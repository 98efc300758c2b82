// What runs with no toolchain, beyond Library.swift: each kind of number, sequence and trap.

import Glibc
import _Differentiation

// Numbers

func convertAll<T: BinaryFloatingPoint, I: BinaryInteger>(_ x: T, _ i: I) -> [Double] {
  var y = x
  y += 1
  y *= x
  y -= 0.1
  y /= 3
  y.round(.down)
  return [Double(y), Double(T(i)), Double(T(Int(truncatingIfNeeded: i))), Double(T(Float(x))), Double(+x)]
}
// same: conversions(0.1|-70000.7|1e300|nan; 16777217|-9007199254740993)
public func conversions(_ x: Double, _ i: Int) -> [Double] {
  convertAll(x, i) + convertAll(Float(x), i) + convertAll(Float16(x), i) + convertAll(Float80(x), i)
}
// same: largeUnsigned(18446744073709551615|9223372586610589697)
public func largeUnsigned(_ i: UInt64) -> [Double] { convertAll(1 as Float, i) + convertAll(1.0, i) }

func limits<T: BinaryFloatingPoint>(_ one: T) -> [Double] {
  [
    Double(T.pi), Double((T.pi - T(Double.pi)) / T.ulpOfOne), Double(T.ulpOfOne),
    Double(T.greatestFiniteMagnitude * T.leastNormalMagnitude),
    Double(T.leastNonzeroMagnitude / T.leastNormalMagnitude), Double((one + one).squareRoot()),
    Double((7 * one).remainder(dividingBy: 2)),
  ]
}
// same: otherFormats(1)
public func otherFormats(_ x: Double) -> [Double] { limits(Float16(x)) + limits(Float80(x)) }

// same: floatMaths(0.3|-2.5|inf)
public func floatMaths(_ x: Float) -> [Float] {
  [
    acos(x), acosh(x), asin(x), asinh(x), atan(x), atanh(x), cbrt(x), ceil(x), cos(x), cosh(x),
    erf(x), erfc(x), exp(x), exp2(x), expm1(x), fabs(x), floor(x), log(x), log10(x), log1p(x),
    log2(x), logb(x), nearbyint(x), rint(x), round(x), sin(x), sinh(x), sqrt(x), tan(x), tanh(x),
    tgamma(x), trunc(x), atan2(x, -1), copysign(2, x), fdim(x, 1), fmax(x, 1), fmin(x, 1),
    fmod(x, 2), hypot(x, 3), pow(x, -3), remainder(x, 2), fma(x, x, -1),
  ]
}

func steps<T: FixedWidthInteger & SignedInteger>(_ x: T, _ y: T) -> [T] {
  var z = x
  z *= 2
  z /= y
  z += T.bitWidth > 8 ? 1 : 2
  z -= y
  z.negate()
  return [z, -y, abs(y), min(x, y), max(x, y, 3), .zero, T.max, T.min, x.advanced(by: 5), x &+ T.max]
}
// same: narrowSteps(60|-64|64; -1|7)
public func narrowSteps(_ x: Int8, _ y: Int8) -> [Int8] { steps(x, y) }
// same: wideSteps(-64|4611686018427387904; -1|7)
public func wideSteps(_ x: Int, _ y: Int) -> [Int] { steps(x, y) }

func gap<T: Strideable>(_ x: T, _ y: T) -> T.Stride { x.distance(to: y) }
// same: unsignedGap(0|18446744073709551615; 3|9223372036854775808|18446744073709551614)
public func unsignedGap(_ x: UInt64, _ y: UInt64) -> Int { gap(x, y) }

// Sequences

func summary<S: Sequence>(_ elements: S) -> [Int?] where S.Element == Int {
  var out: [Int?] = [elements.min(), elements.max(), elements.reduce(1, -)]
  for x in elements.map({ $0 * 2 }) { out.append(x) }
  for (offset, x) in elements.enumerated() { out.append(offset * x) }
  for (x, y) in zip(elements, elements.reversed()) { out.append(x - y) }
  for x in Array(elements) { out.append(x) }
  return out
}
func ends<C: BidirectionalCollection>(_ elements: C) -> [Int?] where C.Element == Int {
  var out: [Int?] = [elements.count, elements.isEmpty ? 1 : 0, elements.first, elements.last]
  for x in elements.reversed() { out.append(x) }
  for index in elements.indices { out.append(elements[index]) }
  return out + elements.map { $0 + 1 } + summary(elements)
}
// same: collections(2|-1; 2|4)
public func collections(_ a: Int, _ b: Int) -> [Int?] {
  let array = Array(a..<b)
  return ends(a..<b) + ends(a...b) + ends(array) + ends(ContiguousArray(array))
    + ends((a..<b).reversed()) + ends((a...b).reversed()) + ends(array.reversed())
}
// same: sequences(0|7; 6; 2|-1)
public func sequences(_ a: Int, _ b: Int, _ step: Int) -> [Int?] {
  summary(stride(from: a, to: b, by: step)) + summary(stride(from: a, through: b, by: step))
}
// same: tenths(0.1; 1; 0.1|0.3)
public func tenths(_ a: Double, _ b: Double, _ step: Double) -> [Double] {
  stride(from: a, through: b, by: step).map { $0 } + Array(stride(from: b, to: a, by: -step))
}
// same: pairs([2]|[3, 5, 8])
public func pairs(_ xs: [Double]) -> [Double] {
  xs.enumerated().map { Double($0.offset) + $0.element } + zip(xs, 1..<3).map { $0 * Double($1) }
    + xs.enumerated().reversed().map { Double($0.offset) }
}
// same: band(-1|0|1|2|3|nan)
public func band(_ x: Double) -> (Int, Bool) {
  switch x {
  case 0..<1: return (1, (0...1).contains(x))
  case 1...2: return (2, (1..<2).contains(x))
  case 3: return (3, true)
  default: return (4, false)
  }
}

// Arrays

// same: edited([1, 2, 3]; 0|2|3)
public func edited(_ xs: [Double], _ index: Int) -> [Double] {
  var ys = xs
  ys.reserveCapacity(10)
  ys.insert(7, at: index)
  ys[0] += ys.remove(at: 1)
  ys[1] = ys.removeLast()
  ys.append(contentsOf: ys)
  ys += ys.reversed()
  return xs + ys + [Double(ys.startIndex), Double(ys.endIndex)]
}
// same: rows(0|1|40)
public func rows(_ count: Int) -> [[Int]] {
  var rows = (0..<count).map { [Int](repeating: $0, count: $0 % 3) }
  let copy = rows
  for index in rows.indices { rows[index].append(index) }
  rows.append([count, rows == copy ? 1 : 0])
  return copy + rows
}

// Vectors

func mixed<V: SIMD>(_ v: V, _ s: V.Scalar) -> [V.Scalar] where V.Scalar: FloatingPoint {
  var w = (v + s) * v / (s - v) + V(repeating: s) * 2 - V.zero
  w += v
  w *= s
  w[1] = w.sum()
  w = -w.addingProduct(v, v.squareRoot())
  return (0..<w.scalarCount).map { w[$0] } + [v == w ? 1 : 0, v != V() ? 1 : 0]
}
// same: vectors(0.1|1e20; 3)
public func vectors(_ x: Float, _ s: Float) -> [Float] {
  mixed(SIMD2(x, 1), s) + mixed(SIMD3(x: 1, y: x, z: -x), s) + mixed(SIMD4(1, x, 0.3, -x), s)
    + mixed([x, 1, -x, 0.7, 1e-3, 5, 6, x] as SIMD8, s)
}
// same: integerLanes(1|-7)
public func integerLanes(_ i: Int32) -> [Int32] {
  var v = SIMD3<Int32>(i, 2, 3)
  v.y = v.x + v[2]
  return [v.x, v.y, v.z, v == SIMD3(1, 4, 3) ? 1 : 0]
}

// Derivatives

@differentiable(reverse)
func blend(_ x: Double, _ y: Double, _ z: Double) -> Double { x * y / z }
// same: operators(1.5; -2; 0.3)
public func operators(_ x: Double, _ y: Double, _ z: Double) -> [Double] {
  let (dx, dy, dz) = gradient(at: x, y, z, of: blend)
  let (value, (du, dv)) = valueWithGradient(at: x, y) { blend($0, $1, z) }
  return [dx, dy, dz, value, du, dv, pullback(at: z) { blend(x, y, $0) }(3)]
}

// same: elementary(0.3|1.7) pullback([1, 2, 3, 4, 5, 6, 7, 8, 9, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.3, 1.4])
@differentiable(reverse)
public func elementary(_ x: Double) -> [Double] {
  [
    sqrt(x), exp(x), exp2(x), expm1(x), log(x), log2(x), log10(x), log1p(x), sin(x), cos(x), tan(x),
    asin(x / 2), acos(x / 2), atan(x), sinh(x), cosh(x), tanh(x), asinh(x), acosh(x + 1),
    atanh(x / 2), erf(x), erfc(x),
  ]
}
// same: narrowElementary(0.3|1.7; 0.7) pullback(0.9)
@differentiable(reverse)
public func narrowElementary(_ x: Float, _ y: Float) -> Float {
  var z = exp2(x) * log10(y) + erf(x) - log2(y) / pow(x, y)
  z *= fma(x, y, z) + fmod(x, y) - remainder(x, y)
  z /= Float(Double(y).squareRoot())
  z -= -x
  return z
}
// same: fallback(nil|2; 5) pullback(3)
@differentiable(reverse)
public func fallback(_ x: Double?, _ y: Double) -> Double { (x ?? 4) * y }

// same: lanes([1, 2, 3]; 0.7) pullback([1, -2, 0.1])
@differentiable(reverse)
public func lanes(_ v: SIMD3<Double>, _ s: Double) -> SIMD3<Double> {
  var w = SIMD3<Double>(repeating: v.sum() * s)
  w[1] = v[0] * v[2]
  return s / w
}

// Traps

// same trap: element([1]; -1|1)
public func element(_ xs: [Double], _ index: Int) -> Double { xs[index] }
// same trap: changed([]; 0)
public func changed(_ xs: [Double], _ index: Int) -> [Double] {
  var xs = xs
  xs[index] *= 2
  return xs
}
// same trap: misuse(0|1|2|3|4|5|6|7|8|9; -1)
public func misuse(_ which: Int, _ n: Int) -> Int {
  var xs = [Int]()
  switch which {
  case 0: return xs.removeLast()
  case 1: return xs.remove(at: 0)
  case 2: xs.insert(1, at: n)
  case 3: xs.insert(1, at: -n)
  case 4: xs = Array(repeating: 0, count: n)
  case 5: return (0..<n).count
  case 6: return (0...n).count
  case 7: return Array(stride(from: 0, to: 1, by: n + 1)).count
  case 8: return xs.first!
  default: precondition(n > 0, "this number is not positive")
  }
  return xs.count
}

func divide<T: BinaryInteger>(_ x: T, _ y: T, _ isRemainder: Bool) -> T { isRemainder ? x % y : x / y }
// same trap: division(-128; 0|-1; true|false)
public func division(_ x: Int8, _ y: Int8, _ isRemainder: Bool) -> Int8 { divide(x, y, isRemainder) }
// same trap: wholePart(inf|nan|128|-129)
public func wholePart(_ x: Double) -> Int8 { [x].map(Int8.init(_:))[0] }

// same: mismatch([1]; [1, 2]; 0|1|2)
public func mismatch(_ a: [Double], _ b: [Double], _ which: Int) -> [Double] {
  var (s, t) = ([Double].TangentVector(a), [Double].TangentVector(b))
  if which == 0 { s.move(by: t) } else { t = which == 1 ? s + t : s - t }
  return s.base + t.base
}
