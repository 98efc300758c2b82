// Literals keep their text, for the messages of traps. No other text is made, but code that logs
// still runs.

public protocol CustomStringConvertible {
  var description: String { get }
}
public protocol LosslessStringConvertible: CustomStringConvertible {}
public protocol TextOutputStreamable {}
public protocol TextOutputStream {
  mutating func write(_ text: String)
}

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

  /// A small string has its count in the top byte of its object, and others in the low 48 bits.
  var isEmpty: Bool {
    let bits: UInt64 = Builtin.reinterpretCast(_object._object)
    let topByte = bits / 0x0100_0000_0000_0000
    let isSmall = topByte / 0x20 % 2 == 1
    return isSmall ? topByte % 0x10 == 0 : _object._countAndFlagsBits % 0x1_0000_0000_0000 == 0
  }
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

  public mutating func append(_ other: String) { self += other }
  public static func += (a: inout String, b: String) { a = a + b }
  public static func + (a: String, b: String) -> String {
    a._guts.isEmpty ? b : b._guts.isEmpty ? a : unknownText()
  }
}

@frozen public struct DefaultStringInterpolation: StringInterpolationProtocol, TextOutputStream {
  var _storage: String

  public init(literalCapacity: Int, interpolationCount: Int) { _storage = unknownText() }
  public mutating func appendLiteral(_ literal: String) {}
  public mutating func write(_ text: String) { _storage += text }

  public mutating func appendInterpolation<T>(_ value: T) { discard(value) }
  public mutating func appendInterpolation<T: CustomStringConvertible>(_ value: T) {
    discard(value)
  }
  public mutating func appendInterpolation<T: TextOutputStreamable>(_ value: T) { discard(value) }
  public mutating func appendInterpolation<T: CustomStringConvertible & TextOutputStreamable>(
    _ value: T
  ) { discard(value) }
}

@_silgen_name("$ss5print_9separator10terminatoryypd_S2StFfA0_")
public func defaultSeparator() -> String { unknownText() }
@_silgen_name("$ss5print_9separator10terminatoryypd_S2StFfA1_")
public func defaultTerminator() -> String { unknownText() }
