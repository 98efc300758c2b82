// Integers of any type, up to 64 bits wide.

public protocol BinaryInteger: CustomStringConvertible, Hashable, Numeric, Strideable
where Magnitude: BinaryInteger, Magnitude.Magnitude == Magnitude {
  init<T: BinaryFloatingPoint>(_ source: T)
  // SIL cannot tell these three apart, so a table with only one would answer for the others.
  init<T: BinaryInteger>(_ source: T)
  init<T: BinaryInteger>(truncatingIfNeeded source: T)
  init<T: BinaryInteger>(clamping source: T)

  static var isSigned: Bool { get }
  var bitWidth: Int { get }
  var _lowWord: UInt { get }

  static func / (a: Self, b: Self) -> Self
  static func /= (a: inout Self, b: Self)
  static func % (a: Self, b: Self) -> Self
  static func %= (a: inout Self, b: Self)
  func isMultiple(of other: Self) -> Bool
  func signum() -> Self
}

public protocol FixedWidthInteger: BinaryInteger, LosslessStringConvertible
where Magnitude: FixedWidthInteger & UnsignedInteger, Stride: FixedWidthInteger & SignedInteger {
  init(_truncatingBits bits: UInt)
  static var bitWidth: Int { get }
  static var max: Self { get }
  static var min: Self { get }
  func addingReportingOverflow(_ other: Self) -> (partialValue: Self, overflow: Bool)
  func subtractingReportingOverflow(_ other: Self) -> (partialValue: Self, overflow: Bool)
  func multipliedReportingOverflow(by other: Self) -> (partialValue: Self, overflow: Bool)
}

public protocol SignedInteger: BinaryInteger, SignedNumeric {}
public protocol UnsignedInteger: BinaryInteger {}

extension BinaryInteger {
  var isNegative: Bool { Self.isSigned && self < 0 }

  /// With the sign, this is the whole number.
  var word: UInt {
    if bitWidth > 64 { refuse("cannot convert an integer of more than 64 bits") }
    return _lowWord
  }

  init<T: BinaryInteger>(checking source: T) {
    guard let value = Self(exactly: source) else {
      if !source.isNegative { trap("Not enough bits to represent the passed value") }
      if !Self.isSigned { trap("Negative value is not representable") }
      trap("Not enough bits to represent a signed value")
    }
    self = value
  }

  var sign: Self { self > 0 ? 1 : isNegative ? 0 - 1 : 0 }
  public func signum() -> Self { sign }

  public func isMultiple(of other: Self) -> Bool {
    other == 0 ? self == 0 : magnitude % other.magnitude == 0
  }

  public func distance(to other: Self) -> Int {
    let distance = Int(_truncatingBits: other.word &- word)
    _require((distance < 0) == (other < self), "Distance is not representable in Int")
    return distance
  }

  public func advanced(by n: Int) -> Self {
    if bitWidth < 64 { return Self(checking: Int(checking: self) + n) }
    return n < 0 && !Self.isSigned ? self - Self(checking: -n) : self + Self(checking: n)
  }

  public var description: String { unknownText() }
}

extension FixedWidthInteger {
  public var bitWidth: Int { Self.bitWidth }

  init?<T: BinaryInteger>(fitting source: T) {
    self.init(_truncatingBits: source.word)
    guard word == source.word && isNegative == source.isNegative else { return nil }
  }

  public init<T: BinaryInteger>(truncatingIfNeeded source: T) {
    self.init(_truncatingBits: source.word)
  }

  public init<T: BinaryInteger>(clamping source: T) {
    self = if let value = Self(exactly: source) { value } else { source.isNegative ? .min : .max }
  }

  public init<T: BinaryFloatingPoint>(_ source: T) {
    // Natively the two types' names are in the message.
    let message: StaticString =
      "value cannot be converted because it is outside the representable range"
    self.init(wholePartOf: Float80(standard: source), (message, message, message))
  }

  /// The widest float holds every bound exactly, and the number beyond it.
  @inline(never) init(
    wholePartOf x: Float80,
    _ ifIt: (isNotFinite: StaticString, isLow: StaticString, isHigh: StaticString)
  ) {
    if !x.isFinite { trap(ifIt.isNotFinite) }
    if x <= Float80(Self.min) - 1 { trap(ifIt.isLow) }
    if x >= Float80(Self.max) + 1 { trap(ifIt.isHigh) }
    self.init(
      _truncatingBits: UInt(
        x < 0 ? Builtin.fptosi_FPIEEE80_Int64(x._value) : Builtin.fptoui_FPIEEE80_Int64(x._value)))
  }
}

extension FixedWidthInteger {
  public static func &+ (a: Self, b: Self) -> Self { a.addingReportingOverflow(b).partialValue }
  public static func &- (a: Self, b: Self) -> Self {
    a.subtractingReportingOverflow(b).partialValue
  }
}

extension SignedInteger {
  public static var isSigned: Bool { true }
}
extension SignedInteger where Self: FixedWidthInteger {
  public init?<T: BinaryInteger>(exactly source: T) { self.init(fitting: source) }
  public init<T: BinaryInteger>(_ source: T) { self.init(checking: source) }

  public static var max: Self { Self(_truncatingBits: UInt.lowBits(bitWidth - 1)) }
  public static var min: Self { -1 - max }

  /// The remainder of the least integer by -1 would overflow.
  public func isMultiple(of other: Self) -> Bool {
    other == 0 ? self == 0 : other == -1 || self % other == 0
  }
}

extension UnsignedInteger {
  public static var isSigned: Bool { false }
  public var magnitude: Self { self }
}
extension UnsignedInteger where Self: FixedWidthInteger {
  public init?<T: BinaryInteger>(exactly source: T) { self.init(fitting: source) }
  public init<T: BinaryInteger>(_ source: T) { self.init(checking: source) }

  public static var max: Self { Self(_truncatingBits: UInt.lowBits(bitWidth)) }
  public static var min: Self { 0 }
}

extension UInt {
  static func lowBits(_ count: Int) -> UInt {
    UInt(Builtin.lshr_Int64((-1 as Int)._value, (64 - count)._value))
  }
}
