// Equality and order.

public protocol Equatable {
  static func == (a: Self, b: Self) -> Bool
}
extension Equatable {
  @_transparent public static func != (a: Self, b: Self) -> Bool { !(a == b) }
}
public func ~= <T: Equatable>(pattern: T, value: T) -> Bool { pattern == value }

/// Nothing is hashed, but generic signatures and conformances name this protocol.
public protocol Hashable: Equatable {}

public protocol Comparable: Equatable {
  static func < (a: Self, b: Self) -> Bool
  static func <= (a: Self, b: Self) -> Bool
  static func >= (a: Self, b: Self) -> Bool
  static func > (a: Self, b: Self) -> Bool
}
extension Comparable {
  public static func <= (a: Self, b: Self) -> Bool { !(b < a) }
  public static func >= (a: Self, b: Self) -> Bool { !(a < b) }
  public static func > (a: Self, b: Self) -> Bool { b < a }
}

public func min<T: Comparable>(_ x: T, _ y: T) -> T { y < x ? y : x }
public func max<T: Comparable>(_ x: T, _ y: T) -> T { y >= x ? y : x }

public func min<T: Comparable>(_ x: T, _ y: T, _ z: T, _ rest: T...) -> T {
  rest.reduce(min(min(x, y), z), min)
}
public func max<T: Comparable>(_ x: T, _ y: T, _ z: T, _ rest: T...) -> T {
  rest.reduce(max(max(x, y), z), max)
}

public protocol RawRepresentable {
  associatedtype RawValue
  var rawValue: RawValue { get }
}
public func == <T: RawRepresentable>(a: T, b: T) -> Bool where T.RawValue: Equatable {
  a.rawValue == b.rawValue
}
