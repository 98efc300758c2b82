// The tangents of arrays. An empty one is the zero of every length.

import Swift

@_transparent func requireEqualCounts(_ a: Int, _ b: Int) {
  _require(a == b, "Count mismatch")
}

extension Array: Differentiable where Element: Differentiable {
  @frozen public struct DifferentiableView {
    var _base: [Element]
  }

  public typealias TangentVector = [Element.TangentVector].DifferentiableView

  public mutating func move(by offset: TangentVector) {
    if offset._base.isEmpty { return }
    requireEqualCounts(count, offset._base.count)
    for index in 0..<count { self[index].move(by: offset._base[index]) }
  }
}

extension Array.DifferentiableView: Differentiable {
  public typealias TangentVector = [Element.TangentVector].DifferentiableView

  public init(_ base: [Element]) { _base = base }

  public var base: [Element] {
    get { _base }
    _modify { yield &_base }
  }

  public mutating func move(by offset: TangentVector) { _base.move(by: offset) }
}

extension Array.DifferentiableView: ExpressibleByArrayLiteral {
  public init(arrayLiteral elements: Element...) { _base = elements }
}

extension Array.DifferentiableView: Equatable where Element: Equatable {
  public static func == (a: Self, b: Self) -> Bool { a._base == b._base }
}

extension Array.DifferentiableView: AdditiveArithmetic where Element: AdditiveArithmetic {
  public static var zero: Self { Self(Array()) }

  public static func + (a: Self, b: Self) -> Self { a._base.isEmpty ? b : a.combined(with: b, +) }
  public static func - (a: Self, b: Self) -> Self {
    a._base.isEmpty ? Self(b._base.map { .zero - $0 }) : a.combined(with: b, -)
  }

  @_transparent func combined(with other: Self, _ combine: (Element, Element) -> Element) -> Self {
    if other._base.isEmpty { return self }
    requireEqualCounts(_base.count, other._base.count)
    var result = _base
    for index in 0..<result.count { result[index] = combine(result[index], other._base[index]) }
    return Self(result)
  }

  public subscript(index: Int) -> Element { index < _base.count ? _base[index] : .zero }
}
