// What integers and floats share.

public protocol AdditiveArithmetic: Equatable {
  static var zero: Self { get }
  static func + (a: Self, b: Self) -> Self
  static func += (a: inout Self, b: Self)
  static func - (a: Self, b: Self) -> Self
  static func -= (a: inout Self, b: Self)
}
extension AdditiveArithmetic {
  public static func += (a: inout Self, b: Self) { a = a + b }
  public static func -= (a: inout Self, b: Self) { a = a - b }
  public static prefix func + (a: Self) -> Self { a }
}
extension AdditiveArithmetic where Self: ExpressibleByIntegerLiteral {
  public static var zero: Self { 0 }
}

public protocol Numeric: AdditiveArithmetic, ExpressibleByIntegerLiteral {
  associatedtype Magnitude: Comparable, Numeric
  init?<T: BinaryInteger>(exactly source: T)
  var magnitude: Magnitude { get }
  static func * (a: Self, b: Self) -> Self
  static func *= (a: inout Self, b: Self)
}

public protocol SignedNumeric: Numeric {
  static prefix func - (a: Self) -> Self
  mutating func negate()
}
extension SignedNumeric {
  public static prefix func - (a: Self) -> Self {
    var result = a
    result.negate()
    return result
  }
  public mutating func negate() { self = 0 - self }
}

public func abs<T: Comparable & SignedNumeric>(_ x: T) -> T {
  // Only its magnitude clears the sign of a float's zero.
  if Bool(Builtin.is_same_metatype(T.self, T.Magnitude.self)) {
    return Builtin.reinterpretCast(x.magnitude)
  }
  return x < 0 ? -x : x
}
