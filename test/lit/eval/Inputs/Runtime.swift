// Types that are known only at run time, key paths, and the ends of values.

import Foundation

final class Journal {
  var digits = 0
  func note(_ digit: Int) { digits = digits * 10 + digit }
}
final class Noted {
  let journal: Journal, digit: Int
  init(_ journal: Journal, _ digit: Int) { (self.journal, self.digit) = (journal, digit) }
  deinit { journal.note(digit) }
}

//===--- Classes ---===//

protocol Ranked { static var rank: Int { get } }
extension Ranked { var ownRank: Int { Self.rank } }
class Parent: Ranked, Error, @unchecked Sendable {
  class var rank: Int { 1 }
  func twin() -> Parent { Parent() }
  func isKin(_ other: Parent) -> Bool { other is Self }
  func accepts(_ other: Any) -> Bool { other as? Self != nil }
  var listType: Any.Type { [Self].self }
}
class Child: Parent, @unchecked Sendable {
  override class var rank: Int { 2 }
  override func twin() -> Child { Child() }
}
class Grandchild: Child, @unchecked Sendable {
  override class var rank: Int { 3 }
  override func twin() -> Grandchild { Grandchild() }
}
@inline(never) func child(_ n: Int) -> Child { n == 0 ? Child() : Grandchild() }

// same: narrowerOverride(0|1)
public func narrowerOverride(_ n: Int) -> Int { type(of: child(n).twin()).rank }

// same with a toolchain: dynamicSelf(0|1)
public func dynamicSelf(_ n: Int) -> (Bool, Bool, Bool) {
  (child(n).isKin(Child()), child(n).accepts(Child()), child(n).listType == [Child].self)
}

// same: storedType(1)
public func storedType(_ n: Int) -> (Int, Int) {
  let erased: any Ranked = child(n) as Parent
  return (erased.ownRank, type(of: erased).rank)
}

class Refusing {
  let own: Noted
  init?(_ journal: Journal, _ n: Int) {
    if n > 0 { return nil }
    own = Noted(journal, 1)
  }
}
final class Eager: Refusing {
  let first: Noted, second: Noted
  override init?(_ journal: Journal, _ n: Int) {
    first = Noted(journal, 2)
    second = Noted(journal, 3)
    super.init(journal, n)
  }
}
let sharedJournal = Journal()
// same: partlyInitialized(1)
public func partlyInitialized(_ n: Int) -> Int {
  _ = Eager(sharedJournal, n)
  return sharedJournal.digits
}

struct Runner { mutating func run(_ body: () -> Void) { body() } }
final class Track { var runner = Runner(), laps = 0 }
// same: emptyNeighbor(2)
public func emptyNeighbor(_ n: Int) -> Int {
  let track = Track()
  track.runner.run { track.laps += n }
  return track.laps
}

actor Scale {
  let factor = 1.5
  nonisolated func apply(_ x: Double) -> Double { x * factor }
}
// same: outsideIsolation(3)
public func outsideIsolation(_ x: Double) -> Double { Scale().apply(x) }

//===--- Casts ---===//

@inline(never) func cast<From, To>(_ value: From, _: To.Type) -> To? { value as? To }
@inline(never) func erase<T>(_ value: T) -> Any { value }
@inline(never) func typeOf<T>(_ value: T) -> Any.Type { type(of: value) }

// same: metatypeCasts(0)
public func metatypeCasts(_ n: Int) -> (Bool, Bool, Bool, Bool) {
  (
    cast(Child.self, (any Ranked.Type).self) != nil, cast(Child.self, (any Ranked).Type.self) != nil,
    cast(Child.self, AnyClass.self) != nil, cast(AnyObject.self, AnyClass.self) != nil
  )
}

// same: nilDepth(0)
public func nilDepth(_ n: Int) -> (Bool, Bool) {
  (cast(Int?.none, Int??.self)! == nil, cast(Int??.some(nil), Int?.self) == nil)
}

// same with a toolchain: innermostTypes(0|1)
public func innermostTypes(_ n: Int) -> (Bool, Bool, Bool) {
  let ranked: any Ranked = child(n), error: any Error = child(n)
  return (
    type(of: erase(ranked)) == Grandchild.self, type(of: error) == Grandchild.self,
    typeOf(type(of: child(n))) == Grandchild.Type.self
  )
}

//===--- Existentials and opaque types ---===//

protocol Stage { func apply(_ x: Double) -> Double }
struct Shift: Stage { func apply(_ x: Double) -> Double { x + 1 } }
struct Halve: Stage { func apply(_ x: Double) -> Double { x / 2 } }
struct Flip: Stage { func apply(_ x: Double) -> Double { 3 - x } }
@inline(never) func next(_ state: inout Int) -> any Stage {
  state = (state * 1103 + 12347) % 1_000_003
  if state % 3 == 0 { return Shift() }
  return state % 3 == 1 ? Halve() : Flip()
}

