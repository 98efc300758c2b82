// The library's JVPs, some of which trap.

import Glibc
import _Differentiation

// same: wrap(5.5; 2) differential(1; 1)
@differentiable(reverse)
public func wrap(_ x: Double, _ y: Double) -> Double { fmod(x, y) }
// same: nearest(5.5; 2) differential(1; 1)
@differentiable(reverse)
public func nearest(_ x: Double, _ y: Double) -> Double { remainder(x, y) }
// same: root(4) differential(1)
@differentiable(reverse)
public func root(_ x: Double) -> Double { x.squareRoot() }
// same: larger(1; 2) differential(1; 1)
@differentiable(reverse)
public func larger(_ x: Double, _ y: Double) -> Double { Double.maximum(x, y) }
// same: divided(0.1; 1e200|0.7) differential(0.3; 0.9)
@differentiable(reverse)
public func divided(_ x: Double, _ y: Double) -> Double {
  var x = x
  x /= y
  return x
}
// same: ratios([0.1, 1]; [0.7, 1e200]) differential([0.3, 1]; [0.9, 1])
@differentiable(reverse)
public func ratios(_ v: SIMD2<Double>, _ w: SIMD2<Double>) -> SIMD2<Double> { v / w }

// same: second([1, 2]) differential([]|[3]|[3, 4, 5])
@differentiable(reverse)
public func second(_ xs: [Double]) -> Double { xs[1] }
// same: joined([1]; [2]) differential([]|[3]; [4])
@differentiable(reverse)
public func joined(_ xs: [Double], _ ys: [Double]) -> [Double] { xs + ys }
// same: squares([1, 2]) differential([]|[3]|[3, 4])
@differentiable(reverse)
public func squares(_ xs: [Double]) -> [Double] { xs.differentiableMap { $0 * $0 } }
// same: product([2, 3]; 5) differential([]|[1, 1]; 1)
@differentiable(reverse)
public func product(_ xs: [Double], _ x: Double) -> Double { xs.differentiableReduce(x, *) }
