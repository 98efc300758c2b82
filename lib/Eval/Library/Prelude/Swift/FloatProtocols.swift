// Floats of any type.

@frozen public enum FloatingPointSign {
  case plus, minus
}
extension FloatingPointSign: RawRepresentable {
  public var rawValue: Int { if case .minus = self { 1 } else { 0 } }
}

public enum FloatingPointRoundingRule {
  case toNearestOrAwayFromZero, toNearestOrEven, up, down, towardZero, awayFromZero
}

public protocol FloatingPoint: Hashable, SignedNumeric, Strideable where Magnitude == Self {
  init(signOf: Self, magnitudeOf: Self)
  init(_ value: Int)
  init<Source: BinaryInteger>(_ value: Source)

  static var nan: Self { get }
  static var infinity: Self { get }
  static var pi: Self { get }
  static var ulpOfOne: Self { get }
  static var greatestFiniteMagnitude: Self { get }
  static var leastNormalMagnitude: Self { get }
  static var leastNonzeroMagnitude: Self { get }

  var sign: FloatingPointSign { get }
  var isFinite: Bool { get }
  var isInfinite: Bool { get }
  var isNaN: Bool { get }
  var isZero: Bool { get }

  func isEqual(to other: Self) -> Bool
  func isLess(than other: Self) -> Bool
  func isLessThanOrEqualTo(_ other: Self) -> Bool

  static func / (a: Self, b: Self) -> Self
  static func /= (a: inout Self, b: Self)
  static func minimum(_ x: Self, _ y: Self) -> Self
  static func maximum(_ x: Self, _ y: Self) -> Self
  func remainder(dividingBy other: Self) -> Self
  mutating func formRemainder(dividingBy other: Self)
  func truncatingRemainder(dividingBy other: Self) -> Self
  mutating func formTruncatingRemainder(dividingBy other: Self)
  func squareRoot() -> Self
  mutating func formSquareRoot()
  func addingProduct(_ a: Self, _ b: Self) -> Self
  mutating func addProduct(_ a: Self, _ b: Self)
  func rounded(_ rule: FloatingPointRoundingRule) -> Self
  mutating func round(_ rule: FloatingPointRoundingRule)
}

public protocol BinaryFloatingPoint: ExpressibleByFloatLiteral, FloatingPoint {
  associatedtype RawSignificand: UnsignedInteger

  init(_ value: Float)
  init(_ value: Double)
  init(_ value: Float80)
  init<Source: BinaryFloatingPoint>(_ value: Source)

  static var exponentBitCount: Int { get }
  static var significandBitCount: Int { get }
}

extension FloatingPoint {
  @_transparent public static func == (a: Self, b: Self) -> Bool { a.isEqual(to: b) }
  @_transparent public static func < (a: Self, b: Self) -> Bool { a.isLess(than: b) }
  @_transparent public static func > (a: Self, b: Self) -> Bool { b.isLess(than: a) }
  @_transparent public static func <= (a: Self, b: Self) -> Bool { a.isLessThanOrEqualTo(b) }
  @_transparent public static func >= (a: Self, b: Self) -> Bool { b.isLessThanOrEqualTo(a) }

  // A NaN loses to a number.
  public static func minimum(_ x: Self, _ y: Self) -> Self { x <= y || y.isNaN ? x : y }
  public static func maximum(_ x: Self, _ y: Self) -> Self { x > y || y.isNaN ? x : y }

  @_transparent func changed(by change: (inout Self) -> Void) -> Self {
    var result = self
    change(&result)
    return result
  }
  public func remainder(dividingBy other: Self) -> Self {
    changed { $0.formRemainder(dividingBy: other) }
  }
  public func truncatingRemainder(dividingBy other: Self) -> Self {
    changed { $0.formTruncatingRemainder(dividingBy: other) }
  }
  public func squareRoot() -> Self { changed { $0.formSquareRoot() } }
  public func addingProduct(_ a: Self, _ b: Self) -> Self { changed { $0.addProduct(a, b) } }
  public func rounded(_ rule: FloatingPointRoundingRule) -> Self { changed { $0.round(rule) } }
  public func rounded() -> Self { rounded(.toNearestOrAwayFromZero) }
}

extension BinaryFloatingPoint {
  public init<Source: BinaryFloatingPoint>(_ value: Source) { self.init(standard: value) }
}

extension BinaryFloatingPoint where RawSignificand: FixedWidthInteger {
  public init<Source: BinaryInteger>(_ value: Source) { self.init(Float80(value)) }

  public init?<Source: BinaryInteger>(exactly source: Source) {
    let (value, isExact) = Self.convert(integer: source)
    guard isExact else { return nil }
    self = value
  }
}
