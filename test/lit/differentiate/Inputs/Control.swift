// Each public function is differentiated, and checked in both modes.
import Glibc
import _Differentiation

public func branches(_ x: Double, _ y: Double) -> Double {
  if x > y { return x * y }
  guard x > -1 else { return sin(x) + y }
  return x < 0 ? exp(x * y) : x / (2 + y * y)
}

public func loops(_ x: Double, _ y: Double) -> Double {
  var total = x
  outer: for i in 0..<12 {
    if i % 3 == 1 { continue }
    for j in 0...i {
      total = sin(total) * y + Double(j) * 0.1 * x
      if j == 7 { continue outer }
      if i == 11 && j == 2 { break outer }
    }
  }
  return total
}

public func whileLoop(_ x: Double, _ y: Double) -> Double {
  var guess = 1 + x * x, steps = 0
  repeat {
    guess = (guess + (2 + y * y + x * x) / guess) / 2
    steps += 1
  } while steps < 3
  while steps > 0 { (guess, steps) = (guess * cos(x), steps - 1) }
  return guess
}

public func strided(_ x: Double, _ y: Double) -> Double {
  var total = 0.0
  for i in stride(from: 20, to: 0, by: -3) { total = total * 0.5 + sin(x * Double(i)) }
  for t in stride(from: 0.0, through: 1, by: 0.25) { total += t * y * y }
  for i in (0..<15).reversed() { total = tanh(total) + y * Double(i) / 16 }
  return total
}

public func swapsInLoop(_ x: Double, _ y: Double) -> Double {
  var (a, b) = (x, y)
  for _ in 0..<11 { (a, b) = (b, sin(a) + b * 0.5) }
  swap(&a, &b)
  return a * b + a
}

func power(_ x: Double, _ n: Int) -> Double { n == 0 ? 1 : x * power(sin(x), n - 1) }
func even(_ x: Double, _ n: Int) -> Double { n == 0 ? x : odd(cos(x), n - 1) * x }
func odd(_ x: Double, _ n: Int) -> Double { n == 0 ? -x : even(x + 1, n - 1) + even(x / 2, n - 1) }
public func recursion(_ x: Double, _ y: Double) -> Double { power(x, 4) + even(y, 5) }

enum Shape { case circle(Double), box(width: Double, height: Double), point }
func area(_ shape: Shape) -> Double {
  switch shape {
  case .circle(let r): return .pi * r * r
  case .box(let w, let h): return w * h
  case .point: return 0
  }
}
public func enums(_ x: Double, _ y: Double) -> Double {
  [Shape.circle(x), .box(width: x, height: y), .point].reduce(0) { $0 + area($1) }
}

indirect enum Formula { case number(Double), sum(Formula, Formula), product(Formula, Formula) }
func value(_ formula: Formula) -> Double {
  switch formula {
  case .number(let x): x
  case .sum(let a, let b): value(a) + value(b)
  case .product(let a, let b): value(a) * value(b)
  }
}
public func indirectEnums(_ x: Double, _ y: Double) -> Double {
  let shared = Formula.sum(.number(x), .number(y))
  return value(.product(shared, .product(shared, .number(x))))
}

func logarithm(_ x: Double) -> Double? { x > 0 ? log(x) : nil }
public func optionals(_ x: Double, _ y: Double) -> Double {
  var best: Double?
  if let l = logarithm(x) { best = l * y }
  return (best.map { $0 * $0 } ?? y) + (logarithm(y * y + 1) ?? 0)
}

struct Negative: Error { var amount: Double }
func root(_ x: Double) throws -> Double {
  if x < 0 { throw Negative(amount: x * x) }
  return (x + 1).squareRoot()
}
public func errors(_ x: Double, _ y: Double) -> Double {
  var total = y
  do {
    defer { total *= y }
    total += try root(x)
  } catch let error as Negative {
    total -= error.amount
  } catch {}
  return total + ((try? root(y)) ?? x)
}

func split(_ x: Double, _ rest: inout Double) -> (low: Double, count: Int, high: Double) {
  rest = rest * x
  return (x * x, 3, sin(rest))
}
public func severalResults(_ x: Double, _ y: Double) -> Double {
  var rest = y
  let parts = split(x, &rest)
  return parts.low * Double(parts.count) + parts.high * rest
}

public func mathematics(_ x: Double, _ y: Double) -> Double {
  let p = 1.5 + x * x
  return pow(p, sin(y)) + atan2(y, p) + hypot(x, p) + cbrt(p) + log2(p) * erf(y) + abs(x) * y
    + max(x, y) * min(x, 2) + fma(x, y, x) + x.magnitude + p.truncatingRemainder(dividingBy: 7)
}

public func precisions(_ x: Float, _ y: Double) -> Float { Float(Double(x) * y) * sinf(x) }

public func prints(_ x: Double, _ y: Double) -> Double {
  precondition(!x.isNaN, "x is \(x)")
  let label = "at \(x * y)"
  return label.isEmpty ? 0 : x * y
}

let gravity = 9.81, weights = [0.5, 0.25, 2]
nonisolated(unsafe) var scratch = 0.0
func accumulate(_ x: Double) { scratch += x * scratch }
public func globals(_ x: Double, _ y: Double) -> Double {
  scratch = y
  for weight in weights { accumulate(sin(x) * weight) }
  return scratch * gravity
}

public func vectors(_ x: Double, _ y: Double) -> Double {
  var a = SIMD3(x, y, x * y)
  let b = SIMD3<Double>(repeating: y) - a
  a.z += b[0]
  a *= 2
  let c = SIMD4<Double>(a, x), d = -c.lowHalf * c.highHalf
  return (a * b + a / 2).sum() + d.max() + (d * d + 1).squareRoot().x
}
