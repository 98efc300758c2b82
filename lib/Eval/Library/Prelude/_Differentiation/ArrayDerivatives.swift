// The derivatives of functions on arrays. As in the real library, some allow for an empty tangent
// and check other counts, and some do not.

import Swift

extension Array.DifferentiableView {
  @usableFromInline @derivative(of: base)
  func jvpBase() -> (value: [Element], differential: (TangentVector) -> TangentVector) {
    (_base, { $0 })
  }
  @usableFromInline @derivative(of: base)
  func vjpBase() -> (value: [Element], pullback: (TangentVector) -> TangentVector) {
    (_base, { $0 })
  }

  @usableFromInline @derivative(of: init(_:))
  static func jvpInit(
    _ base: [Element]
  ) -> (value: Self, differential: (TangentVector) -> TangentVector) { (Self(base), { $0 }) }
  @usableFromInline @derivative(of: init(_:))
  static func vjpInit(
    _ base: [Element]
  ) -> (value: Self, pullback: (TangentVector) -> TangentVector) { (Self(base), { $0 }) }

  /// The first `count` elements, or as many as there are, and the rest.
  func split(at count: Int) -> (Self, Self) {
    let middle = min(count, _base.count)
    return (Self((0..<middle).map { _base[$0] }), Self((middle..<_base.count).map { _base[$0] }))
  }
}

extension Array where Element: Differentiable {
  @usableFromInline @derivative(of: subscript)
  func jvpElement(
    index: Int
  ) -> (value: Element, differential: (TangentVector) -> Element.TangentVector) {
    (self[index], { $0[index] })
  }
  @usableFromInline @derivative(of: subscript)
  func vjpElement(
    index: Int
  ) -> (value: Element, pullback: (Element.TangentVector) -> TangentVector) {
    let count = count
    func pullback(_ seed: Element.TangentVector) -> TangentVector {
      var tangents = [Element.TangentVector](repeating: .zero, count: count)
      tangents[index] = seed
      return TangentVector(tangents)
    }
    return (self[index], pullback)
  }

  @usableFromInline @derivative(of: init(repeating:count:))
  static func jvpInit(
    repeating element: Element, count: Int
  ) -> (value: Self, differential: (Element.TangentVector) -> TangentVector) {
    (Self(repeating: element, count: count), { TangentVector(.init(repeating: $0, count: count)) })
  }
  @usableFromInline @derivative(of: init(repeating:count:))
  static func vjpInit(
    repeating element: Element, count: Int
  ) -> (value: Self, pullback: (TangentVector) -> Element.TangentVector) {
    (Self(repeating: element, count: count), { $0._base.reduce(.zero, +) })
  }

  @usableFromInline @derivative(of: append)
  mutating func jvpAppend(
    _ element: Element
  ) -> (value: Void, differential: (inout TangentVector, Element.TangentVector) -> Void) {
    (append(element), { $0._base.append($1) })
  }
  @usableFromInline @derivative(of: append)
  mutating func vjpAppend(
    _ element: Element
  ) -> (value: Void, pullback: (inout TangentVector) -> Element.TangentVector) {
    let position = count
    func pullback(_ seed: inout TangentVector) -> Element.TangentVector {
      let tangent = seed._base[position]
      _ = seed._base.removeLast()
      return tangent
    }
    return (append(element), pullback)
  }

  @usableFromInline @derivative(of: +)
  static func jvpJoin(
    _ a: Self, _ b: Self
  ) -> (value: Self, differential: (TangentVector, TangentVector) -> TangentVector) {
    let counts = (a.count, b.count)
    func differential(_ da: TangentVector, _ db: TangentVector) -> TangentVector {
      _require(
        da._base.count == counts.0 && db._base.count == counts.1,
        "Tangent vectors with invalid count")
      return TangentVector(da._base + db._base)
    }
    return (a + b, differential)
  }
  @usableFromInline @derivative(of: +)
  static func vjpJoin(
    _ a: Self, _ b: Self
  ) -> (value: Self, pullback: (TangentVector) -> (TangentVector, TangentVector)) {
    let counts = (a.count, b.count)
    func pullback(_ seed: TangentVector) -> (TangentVector, TangentVector) {
      _require(
        seed._base.isEmpty || seed._base.count == counts.0 + counts.1,
        "Tangent vector with invalid count")
      return seed.split(at: counts.0)
    }
    return (a + b, pullback)
  }

  @usableFromInline @derivative(of: +=)
  static func jvpExtend(
    _ a: inout Self, _ b: Self
  ) -> (value: Void, differential: (inout TangentVector, TangentVector) -> Void) {
    (a += b, { $0._base += $1._base })
  }
  @usableFromInline @derivative(of: +=)
  static func vjpExtend(
    _ a: inout Self, _ b: Self
  ) -> (value: Void, pullback: (inout TangentVector) -> TangentVector) {
    let count = a.count
    func pullback(_ seed: inout TangentVector) -> TangentVector {
      let (front, back) = seed.split(at: count)
      seed = front
      return back
    }
    return (a += b, pullback)
  }
}
