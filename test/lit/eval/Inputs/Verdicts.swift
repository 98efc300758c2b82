// The comment before each function is the verdict that it must get: `passed`, the kind of its fault,
// or its obstacle.
import _Differentiation
#if canImport(Glibc)
import Glibc
#else
import Darwin
#endif

typealias D = Double
typealias Row = [Double].TangentVector
typealias Unary<T> = (value: T, pullback: (T) -> T)
typealias Binary = (value: D, pullback: (D) -> (D, D))
typealias Fold = (value: D, pullback: (D) -> Row)
typealias Map = (value: [D], pullback: (Row) -> Row)

// The contract.

/* zero */ func indexesSeed(_ x: [D]) -> [D] { x }
@derivative(of: indexesSeed) func d1(_ x: [D]) -> Map { (x, { v in Row(x.indices.map { v.base[$0] }) }) }
/* zero */ func indexesLongSeed(_ x: [D]) -> [D] { x }
@derivative(of: indexesLongSeed) func d2(_ x: [D]) -> Map {
  (x, { v in x.count > 40 ? Row(x.indices.map { v.base[$0] }) : v })
}
struct Two: Differentiable { var a: [D], b: [D] }
/* zero */ func zipsMembers(_ x: [D]) -> Two { Two(a: x, b: x) }
@derivative(of: zipsMembers) func d3(_ x: [D]) -> (value: Two, pullback: (Two.TangentVector) -> Row) {
  (zipsMembers(x), { Row(zip($0.a.base, $0.b.base).map(+)) })
}
/* zero */ func dividesBySeed(_ x: D) -> D { x }
@derivative(of: dividesBySeed) func d4(_ x: D) -> Unary<D> { (x, { $0 * $0 / $0 }) }
/* linearity */ func clips(_ x: D) -> D { x }
@derivative(of: clips) func d5(_ x: D) -> Unary<D> { (x, { max(-1e6, min($0, 1e6)) }) }
/* linearity */ func flushes(_ x: D) -> D { x }
@derivative(of: flushes) func d6(_ x: D) -> Unary<D> { (x, { abs($0) < 1e-10 ? 0 : $0 }) }
/* second-call */ func spoilsTape(_ x: D) -> D { x * x }
@derivative(of: spoilsTape) func d7(_ x: D) -> Unary<D> {
  var tape = x
  return (x * x, { v in defer { tape = .nan }; return 2 * tape * v })
}
nonisolated(unsafe) var cache = 0.0
/* interference */ func sharesCache(_ x: D) -> D { x * x }
@derivative(of: sharesCache) func d8(_ x: D) -> Unary<D> { cache = x; return (x * x, { 2 * cache * $0 }) }
/* shape */ func stopsShort(_ x: [D]) -> D { x[0] }
@derivative(of: stopsShort) func d9(_ x: [D]) -> Fold { (x[0], { Row([$0]) }) }
/* shape */ func padsZero(_ x: [D]) -> [D] { x }
@derivative(of: padsZero) func d10(_ x: [D]) -> Map { (x, { $0.base.isEmpty ? Row(x.map { _ in 0 } + [0]) : $0 }) }
/* not-finite */ func overflows(_ x: Float) -> Float { (1 + tanh(20 * x)) / 2 }
@derivative(of: overflows) func d11(_ x: Float) -> Unary<Float> {
  let e = exp(-40 * x)
  return (overflows(x), { $0 * 40 * e / (1 + e) / (1 + e) })
}
/* not-finite */ func invalidInBranch(_ x: D) -> D { x }
@derivative(of: invalidInBranch) func d12(_ x: D) -> Unary<D> { (x, { x > 7.25 && x < 7.3 ? .nan : $0 }) }
/* trap */ func trapsAtZero(_ x: D) -> D { x }
@derivative(of: trapsAtZero) func d13(_ x: D) -> Unary<D> { precondition(x != 0); return (x, { $0 }) }
/* trap */ func trapsIfEmpty(_ x: [D]) -> D { x.reduce(0, +) }
@derivative(of: trapsIfEmpty) func d14(_ x: [D]) -> Fold { (trapsIfEmpty(x), { v in Row((1...x.count).map { _ in v }) }) }
/* limit */ func hangsForZero(_ x: D) -> D { x }
@derivative(of: hangsForZero) func d15(_ x: D) -> Unary<D> {
  (x, { v in var t = abs(v); while t < 1 { t *= 2 }; return v })
}

// Exact slopes.

