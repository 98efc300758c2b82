@frozen
public struct Bool: _ExpressibleByBuiltinBooleanLiteral, ExpressibleByBooleanLiteral, Hashable {
  public var _value: Builtin.Int1

  @_transparent public init(_ value: Builtin.Int1) { _value = value }
  @_transparent public init(_builtinBooleanLiteral value: Builtin.Int1) { _value = value }
  @_transparent public init(booleanLiteral value: Bool) { self = value }

  @_transparent public static func == (a: Bool, b: Bool) -> Bool {
    Bool(Builtin.cmp_eq_Int1(a._value, b._value))
  }
  @_transparent public static prefix func ! (a: Bool) -> Bool { a == false }
  @_transparent public static func && (a: Bool, b: @autoclosure () throws -> Bool) rethrows -> Bool
  {
    a ? try b() : false
  }
  @_transparent public static func || (a: Bool, b: @autoclosure () throws -> Bool) rethrows -> Bool
  {
    a ? true : try b()
  }
}
