// Dispatch, lifetimes and casts: each gives Swift's value, or where it says so is refused.

import _Differentiation

// Closures

func delay<T>(_ xs: [T]) -> [() -> T] {
  var out: [() -> T] = []
  for x in xs { out.append { x } }
  return out
}
// same: delayed([1, 10, 100])
public func delayed(_ xs: [Double]) -> [Double] { delay(xs).map { $0() } }

// Members that differ only by their labels

public protocol Scaling {
  static func scale(_ x: Self) -> Self
  static func scale(twice x: Self) -> Self
  static func scale(_ x: Self, by factor: Self) -> Self
}
extension Double: Scaling {
  public static func scale(_ x: Double) -> Double { 3 * x }
  public static func scale(twice x: Double) -> Double { 9 * x }
  public static func scale(_ x: Double, by factor: Double) -> Double { factor * x }
}
func twice<T: Scaling>(_ x: T) -> T { T.scale(twice: x) }
func squared<T: Scaling>(_ x: T) -> T { T.scale(x, by: x) }
// same or refused at -Onone: requirementByLabel(2)
public func requirementByLabel(_ x: Double) -> Double { twice(x) }
// same: requirementByType(5)
public func requirementByType(_ x: Double) -> Double { squared(x) }

public class Shifter {
  public func shift(up x: Double) -> Double { x + 1 }
  public func shift(down x: Double) -> Double { x - 1 }
}
// same or refused at -Onone: methodByLabel(2)
public func methodByLabel(_ x: Double) -> Double { Shifter().shift(down: x) }

// Classes

class Base<T: BinaryFloatingPoint> {
  class var factor: Double { 1 }
  func ownFactor() -> Double { Self.factor }
  func precision() -> Double { T.ulpOfOne < 1e-10 ? 64 : 32 }
}
class Derived<U: BinaryFloatingPoint>: Base<Double> {
  override class var factor: Double { 2 }
  override func precision() -> Double { U.ulpOfOne < 1e-10 ? 64 : 32 }
}
// same: overridden(true|false)
public func overridden(_ isDerived: Bool) -> (Double, Double) {
  let object: Base<Double> = isDerived ? Derived<Float>() : Base()
  return (object.ownFactor(), object.precision())
}

dynamic public func replaceable() -> Double { 1 }
@_dynamicReplacement(for: replaceable()) public func replacement() -> Double { 2 }
// same or refused: replaced(1)
public func replaced(_ x: Double) -> Double { x * replaceable() }

// Lifetimes

public class Plain {
  var values: [Double] = []
  var next: Plain?
  deinit {}
}
public final class PlainChild: Plain {
  var scale = { 2.0 }
  var sibling: PlainChild?
}
// same: plainObjects(3)
public func plainObjects(_ x: Double) -> Double {
  let child = PlainChild()
  child.next = Plain()
  child.next!.values.append(x)
  return child.scale() * child.next!.values[0]
}

nonisolated(unsafe) var deaths = 0.0
class Mortal { deinit { deaths += 1 } }
final class MortalChild: Mortal {}
struct Token: ~Copyable {
  var value: Double
  deinit { deaths += value }
}
@inline(never) func touch(_ object: Mortal) {}
// same: deinitializers(0|1|2)
public func deinitializers(_ which: Int) -> Double {
  if which == 0 { touch(Mortal()) }
  if which == 1 { touch(MortalChild()) }
  if which == 2 { _ = Token(value: 5).value }
  return deaths
}

// same: uniqueness(1)
public func uniqueness(_ x: Double) -> Bool {
  var object = Plain()
  return isKnownUniquelyReferenced(&object)
}

final class Watcher {
  weak var maybe: Plain?
  unowned var surely: Plain
  @inline(never) init(_ object: Plain) { (maybe, surely) = (object, object) }
}
final class Link {
  weak var previous: Link?
  var value = 2.0
  deinit { previous = nil }
}
// same: unreadWeakReference(3)
public func unreadWeakReference(_ x: Double) -> Double { Link().value * x }
// same: deadReferences(true|false)
public func deadReferences(_ isWeak: Bool) -> Int {
  let watcher = Watcher(Plain())
  return isWeak ? watcher.maybe?.values.count ?? -1 : watcher.surely.values.count
}