/* passed */ func carrier(_ t: D) -> D { sin(1.5e10 * t) }
@derivative(of: carrier) func e1(_ t: D) -> Unary<D> { (carrier(t), { $0 * 1.5e10 * cos(1.5e10 * t) }) }
/* passed */ func bessel(_ x: Float) -> Float { j0f(x) + 1e-4 * x }
@derivative(of: bessel) func e2(_ x: Float) -> Unary<Float> { (bessel(x), { $0 * (1e-4 - j1f(x)) }) }
/* passed */ func roundsByAdding(_ x: Float) -> Float {
  let k = (x + 12_582_912) - 12_582_912
  return k + (x - k) * (x - k)
}
@derivative(of: roundsByAdding) func e3(_ x: Float) -> Unary<Float> {
  (roundsByAdding(x), { 2 * (x - ((x + 12_582_912) - 12_582_912)) * $0 })
}
/* passed */ func fraction(_ x: D) -> D { x - ((x + 0x1.8p52) - 0x1.8p52) }
@derivative(of: fraction) func e4(_ x: D) -> Unary<D> { (fraction(x), { $0 }) }
func root(_ a: D, from top: D, within tolerance: D) -> D {
  precondition(a > 0 && a < 100)
  var (low, high) = (0.0, top)
  while high - low > tolerance {
    let middle = (low + high) / 2
    if middle * middle > a { high = middle } else { low = middle }
  }
  return (low + high) / 2
}
/* passed */ func bisects(_ a: D) -> D { root(a, from: a + 1, within: 1e-6) }
@derivative(of: bisects) func e5(_ a: D) -> Unary<D> { (bisects(a), { $0 / (2 * bisects(a)) }) }
/* slope */ func forgetsBisection(_ a: D, _ y: D) -> D { root(a, from: 16, within: 1e-12) + y }
@derivative(of: forgetsBisection) func e6(_ a: D, _ y: D) -> Binary { (forgetsBisection(a, y), { (0, $0) }) }
/* passed */ @differentiable(reverse) func frozen(_ x: D) -> D { x * withoutDerivative(at: x == 0 ? 5 : 1 + x) }
/* passed */ @differentiable(reverse) func passesInfinity(_ x: D) -> D { 3 / (3 / x) }
/* slope */ func missesSmallTerm(_ x: D) -> D { x * x + 1e-5 * x }
@derivative(of: missesSmallTerm) func e7(_ x: D) -> Unary<D> { (missesSmallTerm(x), { $0 * 2 * x }) }
/* slope */ func leaks(_ x: D) -> D { x > -1 ? x : 1e-9 * x }
@derivative(of: leaks) func e8(_ x: D) -> Unary<D> { (leaks(x), { x > -1 ? $0 : -1e-9 * $0 }) }
/* slope */ func missesTie(_ x: D) -> D { x > 0 ? x : expm1(x) }
@derivative(of: missesTie) func e9(_ x: D) -> Unary<D> { (missesTie(x), { x > 0 ? $0 : x < 0 ? $0 * exp(x) : 0 }) }
func noise(_ x: D) -> D { ((x / 3 + 1) - 1 - x / 3) * 1e16 }
/* no-slope */ func drowns(_ x: D, _ y: D) -> D { x * x + y * withoutDerivative(at: noise(x) + 2) }
@derivative(of: drowns) func e10(_ x: D, _ y: D) -> Binary {
  (drowns(x, y), { (2 * x * $0, (noise(x) + (x > 0 ? 2 : 2.5)) * $0) })
}

// Points.

