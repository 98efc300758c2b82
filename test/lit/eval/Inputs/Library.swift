// The library's functions at their edges. Generic code calls them without their bodies.

import Glibc

// Floats

func onFloats<T: BinaryFloatingPoint>(_ xs: [T]) -> [T] {
  var out: [T] = [
    .pi, .infinity, .nan, .ulpOfOne, .greatestFiniteMagnitude, .leastNormalMagnitude,
    .leastNonzeroMagnitude, .zero, 0.1, 16_777_217, 1.000000059604644775608,
  ]
  func truth(_ b: Bool) -> T { b ? 1 : 0 }
  for x in xs {
    var negated = x
    negated.negate()
    out += [abs(x), x.magnitude, -x, negated, x.squareRoot(), x.rounded(), T(Double(x))]
    out += [x.rounded(.up), x.rounded(.down), x.rounded(.towardZero), x.rounded(.awayFromZero)]
    out += [x.rounded(.toNearestOrEven), truth(x.isNaN), truth(x.isFinite), truth(x.isInfinite)]
    out.append(truth(x.isZero))
    if case .minus = x.sign { out.append(-1) }
    for y in xs {
      out += [x + y, x - y, x * y, x / y, min(x, y), max(x, y), T.minimum(x, y), T.maximum(x, y)]
      out += [T(signOf: x, magnitudeOf: y), x.truncatingRemainder(dividingBy: y)]
      out += [x.addingProduct(x, y), truth(x < y), truth(x <= y), truth(x > y), truth(x >= y)]
      out += [truth(x == y), truth(x != y), min(x, y, 1), max(x, -1, y, 0)]
    }
  }
  return out
}
// same: doubles([0, -0.0, 2.5, -0.5, 5e-324, 1.7e308, inf, -inf, nan])
public func doubles(_ xs: [Double]) -> [Double] { onFloats(xs) }
// same: floats([0, -0.0, 2.5, -0.5, 1e-45, 3e38, 7.038531e-26, -inf, nan])
public func floats(_ xs: [Float]) -> [Float] { onFloats(xs) }

// same: maths(0|-0.0|1|-1|0.3|-2.5|710|inf|-inf|nan)
public func maths(_ x: Double) -> [Double] {
  [
    acos(x), acosh(x), asin(x), asinh(x), atan(x), atanh(x), cbrt(x), ceil(x), cos(x), cosh(x),
    erf(x), erfc(x), exp(x), exp2(x), expm1(x), fabs(x), floor(x), log(x), log10(x), log1p(x),
    log2(x), logb(x), nearbyint(x), rint(x), round(x), sin(x), sinh(x), sqrt(x), tan(x), tanh(x),
    tgamma(x), trunc(x), atan2(x, -1), copysign(2, x), fdim(x, 1), fmax(x, 1), fmin(x, 1),
    fmod(x, 2), hypot(x, 3), pow(x, 0), pow(x, -3), remainder(x, 2), fma(x, x, -1),
  ]
}

// same: payloads(2139095041|4290772995; 9218868437227405313)
public func payloads(_ a: UInt32, _ b: UInt64) -> (UInt32, UInt32, UInt64) {
  (Float(bitPattern: a).bitPattern, (-Float(bitPattern: a)).bitPattern, Double(bitPattern: b).bitPattern)
}

// Integers

func onIntegers<T: BinaryInteger>(_ operation: Int, _ x: T, _ y: T) -> T {
  if operation == 0 { return x + y }
  if operation == 1 { return x - y }
  if operation == 2 { return x * y }
  if operation == 3 { return x / y }
  if operation == 4 { return x % y }
  return x.signum() + (x.isMultiple(of: y) ? 10 : 0) + (x < y ? 20 : 0) + (x >= y ? 40 : 0)
}
// same: signed(0|1|2|3|4|5; -9223372036854775808|7; -1|0)
public func signed(_ operation: Int, _ x: Int, _ y: Int) -> Int { onIntegers(operation, x, y) }
// same: unsigned(0|1|2|3|4|5; 18446744073709551615|3; 18446744073709551615)
public func unsigned(_ operation: Int, _ x: UInt, _ y: UInt) -> UInt { onIntegers(operation, x, y) }

func size<T: Numeric>(_ x: T) -> T.Magnitude { x.magnitude }
// same: genericMagnitude(-128|5)
public func genericMagnitude(_ x: Int8) -> UInt8 { size(x) }
// same: magnitudes(-9223372036854775808|-3)
public func magnitudes(_ x: Int) -> UInt { x.magnitude }
// same: absolute(-9223372036854775808|-3)
public func absolute(_ x: Int) -> Int { abs(x) }

