// model.sil is what `swiftc -emit-sil model.swift` prints with Swift 6.3.
import _Differentiation

func cube(_ x: Double) -> Double { x * x * x }

@derivative(of: cube)
func cubeVJP(_ x: Double) -> (value: Double, pullback: (Double) -> Double) {
  (cube(x), { seed in seed * 3 * x * x })
}
