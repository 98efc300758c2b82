// Each function tries one part of the language. Lowered, it must give what swiftc's code does.

import Glibc

@_silgen_name("arrays") public func arrays(_ x: Double) -> Double {
  var a = [x, 2, 3], b: [Double] = []
  let before = a
  a[1] = 5 * x
  for i in 0..<100 { b.append(Double(i) * x) }
  b += a
  b.insert(7, at: 3)
  b.removeLast()
  b.remove(at: 0)
  b.swapAt(1, 50)
  return before[1] + a[1] + b.reduce(0, +) + b[50] + Double(b.count)
}

@_silgen_name("nested") public func nested(_ x: Double) -> Double {
  var grid = [[Double]](repeating: [Double](repeating: x, count: 3), count: 4)
  let before = grid
  grid[2][1] = 9
  grid[0].append(4)
  grid.append([1, 2])
  return grid.map { $0.reduce(1, *) }.reduce(0, +) + before[2][1] + grid.flatMap { $0 }[3]
}

@_silgen_name("algorithms") public func algorithms(_ x: Double) -> Double {
  let a = (0..<40).map { sin(Double($0) * x) }
  var total = a.max()! - a.min()! + a.sorted()[7] + a.filter { $0 > 0 }.last!
  for (i, (p, q)) in zip(a, a.reversed()).enumerated() { total += Double(i) * p * q }
  for v in a[3..<9].dropFirst() { total += v }
  for t in stride(from: 0, to: 2, by: 0.25) { total += t }
  for i in stride(from: 9, through: 0, by: -3) { total += a[i] }
  return total + Double(a.firstIndex { $0 < 0 } ?? -1) + Array(a.prefix(2))[1]
}

@_silgen_name("vectors") public func vectors(_ x: Double) -> Double {
  var v = SIMD3<Double>(x, 2, -3) * 2 + SIMD3(repeating: 1)
  v[Int(x) % 3] += 4
  let w = SIMD4<Float>(1, Float(x), 3, 4).squareRoot() / 2, n = SIMD2<Int32>(7, -9) &* 3
  let clipped = v.replacing(with: 0, where: v .< 0)
  return (clipped * v).sum() + Double(w.max()) + Double(n.wrappedSum()) + (-v).z
}

func narrow<T: FixedWidthInteger>(_ n: some BinaryInteger, to _: T.Type) -> T { T(n) }

@_silgen_name("integers") public func integers(_ x: Double) -> Double {
  let n = Int(x * 1000), small = UInt8(truncatingIfNeeded: n)
  let narrowed = narrow(n % 100, to: Int8.self) + Int8(UInt16(n) / 100)
  let mixed = Int(narrowed) + (n << 7 ^ n >> 2) % 97 + n.nonzeroBitCount + Int(small) / 3 + abs(-n) + min(n, 4)
  return Double(mixed) + Double(Int32(n)) + Double(UInt(n).leadingZeroBitCount) + x.rounded(.down)
}

final class Tally {
  var total = 0.0
}

class Shape {
  let tally: Tally
  var sizes: [Double]
  init(_ tally: Tally, _ size: Double) { (self.tally, sizes) = (tally, [size]) }
  func area() -> Double { sizes[0] }
  func twin() -> Shape { Shape(tally, 1) }
  deinit { tally.total += 100 }
}

class Square: Shape {
  override func twin() -> Square { Square(tally, 2) }
  override func area() -> Double { sizes[0] * super.area() }
  deinit { tally.total += 1000 }
}

final class Cube: Square {
  override func twin() -> Cube { Cube(tally, 3) }
}

final class Scaled<T: BinaryFloatingPoint>: Shape {
  var factor: T = 3
  override func area() -> Double { Double(factor) * sizes[0] }
}

@inline(never) func addAreas(_ tally: Tally, _ x: Double) {
  let shapes = [Shape(tally, x), Square(tally, x), Scaled<Double>(tally, x)]
  for shape in shapes { tally.total += shape.area() + (shape is Square ? 10 : 0) }
  for square in [Square(tally, x), Cube(tally, x)] { tally.total += square.twin().area() }
}

@_silgen_name("classes") public func classes(_ x: Double) -> Double {
  let tally = Tally()
  addAreas(tally, x)
  return tally.total
}