@_semantics("optimize.sil.specialize.generic.never") @inline(never)
func literal<T: BinaryInteger>(_ x: T) -> T { x + 300 }
// same: oversizedLiteral(1)
public func oversizedLiteral(_ x: Int8) -> Int8 { literal(x) }

func whole<T: BinaryInteger>(_ x: Double) -> T { T(x) }
// same: toUnsigned(-0.9|-1|255.9|256|nan)
public func toUnsigned(_ x: Double) -> UInt8 { whole(x) }
// same: toSigned(-9223372036854775808|9223372036854775808|inf)
public func toSigned(_ x: Double) -> Int { whole(x) }

// These initializers differ only by their labels.
func clamp<T: BinaryInteger>(_ x: Int) -> T { T(clamping: x) }
func swapBytes<T: FixedWidthInteger>(_ x: T) -> T { T(bigEndian: x) }
// same: clamped(100)
// same or refused at -Onone: clamped(300|-1)
public func clamped(_ x: Int) -> UInt8 { clamp(x) }
// same or refused at -Onone: swapped(1)
public func swapped(_ x: UInt16) -> UInt16 { swapBytes(x) }

// Ranges and strides

// same: openRange(9223372036854775806|18446744073709551612; 3)
public func openRange(_ x: UInt64, _ n: UInt64) -> [UInt64] {
  var out: [UInt64] = []
  for i in x..<(x + n) { out.append(i) }
  for i in (x...(x + n)).reversed() { out.append(i) }
  return out
}
// same: rangeCount(-9223372036854775808|0|1; 0|9223372036854775807)
public func rangeCount(_ a: Int, _ b: Int) -> Int { (a..<b).count }
// same: rangeLast(0; 18446744073709551615)
public func rangeLast(_ a: UInt64, _ b: UInt64) -> UInt64? { (a..<b).last }

func firstFew<S: Sequence>(_ sequence: S) -> [S.Element] {
  var out: [S.Element] = []
  for x in sequence {
    out.append(x)
    if out.count == 4 { break }
  }
  return out
}
// same: floatStride(-0.0; 1|nan; 0.5|inf|nan|0)
// same: floatStride(1e17; 1e17; 1|-1)
public func floatStride(_ a: Double, _ b: Double, _ step: Double) -> ([Double], Int, [Double]) {
  (firstFew(stride(from: a, to: b, by: step)), 0, firstFew(stride(from: a, through: b, by: step)))
}
// same: byteStride(-100|100; 127|-128; 27|200|-200|300)
public func byteStride(_ a: Int8, _ b: Int8, _ step: Int) -> (Int, [Int8]) {
  (0, firstFew(stride(from: a, through: b, by: step)))
}
// same: unsignedStride(250; 0|255; 5|-125|256)
public func unsignedStride(_ a: UInt8, _ b: UInt8, _ step: Int) -> (Int, [UInt8]) {
  (0, firstFew(stride(from: a, through: b, by: step)))
}

// Arrays and vectors

// same: extremes([]|[nan, 1, 2]|[1, nan, -0.0, 0])
public func extremes(_ xs: [Double]) -> [Double?] { [xs.min(), xs.max(), xs.first, xs.last] }
// same: removed([]|[1, 2])
public func removed(_ xs: [Double]) -> Double {
  var xs = xs
  return xs.removeLast()
}
// same: filled(-1|0|2)
public func filled(_ n: Int) -> Int { [Double](repeating: 1, count: n).count }
// same: framed([3])
public func framed(_ xs: [Double]) -> [Double] { xs + [1, 1] }

func doubled<C: RangeReplaceableCollection>(_ xs: C) -> C {
  var out = C()
  out.append(contentsOf: xs)
  for x in xs { out.append(x) }
  return out
}
// same: appended([1, 2])
public func appended(_ xs: [Double]) -> [Double] { doubled(xs) }

// same: lanes([0, -0.0, inf]|[-0.0, -0.0, -0.0]; 2|3)
public func lanes(_ v: SIMD3<Double>, _ i: Int) -> (SIMD3<Double>, Double, Double) {
  (-v, v.sum(), v[i])
}

// A type's own comparisons are the ones that count.

public struct Loose: Comparable {
  var value: Double
  public static func < (a: Loose, b: Loose) -> Bool { a.value < b.value }
  public static func >= (a: Loose, b: Loose) -> Bool { a.value + 1 >= b.value }
}
// same: looseMaximum(2; 1.5|0)
public func looseMaximum(_ a: Double, _ b: Double) -> Double {
  max(Loose(value: a), Loose(value: b)).value
}
