// Coroutines, typed throws and `some` parameters. Needs Swift 6.3.
import _Differentiation

struct Cell: Differentiable {
  var scalar: Float
  var list: [Float]
  var x: Float { get { scalar } _modify { yield &scalar } }
  var xs: [Float] { get { list } _modify { yield &list } }
}

struct Box<T: Differentiable>: Differentiable {
  var stored: T
  var value: T { get { stored } _modify { yield &stored } }
}

@differentiable(reverse)
func touch<T: Differentiable>(_ x: inout T) {}

@differentiable(reverse)
func scale(_ cell: Cell, by factor: Float) -> Cell {
  var copy = cell
  copy.x *= factor
  touch(&copy.xs)
  return copy
}

@differentiable(reverse)
func rewrap<T: Differentiable>(_ box: Box<T>) -> Box<T> {
  var copy = box
  touch(&copy.value)
  return copy
}

struct Negative: Error {}

@differentiable(reverse)
func checked(_ x: Float) throws(Negative) -> Float {
  if x < 0 { throw Negative() }
  return x * x
}

@differentiable(reverse)
func checked<Failure: Error>(_ x: Float, or failure: Failure) throws(Failure) -> Float {
  if x < 0 { throw failure }
  return x * x
}

@differentiable(reverse)
func mixed<T: Differentiable>(_ t: T, _ u: some Differentiable & Equatable, _ x: Float) -> Float { x }