indirect enum Term {
  case variable
  case number(Double)
  case sum(Term, Term)
  case product([Term])

  func value(at x: Double) -> Double {
    switch self {
    case .variable: x
    case .number(let c): c
    case .sum(let a, let b): a.value(at: x) + b.value(at: x)
    case .product(let all): all.reduce(1) { $0 * $1.value(at: x) }
    }
  }
}

enum Mixed {
  case none, other
  case narrow(Float, Bool, Int8)
  case wide(Double, [Int])
  case lanes(SIMD2<Float>)
}

@_silgen_name("enums") public func enums(_ x: Double) -> Double {
  var total = Term.sum(.product([.variable, .variable, .number(3)]), .number(1)).value(at: x)
  let all: [Mixed?] = [nil, .other, .narrow(2.5, true, -3), .wide(x, [4, 5]), .lanes([6, 7])]
  for item in all {
    switch item {
    case nil: total += 1
    case .narrow(let a, let flag, let b)?: total += Double(a) * (flag ? Double(b) : 0)
    case .wide(let a, let b)?: total += a * Double(b[1])
    case .lanes(let v)?: total += Double(v.y)
    default: total *= 2
    }
  }
  let flags: [Bool?] = [true, nil, false]
  return flags.reduce(total) { 2 * $0 + ($1 == nil ? 5 : $1! ? 1 : 0) }
}

let weights = (1...4).map { 1 / Double($0) }
let scale = exp(1.0)
struct Physics { static let gravity = SIMD2(0, -9.81) }

@_silgen_name("globals") public func globals(_ x: Double) -> Double {
  var copy = weights
  copy[0] = x
  return copy[0] * weights[0] + weights[3] * scale + Physics.gravity.y
}

enum Fault: Error {
  case negative
  case large([Double])
}
struct Unrelated: Error {}

func root(_ x: Double) throws -> Double {
  if x < 0 { throw Fault.negative }
  if x > 10 { throw Fault.large([x]) }
  if x == 0 { throw Unrelated() }
  return x.squareRoot()
}

@_silgen_name("errors") public func errors(_ x: Double) -> Double {
  var total = 0.0
  for argument in [x, -x, 100 * x, 0] {
    do {
      total += try [1, argument].map(root)[1]
    } catch Fault.large(let values) {
      total += values[0]
    } catch is Unrelated {
      total *= 2
    } catch {
      total -= 1
    }
  }
  return total + ((try? root(-1)) ?? 0.5)
}

@_silgen_name("closures") public func closures(_ x: Double) -> Double {
  var count = 0.0
  let steps: [(Double) throws -> Double] = [
    cos, { $0 * x }, root, { count += $0; return count }, Square(Tally(), x).sizes[0].advanced(by:),
  ]
  return try! steps.reduce(x) { try $1(abs($0)) } + count
}

protocol Force {
  func strength(at x: Double) -> Double
  mutating func grow()
}
struct Spring: Force {
  var stiffness: [Double]
  func strength(at x: Double) -> Double { stiffness[0] * x }
  mutating func grow() { stiffness[0] *= 2 }
}
struct Twice<Base: Force>: Force {
  var base: Base
  func strength(at x: Double) -> Double { 2 * base.strength(at: x) }
  mutating func grow() { base.grow() }
}
func squared(_ force: some Force, _ x: Double) -> Double { pow(force.strength(at: x), 2) }

@_silgen_name("protocols") public func protocols(_ x: Double) -> Double {
  var forces: [any Force] = [Spring(stiffness: [3]), Twice(base: Spring(stiffness: [5]))]
  let before = forces
  forces[1].grow()
  let erased = AnyCollection(before).dropFirst().count
  return Double(erased) + (forces + before).reduce(0) { $0 + $1.strength(at: x) } + squared(forces[0], x)
}

@_silgen_name("messages") public func messages(_ x: Double) -> Double {
  precondition(x < 100, "\(x) is more than \([100, 200])")
  guard x > -100 else { fatalError("too small") }
  if x < 1 { print("large:", x, "and \(x * 2)") }
  return [1, 2, 3][Int(x)]
}

@_silgen_name("dictionaries") public func dictionaries(_ x: Double) -> Double {
  var table: [Int: Double] = [:]
  for i in 0..<30 { table[i % 7, default: 0] += x }
  return table[3]! + Double(table.count) + Double(Set([1, 2, 2]).count)
}
