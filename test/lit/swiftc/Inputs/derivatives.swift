// Pullbacks with control flow, and differentiable requirements.
// program
import _Differentiation

public protocol Curve: Differentiable {
  var level: Float {
    @differentiable(reverse) get
    @differentiable(reverse) set
  }
  @differentiable(reverse, wrt: (self, t))
  @differentiable(reverse, wrt: self)
  subscript(t: Float) -> Float { get }
}

public struct Line: Curve {
  public var weights: [Float]
  public var slope: Float
  public var level: Float {
    @differentiable(reverse) get { slope }
    @differentiable(reverse) set { slope = newValue * slope }
  }
  @differentiable(reverse, wrt: (self, t))
  @differentiable(reverse, wrt: self)
  public subscript(t: Float) -> Float {
    var sum = slope
    for index in 0..<withoutDerivative(at: weights.count) where index != 1 {
      sum += weights[index] * t
    }
    return sum
  }
}

struct Pair<Left: Differentiable>: Differentiable {
  var left: Left
  @differentiable(reverse)
  func pick<Right: Differentiable>(_ right: Right, _ flag: Bool) -> Right {
    if flag { return right }
    return right
  }
}

@differentiable(reverse)
public func counted(_ x: Float, _ other: some Differentiable, calls: inout Int) -> Float { x * x }

func report<C: Curve>(_ curve: C) {
  print(gradient(at: curve, 3) { $0[$1] }, gradient(at: curve) { $0[2] })
  print(
    gradient(at: curve) {
      var copy = $0
      copy.level = 4
      return copy.level
    })
}

report(Line(weights: [1, 2, 3], slope: 2))
print(gradient(at: Float(2)) { Pair(left: 1.0).pick($0, true) })

// It has the label that pullbacks use.
enum Link { case after(predecessor: Int) }
print(Link.after(predecessor: 1))
