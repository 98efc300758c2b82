// What the toolchain's library does only in machine code. No result depends on a hash's value.

import Glibc
import _Differentiation

// Dictionaries and sets

// same with a toolchain: histogram(0|1|3|4|100|1000)
public func histogram(_ count: Int) -> [Int] {
  var table: [Int: Int] = [:]
  for index in 0..<count { table[index * index % 389, default: 0] += index }
  let copy = table
  for key in copy.keys where key % 3 == 0 { table[key] = nil }
  table[-1] = 5
  return [copy.count, copy.capacity, table.count, table.values.reduce(0, +), table[4] ?? -1]
}

// same with a toolchain: capacities(0|1|2|6|7|97)
public func capacities(_ count: Int) -> [Int] {
  var (table, set) = ([Int8: SIMD4<Float>](minimumCapacity: count), Set<Double>())
  let before = table.capacity
  table[1] = SIMD4(1, 2, 3, 4)
  table.reserveCapacity(2 * count)
  set.reserveCapacity(count)
  set.insert(0.5)
  let (tableCopy, setCopy) = (table, set)
  table.removeAll(keepingCapacity: true)
  set.removeAll(keepingCapacity: true)
  return [before, table.capacity, table.count, set.capacity, setCopy.count, Int(tableCopy[1]!.w)]
}

// same with a toolchain: algebra([1, 2, 3, -0.0, 2]; []|[0, 3, 4])
public func algebra(_ a: [Double], _ b: [Double]) -> [[Double]] {
  let (x, y) = (Set(a), Set(b))
  return [x.union(y), x.subtracting(y), x.symmetricDifference(y), x.filter { $0 > 1 }]
    .map { $0.sorted() } + [[x.isSubset(of: y) ? 1 : 0, Double(x.intersection(y).count)]]
}

struct Cell: Hashable {
  enum Side { case left, right }
  var row: UInt8, column: Int16, side: Side, isOpen: Bool, path: [UInt32]
}
// same with a toolchain: structuredKeys(50)
public func structuredKeys(_ count: Int) -> (Int, Bool) {
  let cells = (0..<count).map { (n: Int) -> Cell in
    let (side, path): (Cell.Side, UInt32) = (n.isMultiple(of: 4) ? .left : .right, UInt32(n % 2))
    return Cell(row: UInt8(n % 3), column: Int16(n % 2), side: side, isOpen: n < 9, path: [path])
  }
  return (Set(cells).count, cells[12].hashValue == cells[24].hashValue && count.hashValue == 50.hashValue)
}

nonisolated(unsafe) var living = 0
final class Tenant: Hashable {
  init() { living += 1 }
  deinit { living -= 1 }
  static func == (a: Tenant, b: Tenant) -> Bool { a === b }
  func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
}
@inline(never) func lodge(_ count: Int) -> Int {
  var (table, set) = ([Tenant: Tenant](), Set<Tenant>())
  for _ in 0..<count {
    let copy = table
    table[Tenant()] = Tenant()
    set.insert(copy.values.first ?? Tenant())
    set.insert(Tenant())
  }
  return table.count
}
// same with a toolchain: tenants(20)
public func tenants(_ count: Int) -> (Int, Int) { (lodge(count), living) }

// same trap with a toolchain: staleIndex(100)
public func staleIndex(_ count: Int) -> Int {
  var table = [0: 0]
  let index = table.startIndex
  for key in 0..<count { table[key] = key }
  return table[index].value
}

// Strings

// same with a toolchain: namedWeights(0|3|12)
public func namedWeights(_ count: Int) -> [Double] {
  var weights = ["bias": 0.5, "θ": 2, "a name that is not a small string": 3, "": 4, "é": 5]
  for index in 0..<count { weights["weight of layer \(index - 2)"] = Double(index) }
  var long = "a name that is"
  long += " not a " + "small string"
  return weights.keys.sorted().map { weights[$0]! }
    + ["bi" + "as", long, "weight of layer -1", "θ", "Θ"].map { weights[$0] ?? -1 }
}

enum Activation: String { case relu, gelu = "gaussian error linear unit" }
// same with a toolchain: activation(0|1|2)
public func activation(_ index: Int) -> Bool? {
  Activation(rawValue: ["relu", "gaussian error linear unit", "gelu"][index]).map { $0 == .relu }
}

// same with a toolchain: digits(0|-9223372036854775808|1205)
public func digits(_ x: Int) -> [UInt8] { Array("\(x)".utf8) + Array(String(x.magnitude).utf8) }

// Natively these are equal.
// same or refused: accents(1)
public func accents(_ x: Int) -> Bool { ["\u{E9}", "e\u{301}"][x] == "\u{E9}" }
// same or refused: describedFloats(1; 1|2)
public func describedFloats(_ x: Double, _ y: Double) -> Bool { "\(x)" == "\(y)" }

