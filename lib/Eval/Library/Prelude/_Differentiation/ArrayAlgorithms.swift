// The differentiable forms of `map` and `reduce`.

import Swift

extension Array where Element: Differentiable {
  public func differentiableMap<Result: Differentiable>(
    _ body: @differentiable(reverse) (Element) -> Result
  ) -> [Result] { map(body) }

  /// Maps by a derivative, whose linear maps then apply element by element.
  func mapLinearly<Result, From: Differentiable, To: Differentiable>(
    _ derivative: (Element) -> (Result, (From) -> To)
  ) -> ([Result], ([From].DifferentiableView) -> [To].DifferentiableView) {
    var linearMaps: [(From) -> To] = .init()
    let results = map {
      let (result, linearMap) = derivative($0)
      linearMaps.append(linearMap)
      return result
    }
    return (results, { [linearMaps] in .init(zip(linearMaps, $0._base).map { $0($1) }) })
  }

  @usableFromInline @derivative(of: differentiableMap, wrt: self)
  func jvpMap<Result: Differentiable>(
    _ body: @differentiable(reverse) (Element) -> Result
  ) -> (value: [Result], differential: (TangentVector) -> [Result].TangentVector) {
    mapLinearly { Builtin.applyDerivative_jvp(body, $0) }
  }
  @usableFromInline @derivative(of: differentiableMap, wrt: self)
  func vjpMap<Result: Differentiable>(
    _ body: @differentiable(reverse) (Element) -> Result
  ) -> (value: [Result], pullback: ([Result].TangentVector) -> TangentVector) {
    mapLinearly { Builtin.applyDerivative_vjp(body, $0) }
  }

  public func differentiableReduce<Result: Differentiable>(
    _ initial: Result, _ combine: @differentiable(reverse) (Result, Element) -> Result
  ) -> Result { reduce(initial, combine) }

  /// Reduces by a derivative, and keeps the linear map of each step.
  func reduceLinearly<Result, LinearMap>(
    _ initial: Result, _ derivative: (Result, Element) -> (Result, LinearMap)
  ) -> (Result, [LinearMap]) {
    var result = initial
    let linearMaps = map {
      let (next, linearMap) = derivative(result, $0)
      result = next
      return linearMap
    }
    return (result, linearMaps)
  }

  @usableFromInline @derivative(of: differentiableReduce, wrt: (self, initial))
  func jvpReduce<Result: Differentiable>(
    _ initial: Result, _ combine: @differentiable(reverse) (Result, Element) -> Result
  ) -> (value: Result, differential: (TangentVector, Result.TangentVector) -> Result.TangentVector)
  {
    let (result, steps) = reduceLinearly(initial) {
      Builtin.applyDerivative_jvp_arity2(combine, $0, $1)
    }
    return (result, { zip(steps, $0._base).reduce($1) { sum, step in step.0(sum, step.1) } })
  }
  @usableFromInline @derivative(of: differentiableReduce, wrt: (self, initial))
  func vjpReduce<Result: Differentiable>(
    _ initial: Result, _ combine: @differentiable(reverse) (Result, Element) -> Result
  ) -> (value: Result, pullback: (Result.TangentVector) -> (TangentVector, Result.TangentVector)) {
    let (result, steps) = reduceLinearly(initial) {
      Builtin.applyDerivative_vjp_arity2(combine, $0, $1)
    }
    func pullback(_ seed: Result.TangentVector) -> (TangentVector, Result.TangentVector) {
      var seed = seed
      var tangents = [Element.TangentVector](repeating: .zero, count: steps.count)
      for index in (0..<steps.count).reversed() { (seed, tangents[index]) = steps[index](seed) }
      return (TangentVector(tangents), seed)
    }
    return (result, pullback)
  }
}