nonisolated(unsafe) var shared = 1.0
@inline(never) func addShared(to x: inout Double) { x += shared }
// same: exclusivity(true|false)
public func exclusivity(_ overlaps: Bool) -> Double {
  let object = Plain()
  object.values = [2]
  if overlaps { addShared(to: &shared) } else { addShared(to: &object.values[0]) }
  return object.values[0]
}

// Float80

#if arch(x86_64) && !os(Windows)
  typealias Widest = Float80
#else
  typealias Widest = Double
#endif
// same: extended(2.5)
public func extended(_ x: Double) -> Double { Double(Widest(x) * 1e300 * 1e300 / 1e300 / 1e300) }

// Casts

struct Pair { var a, b: Double }
struct Bits { var a, b: UInt64 }
// same: reinterpreted(1)
public func reinterpreted(_ x: Double) -> UInt64 {
  unsafeBitCast(Pair(a: x, b: -x), to: Bits.self).b
}
// same: castThroughOptional(2)
public func castThroughOptional(_ x: Double) -> Double {
  let any: Any = Optional(Pair(a: x, b: x)) as Any
  return (any as? Pair)?.a ?? -1
}

// Types that are named like the library's

public struct Range { var upperBound, lowerBound: Double }
public struct Int24 { var low, high: Double }
public struct Zip2Sequence { var _sequence2, _sequence1: Double }
// same: homonyms(1; 5)
public func homonyms(_ a: Double, _ b: Double) -> (Range, Int24, Zip2Sequence) {
  var sum = 0.0
  for _ in 0..<3 { sum += a }
  return (.init(upperBound: b, lowerBound: sum), .init(low: a, high: b), .init(_sequence2: a, _sequence1: b))
}
// same: homonymousFields(1; 5)
public func homonymousFields(_ a: Int, _ b: Int) -> (Int, Double) {
  ((a..<b).lowerBound, Range(upperBound: 7, lowerBound: 6).lowerBound)
}

// Conformances that the program gives to the library's scalars

extension Bool: @retroactive Comparable {
  public static func < (a: Bool, b: Bool) -> Bool { !a && b }
}
// same: orderedBools(true|false; true|false)
public func orderedBools(_ a: Bool, _ b: Bool) -> (Bool, Bool, Bool) { (max(a, b), min(a, b), a >= b) }

extension Int: @retroactive Differentiable {
  public typealias TangentVector = Int
  public mutating func move(by offset: Int) { self += 2 * offset }
}
// same: movedIntegers(3; 4)
public func movedIntegers(_ a: Int, _ b: Int) -> Int {
  var all = [a]
  all.move(by: .init([b]))
  return all[0]
}

// Arrays that share a buffer

// same: equalsItsCopy(1)
// same: equalsItsCopy(nan)
public func equalsItsCopy(_ x: Double) -> (Bool, Bool) {
  let array = [2, x], copy = array
  return (array == copy, array == [3, x])
}

// Text

struct Silent { var x: Double, rest: [Int?] }
// same: logged(1|-1)
public func logged(_ x: Double) -> Double {
  precondition(x > 0, "not positive")
  if x > 0 { _ = "at \(x): \(Silent(x: x, rest: []))" }
  print("", terminator: "")
  return x
}

var descriptions = 0.0
struct Talkative: CustomStringConvertible {
  var description: String { descriptions += 1; return "" }
}
// same or refused: printed(1)
public func printed(_ x: Double) -> Double { print(Talkative(), terminator: ""); return descriptions }
// same or refused: interpolated(1)
public func interpolated(_ x: Double) -> Double { _ = "\([Talkative()])"; return descriptions }
