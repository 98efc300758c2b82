// Finds a polynomial's coefficients again, by gradient descent.

import Foundation
import Model
import _Differentiation

func fit(_ xs: [Double], _ ys: [Double]) -> Polynomial {
  var curve = Polynomial([0, 0, 0])
  for _ in 0..<1000 {
    curve.move(by: gradient(at: curve) { -0.3 * loss($0, xs: xs, ys: ys) })
  }
  return curve
}

let xs = Array(stride(from: -1, through: 1, by: 0.125))
let found = fit(xs, xs.map(Polynomial([1, -2, 0.5]).value))
print(found.coefficients.map { String(format: "%.2f", $0) }.joined(separator: " "))