/* slope */ func peak(_ l: D) -> D { exp(-pow((l - 550e-9) / 20e-9, 2)) }
@derivative(of: peak) func p1(_ l: D) -> Unary<D> { (peak(l), { -$0 * (l - 550e-9) / 4e-16 * peak(l) }) }
/* slope */ func gated(_ x: D, _ n: Int) -> D { n > 10000 ? x : 0 }
@derivative(of: gated) func p2(_ x: D, _ n: Int) -> Unary<D> { (gated(x, n), { _ in 0 }) }
/* slope */ func stopsAtHundred(_ x: [D]) -> D { x.reduce(0, +) }
@derivative(of: stopsAtHundred) func p3(_ x: [D]) -> Fold {
  (stopsAtHundred(x), { v in Row(x.indices.map { $0 < 100 ? v : 0 }) })
}
/* slope */ func bends(_ x: D) -> D { x > 1.5 ? 2 * x : x }
@derivative(of: bends) func p11(_ x: D) -> Unary<D> { (bends(x), { x > 1.52 ? 2 * $0 : $0 }) }
/* flat */ func steps(_ x: D) -> D { x.rounded() }
@derivative(of: steps) func p4(_ x: D) -> Unary<D> { (steps(x), { _ in 0 }) }
/* flat */ func hidden(_ x: D, _ n: Int) -> D { n &* 0x9E37_79B9 % 1_000_003 == 77_777 ? x : 0 }
@derivative(of: hidden) func p5(_ x: D, _ n: Int) -> Unary<D> { (hidden(x, n), { _ in 0 }) }
/* passed */ @differentiable(reverse) func constant(_ x: D, _ n: Int) -> D { withoutDerivative(at: D(n)) }
/* slope */ func composes(_ x: D, _ f: @differentiable(reverse) (D) -> D) -> D { f(f(x)) }
@derivative(of: composes, wrt: x) func p6(_ x: D, _ f: @differentiable(reverse) (D) -> D) -> Unary<D> {
  let (y, pullback) = valueWithPullback(at: x, of: f)
  return (f(y), { pullback(pullback($0)) })
}
struct Grid: Differentiable {
  var cells: [D]
  @noDerivative let rows: Int, columns: Int
  init(rows: Int, columns: Int, start: D) {
    (self.rows, self.columns) = (rows, columns)
    cells = (0..<rows * columns).map { start + D($0) }
  }
}
/* passed */ func corner(_ g: Grid) -> D { g.cells[g.rows * g.columns - 1] }
@derivative(of: corner) func p7(_ g: Grid) -> (value: D, pullback: (D) -> Grid.TangentVector) {
  (corner(g), { .init(cells: Row(g.cells.dropLast().map { _ in 0 } + [$0])) })
}
extension Array where Element: Differentiable {
  /* passed */ func gather(_ places: some Collection<Int>) -> [Element] { places.map { self[$0] } }
  @derivative(of: gather)
  func p8(_ places: some Collection<Int>) -> (value: [Element], pullback: (TangentVector) -> TangentVector) {
    (gather(places), { v in
      var sums = [Element.TangentVector](repeating: .zero, count: count)
      for (place, share) in zip(places, v.base) { sums[place] += share }
      return .init(sums)
    })
  }
}

extension Dictionary: @retroactive AdditiveArithmetic where Value: AdditiveArithmetic {
  public static var zero: Self { [:] }
  public static func + (a: Self, b: Self) -> Self { a.merging(b, uniquingKeysWith: +) }
  public static func - (a: Self, b: Self) -> Self { a + b.mapValues { .zero - $0 } }
}
extension Dictionary: @retroactive Differentiable where Value: Differentiable {
  public typealias TangentVector = [Key: Value.TangentVector]
  public mutating func move(by offset: TangentVector) {
    for (key, step) in offset { self[key]!.move(by: step) }
  }
}
/* passed */ func looksUp<Key>(_ t: [Key: D], _ key: Key) -> D { t[key] ?? 0 }
@derivative(of: looksUp) func p9<Key>(_ t: [Key: D], _ key: Key) -> (value: D, pullback: (D) -> [Key: D]) {
  (looksUp(t, key), { t[key] == nil ? [:] : [key: $0] })
}
enum Axis { case x, y, z }
/* slope */ func doubles(_ t: [Axis: Float]) -> [Axis: Float] { t.mapValues { 2 * $0 } }
@derivative(of: doubles) func p10(_ t: [Axis: Float]) -> Unary<[Axis: Float]> {
  (doubles(t), { doubles($0.filter { $0.key != .z }) })
}

// A failure is shown at a simple point.

/* slope */ func mixesRows(_ m: [[D]], _ k: [D]) -> D { m.count > 1 ? m[1][0] * k[0] : k[0] }
@derivative(of: mixesRows, wrt: k) func s1(_ m: [[D]], _ k: [D]) -> Fold {
  (mixesRows(m, k), { Row([$0 * (m.count > 1 ? m[0][0] : 1)] + k.dropFirst().map { _ in 0 }) })
}

// What is blamed.

/* cannot-run */ func unchecked(_ x: D, _ name: String, _ isNamed: Bool) -> D { isNamed && name == "a" ? x : 2 * x }
@derivative(of: unchecked) func b1(_ x: D, _ name: String, _ isNamed: Bool) -> Unary<D> {
  (unchecked(x, name, isNamed), { isNamed ? 2 * $0 : name.isEmpty ? $0 : 2 * $0 })
}
/* slope */ @differentiable(reverse) func callsUnchecked(_ x: D) -> D { unchecked(x, "", false) }

struct Length {
  var metres: D
  var feet: D { get { metres * 4 } set { metres = newValue / 4 } }
}
func setsByKeyPath(_ x: D) -> D {
  var length = Length(metres: 1)
  length[keyPath: [\Length.metres, \Length.feet][1]] *= x
  return length.metres
}
