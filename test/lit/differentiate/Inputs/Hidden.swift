// Derivatives that pass where types do not show them.
import Glibc
import _Differentiation

public func emptyDictionary(_ x: Double) -> Double {
  var table: [Int: Double] = [:]
  table[1] = x * x
  return Array(table.values)[0] + Dictionary(uniqueKeysWithValues: [(2, x)])[2]!
}
public func sets(_ x: Double) -> Double { Set([x, 2 * x + 9]).sorted().reduce(0) { $0 + $1 * $1 } }

class Source { func value() -> Double { 0 } }
final class Stored<T>: Source {
  var number: Double
  init(_ number: Double) { self.number = number }
  override func value() -> Double { number * number }
}
public func genericSubclass(_ x: Double) -> Double {
  let all: [Source] = [Stored<Int>(x), Source()]
  return all.reduce(0) { $0 + $1.value() }
}

protocol Stage { func run(_ x: Double) -> Double }
struct Gain: Stage {
  var factor: Double
  func run(_ x: Double) -> Double { factor * x }
}
struct Residual<Inner: Stage>: Stage {
  var inner: Inner
  func run(_ x: Double) -> Double { x + inner.run(x) }
}
func runAll(_ stages: [any Stage]) -> Double { stages.reduce(2) { $1.run($0) } }
public func genericExistential(_ x: Double) -> Double { runAll([Residual(inner: Gain(factor: x))]) }

enum Failure: Error { case tooLarge(Int, Double) }
func limit(_ x: Double) throws -> Double {
  if x > 0 { throw Failure.tooLarge(1, x * x) }
  return x
}
public func casts(_ x: Double) -> Double {
  let inner: Any? = x * x, outer: Any = inner as Any
  do { return try limit(x) + (outer as! Double) } catch Failure.tooLarge(_, let size) {
    return size
  } catch { return 0 }
}

func widen<T: BinaryFloatingPoint>(_ x: T) -> Double { Double(x) }
public func conversions(_ x: Double) -> Double { widen(x) * widen(Float(x)) * x.rounded(.up) }

func spread(_ a: inout [Double], _ x: Double, _ depth: Int) {
  for i in 0..<a.count - 1 {
    a[i] *= 2
    a[i + 1] += x
  }
  if depth > 0 { spread(&a, x, depth - 1) }
}
public func twoUpdates(_ x: Double) -> Double {
  var a = [1.0, 2, 3]
  spread(&a, x, 1)
  return a[2] * a[1]
}

public func guardedRoots(_ x: Double) -> Double {
  var total = max(x, 0).squareRoot()
  for other in [x, 1, x * 2] {
    let distance = ((x - other) * (x - other)).squareRoot()
    if distance > 0.5 { total += 1 / distance }
  }
  return total
}

public func erasedTwice(_ x: Double) -> Double {
  let stages: [any Stage] = [Gain(factor: x * x)], all: [Any] = [stages[0]]
  return (all[0] as? any Stage)?.run(x) ?? 0
}