// same with a toolchain: logs(2)
public func logs(_ x: Double) -> Bool {
  let text = "\(x), \(Float(x)), \([x]), \([1: x]), \(SIMD2(x, x)), \((x, 1)) and \(Double.self)"
  return (text + String(describing: x as Double?)).isEmpty
}

// Slices and sorting

// same with a toolchain: slices([5, 3, 8, 1, 9])
public func slices(_ xs: [Double]) -> [Double] {
  var slice = xs[1..<4]
  slice[2] = 0
  slice.append(contentsOf: ArraySlice(repeating: 7, count: 2))
  return Array(slice) + Slice(base: xs, bounds: 2..<4).indices.map(Double.init)
}
// same with a toolchain: ordered(3|500)
public func ordered(_ count: Int) -> [Int] {
  (0..<count).map { ($0 * 7919 % 13, $0) }.sorted { $0.0 < $1.0 }.suffix(50).map { $0.1 }
}

// Numbers

func exact<T: BinaryFloatingPoint, U: BinaryFloatingPoint>(_ x: T, as type: U.Type) -> Double? {
  U(exactly: x).map { Double($0) }
}
func exact<I: BinaryInteger, U: BinaryFloatingPoint>(whole x: I, as type: U.Type) -> Double? {
  U(exactly: x).map { Double($0) }
}
// same with a toolchain: exactly(0.1|0.5|65520|1e-46|inf|nan; 2049|16777216|-9007199254740993)
public func exactly(_ x: Double, _ i: Int) -> [Double?] {
  [
    exact(x, as: Float.self), exact(x, as: Float16.self), exact(x, as: Float80.self),
    exact(whole: i, as: Float16.self), exact(whole: i, as: Float.self), exact(whole: i, as: Double.self),
  ]
}
// Rounding twice would give 1 for each.
// same with a toolchain: halves(1.00048828125; 0|1e-9|1e-18)
public func halves(_ x: Double, _ y: Double) -> Double { Double(Float16(Float80(x) + Float80(y))) }

// same with a toolchain: classes(0|1e-310|-2|inf)
public func classes(_ x: Double) -> [Bool] {
  let rule: FloatingPointRoundingRule = x > 0 ? .up : .down
  return [x.floatingPointClass == .positiveSubnormal, x.floatingPointClass == .negativeNormal, rule == .up]
}
// same with a toolchain: constants(1)
public func constants(_ x: Double) -> [Double] {
  [M_PI, M_PI_2, M_PI_4, M_SQRT2, M_SQRT1_2, DBL_EPSILON, DBL_MAX, DBL_MIN]
    + [FLT_EPSILON, FLT_MAX, FLT_MIN].map { Double($0) * x }
}

// The library's own generic code truncates where a program's would trap.
func wrapped<T: FixedWidthInteger>(_ x: T, _ n: Int) -> [T] { [x << n, x >> n, T(clamping: 100)] }
struct Counter: RandomNumberGenerator {
  var state: UInt64
  mutating func next() -> UInt64 {
    state = state &* 6_364_136_223_846_793_005 &+ 1
    return state
  }
}
// same with a toolchain: truncations(-3|100; 1|-2|300)
public func truncations(_ x: Int8, _ n: Int) -> [Int8] {
  var generator = Counter(state: 7)
  return wrapped(x, n) + [.random(in: -128 ..< 127, using: &generator), .random(in: -128...127, using: &generator)]
}
// same trap with a toolchain: narrowed(300|-1)
public func narrowed(_ x: Int) -> UInt8 { numericCast(x) }

// Tangents

// same with a toolchain: erased(2; 3)
public func erased(_ x: Double, _ y: Double) -> [Double?] {
  let (a, b, zero) = (AnyDerivative(x), AnyDerivative(y), AnyDerivative.zero)
  var value = AnyDifferentiable(x)
  value.move(by: b)
  return [a + b, a - b, zero + a, zero - b, zero + zero, zero - zero].map { $0.base as? Double }
    + [zero == zero ? 1 : 0, a == zero ? 1 : 0, value.base as? Double]
}
// same with a toolchain: wrongOffset(true|false)
public func wrongOffset(_ isZero: Bool) -> Double? {
  var value = AnyDifferentiable(1.0)
  value.move(by: isZero ? .zero : AnyDerivative(1 as Float))
  return value.base as? Double
}
// same: equalTangents(nil|1; nil|1|2)
public func equalTangents(_ a: Double?, _ b: Double?) -> Bool {
  Double?.TangentVector(a) == Double?.TangentVector(b)
}