// The types come in thousands of orders, which must share their code.
// same: manyOrders(20000)
public func manyOrders(_ n: Int) -> Double {
  var s = 1, x = 0.0
  for _ in 0..<n {
    x = next(&s).apply(next(&s).apply(next(&s).apply(next(&s).apply(next(&s).apply(x)))))
    x = next(&s).apply(next(&s).apply(next(&s).apply(next(&s).apply(next(&s).apply(x)))))
    x = next(&s).apply(next(&s).apply(next(&s).apply(next(&s).apply(next(&s).apply(x)))))
  }
  return x
}

func chain(_ first: some Stage, _ second: some Stage) -> Double { second.apply(first.apply(5)) }
// same: openedTogether(0|1|2)
public func openedTogether(_ seed: Int) -> Double {
  var s = seed
  let first = next(&s), second = next(&s)
  return chain(first, second) + 100 * chain(second, first)
}

protocol Source {
  associatedtype Values: Sequence where Values.Element == Double
  var values: Values { get }
}
struct Twice<T: BinaryFloatingPoint>: Source {
  var value: T
  var values: some Sequence<Double> { [Double(value), Double(value)] }
}
func total(_ source: some Source) -> Double { source.values.reduce(0, +) }
public func hidden(_ x: Double) -> some BinaryFloatingPoint { Float(x) }

// same: opaqueResults(0.1)
public func opaqueResults(_ x: Double) -> Double { total(Twice(value: hidden(x))) }

//===--- Key paths ---===//

protocol Counting: AnyObject { var count: Int { get set } }
final class Counter: Counting { var count = 0 }
struct Handle {
  let counter = Counter()
  var count: Int {
    get { counter.count }
    nonmutating set { counter.count = newValue }
  }
}
struct Holder {
  let stored = Handle()
  var rows = [[1.0, 2], [3, 4]]
  var handle: Handle { stored }
  var erased: any Counting {
    get { stored.counter }
    set { stored.count = -1 }
  }
}
@inline(never) func add(_ n: Int, _ holder: Holder, _ path: ReferenceWritableKeyPath<Holder, Int>) {
  holder[keyPath: path] += n
}

// same with a toolchain: writesThroughReferences(2)
public func writesThroughReferences(_ n: Int) -> Int {
  let holder = Holder()
  add(n, holder, \.handle.count)
  add(n, holder, \.erased.count)
  return holder.stored.count
}

// same with a toolchain: appended(0|1|2)
public func appended(_ n: Int) -> (Double, Double) {
  var holder = Holder()
  let path = (\Holder.rows[n]).appending(path: \[Double][1 - n])
  holder[keyPath: path] *= 10
  return (holder[keyPath: path], holder.rows[1][0])
}

// same with a toolchain: erasedPaths(0|1)
public func erasedPaths(_ n: Int) -> (Double?, Int?) {
  let path: PartialKeyPath<Holder> = n == 0 ? \Holder.rows[1][1] : \Holder.handle.count
  return (Holder()[keyPath: path] as? Double, Holder()[keyPath: path as AnyKeyPath] as? Int)
}

//===--- Structs with a deinit ---===//

struct Token: ~Copyable {
  let journal: Journal, digit: Int
  deinit { journal.note(digit) }
}
struct Wallet: ~Copyable { var first: Token, second: Token? }
final class Safe {
  var token: Token
  init(_ token: consuming Token) { self.token = token }
}

// same with a toolchain: tokens(0|1)
public func tokens(_ n: Int) -> Int {
  let journal = Journal()
  var wallet = Wallet(first: Token(journal: journal, digit: 1), second: nil)
  if n > 0 { wallet.second = Token(journal: journal, digit: 2) }
  wallet.first = Token(journal: journal, digit: 3)
  _ = consume wallet
  _ = Safe(Token(journal: journal, digit: 4))
  return journal.digits
}

// same with a toolchain: filledInPlace(2)
public func filledInPlace(_ x: Double) -> [Double] { Array(capacity: 2) { $0.append(x) } }

//===--- The library ---===//

@inline(never) func mix<T: BinaryFloatingPoint>(_ x: T) -> T {
  max(x * x, 0.5) + 1 / abs(x).squareRoot() - T(3) * .pi + (-x).rounded() + .ulpOfOne
}
// same: genericCGFloat(0.3|-2.5)
public func genericCGFloat(_ x: Double) -> Double { Double(mix(CGFloat(x))) }

// same with a toolchain: point(3)
public func point(_ x: Double) -> Double {
  let point = CGPoint(x: CGFloat(x), y: 4)
  return Double(hypot(point.x, point.y))
}

enum Failure: Error { case only }
extension Journal: Identifiable {}
// same with a toolchain: libraryWitnesses(1|2)
public func libraryWitnesses(_ n: Int) -> (Bool, Bool, Bool) {
  let result = Result<Int, Failure>.success(n), journal = Journal()
  debugPrint(terminator: "")
  return (result == .success(2), result == .failure(.only), journal.id == ObjectIdentifier(journal))
}

// same with a toolchain: erasedCollection(1)
public func erasedCollection(_ n: Int) -> Int { AnyCollection(1...4).dropFirst(n).count }

// same or refused: rawBytes(true)
public func rawBytes(_ flag: Bool) -> Int {
  enum Either { case left(Bool), right(Bool) }
  return withUnsafeBytes(of: Either.right(flag)) { $0.count }
}
