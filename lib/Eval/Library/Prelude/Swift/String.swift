// Literals keep their text, for the messages of traps. No other text is made, but code that logs
// still runs.

public protocol CustomStringConvertible {
  var description: String { get }
}
public protocol LosslessStringConvertible: CustomStringConvertible {}
public protocol TextOutputStreamable {}

@frozen public struct StaticString: _ExpressibleByBuiltinStringLiteral, ExpressibleByStringLiteral {
  public var _startPtrOrData: Builtin.Word
  public var _utf8CodeUnitCount: Builtin.Word
  public var _flags: Builtin.Int8

  @_transparent public init(
    _builtinStringLiteral start: Builtin.RawPointer, utf8CodeUnitCount: Builtin.Word,
    isASCII: Builtin.Int1
  ) {
    _startPtrOrData = Builtin.ptrtoint_Word(start)
    _utf8CodeUnitCount = utf8CodeUnitCount
    _flags = (Bool(isASCII) ? 2 : 0 as UInt8)._value
  }
  @_transparent public init(stringLiteral value: StaticString) { self = value }
}

@frozen public struct _StringObject {
  var _countAndFlagsBits: UInt64
  var _object: Builtin.BridgeObject

  init(rawUncheckedValue bits: (UInt64, UInt64)) {
    _countAndFlagsBits = bits.0
    _object = Builtin.valueToBridgeObject(bits.1._value)
  }
}

@frozen public struct _StringGuts {
  var _object: _StringObject

  init(_ object: _StringObject) { _object = object }
}

@frozen public struct String: _ExpressibleByBuiltinStringLiteral, ExpressibleByStringInterpolation {
  var _guts: _StringGuts

  init(_ guts: _StringGuts) { _guts = guts }

  /// The real library's form of a long literal: an immortal object whose tail is the text.
  public init(
    _builtinStringLiteral start: Builtin.RawPointer, utf8CodeUnitCount: Builtin.Word,
    isASCII: Builtin.Int1
  ) {
    let (isImmortal, headerSize): (UInt64, UInt64) = (0x8000_0000_0000_0000, 32)
    let flags: UInt64 = Bool(isASCII) ? 0xD000_0000_0000_0000 : 0x1000_0000_0000_0000
    let address = UInt64(Int(word: Builtin.ptrtoint_Word(start))._value) - headerSize
    let count = UInt64(Int(word: utf8CodeUnitCount)._value)
    let object = UInt64(Builtin.or_Int64(address._value, isImmortal._value))
    self.init(_StringGuts(_StringObject(rawUncheckedValue: (flags + count, object))))
  }
  public init(stringLiteral value: String) { self = value }
  public init(stringInterpolation: DefaultStringInterpolation) { self = unknownText() }

  public mutating func append(_ other: String) { self = unknownText() }
  public static func + (a: String, b: String) -> String { unknownText() }
  public static func += (a: inout String, b: String) { a = unknownText() }
}

@frozen public struct DefaultStringInterpolation: StringInterpolationProtocol {
  var _storage: String

  public init(literalCapacity: Int, interpolationCount: Int) { _storage = unknownText() }
  public mutating func appendLiteral(_ literal: String) {}

  public mutating func appendInterpolation<T>(_ value: T) { discard(value) }
  public mutating func appendInterpolation<T: CustomStringConvertible>(_ value: T) {
    discard(value)
  }
  public mutating func appendInterpolation<T: TextOutputStreamable>(_ value: T) { discard(value) }
  public mutating func appendInterpolation<T: CustomStringConvertible & TextOutputStreamable>(
    _ value: T
  ) { discard(value) }
}
