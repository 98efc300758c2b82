// Owned values, borrows, stack slots, accesses, switches and builtins.
import _Differentiation

public final class Counter {
  public var total = 0.0
  public var label = "none"
}

public enum Step {
  case keep
  case scale(Double)
  case record(Counter)
}

public func take(_ step: Step, _ x: inout Double) {
  switch step {
  case .keep: break
  case .scale(let factor): x *= factor
  case .record(let counter): counter.total += x
  }
}

public func rename(_ first: Counter?, _ second: Counter) -> String {
  let chosen = first ?? second
  let old = chosen.label
  chosen.label = second.label
  return old
}

public func rotate<T>(_ a: inout T, _ b: inout T, _ c: T?) -> T {
  let old = a
  a = b
  if let c { b = c }
  return old
}

@differentiable(reverse)
public func ramp(_ x: Double, _ y: Double) -> Double {
  if x < y { return x * y }
  return x - y
}
