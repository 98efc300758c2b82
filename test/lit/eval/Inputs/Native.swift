// Prints what `run --gradient` should, for functions of Derivatives.swift.
import _Differentiation

@main struct Main {
  static func show<T>(_ result: (value: T, pullback: (T) -> T), _ name: String, seed: T) {
    print("value = \(result.value)\nd \(name) = \(result.pullback(seed))")
  }
  static func main() {
    show(valueWithPullback(at: -1.75) { loops($0, 3) }, "x", seed: 2)
    show(valueWithPullback(at: 0.125, of: sigmoid), "x", seed: 2)
    show(valueWithPullback(at: 2, of: bisect), "a", seed: 2)
    show(valueWithPullback(at: 1.5) { wrongGeneric($0 as Float) }, "x", seed: 2)
    let (value, pullback) = valueWithPullback(at: [0.5, -1.75, 3], of: softmax)
    print("value = \(value)\nd v = \(pullback([1, 2, -3]).base)")
  }
}
