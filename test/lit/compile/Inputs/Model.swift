// A function for each thing that crosses the boundary.

import Glibc
import _Differentiation

func scalars(_ x: Double, times n: Int, plus y: Float) -> Double { x * x * Double(n) + Double(y) * x }

func lanes(_ v: SIMD3<Double>) -> SIMD3<Double> { v * v * 2 }

func squares(_ x: [Double]) -> [Double] { x.map { $0 * $0 } }

func grid(_ rows: [[Double]]) -> Double {
  var total = 0.0
  for row in rows {
    for x in row[1...] { total += x * row[0] }
  }
  return total
}

func scale(_ x: inout [Double], by factor: Double) {
  for i in x.indices { x[i] *= factor }
}

let offsets = [1.0, 2, 3]

struct Layer: Differentiable {
  var weights: [Double]
  var bias: Float
  @noDerivative var isDoubled: Bool

  init(weights: [Double], bias: Float, isDoubled: Bool) {
    self.weights = weights
    self.bias = bias
    self.isDoubled = isDoubled
  }
  init(uniform x: Double) { self.init(weights: [x, 2 * x], bias: 0, isDoubled: false) }

  func applied(to x: Double) -> Double {
    (weights[0] * x + weights[1] * offsets[1] + Double(bias)) * (isDoubled ? 2 : 1)
  }
  mutating func grow(by x: Double) { weights[0] *= x }
  var norm: Double { weights[0] * weights[0] }
  subscript(index: Int) -> Double { 3 * weights[index] }
  static func * (layer: Layer, x: Double) -> Double { layer.weights[1] * x }
}

func picked(_ x: [Double], at index: Int) -> Double { exp(x[index]) }
