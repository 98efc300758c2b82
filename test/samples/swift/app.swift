import Foundation
import Observation
import Synchronization
import Distributed

precedencegroup PowerPrecedence { associativity: right
 higherThan: MultiplicationPrecedence }
infix operator ** : PowerPrecedence
prefix operator √
func ** (a: Double, b: Double) -> Double { pow(a, b) }
prefix func √ (a: Double) -> Double { a.squareRoot() }

protocol Shape<Unit>: AnyObject, Sendable { associatedtype Unit: Numeric = Int where Unit.Magnitude: Hashable
  func area() throws -> Unit; static func make() -> Self; subscript(i: Int) -> Unit { get } }
public protocol Greeter { func greet() -> String; associatedtype Word: Hashable = String; var n: Int { get set } }
extension Greeter { public func greet() -> String { "hi" } }
enum Failure: Error, Codable { case bad(code: Int, String), worse, `default` }
indirect enum Tree<T> { case leaf(T), node(Tree, Tree) }
enum Raw: Int, CaseIterable { case a = 1, b = -2 }
open class Base<T> { open var items: [T] = [] { didSet { print(oldValue) } }; weak var parent: Base?; unowned(unsafe) var other: AnyObject
  public required init(o: AnyObject) { other = o }; public convenience init?(n: Int) throws { if n > 0 { return nil }; self.init(o: NSObject()) }
  open func me() -> Self { self }; class func k() -> Int { 1 }; dynamic func dyn() -> Int { 1 }; open subscript<K: Hashable>(k: K) -> T? { nil } }
final class Sub: Base<Int> { override func me() -> Self { super.me(); return self }; override class func k() -> Int { 2 }
}
extension Base { @_dynamicReplacement(for: dyn()) func dyn2() -> Int { dyn() } }
@Observable final class Model { var count = 0; var name: String! = "x" }
@MainActor final class View { var cb: (@MainActor @Sendable (Int) async throws -> Void)?; func go() async { await withTaskGroup(of: Int.self) { g in g.addTask { 1 } }; async let x = fetch(); _ = try? await x } }
func fetch() async throws(Failure) -> Int { await withCheckedContinuation { $0.resume(returning: 1) } }
func unsafeFetch() async throws -> Int { try await withUnsafeThrowingContinuation { $0.resume(returning: 1) } }
func iso(_ f: @isolated(any) @escaping () async -> Void, a: isolated (any Actor)? = #isolation, s: sending NSObject) async -> sending NSObject { _ = f.isolation; await f(); return s }
nonisolated(nonsending) func caller(_ f: nonisolated(nonsending) () async -> Void) async { await f() }
func casts(_ x: Any, _ o: AnyObject, _ t: Any.Type, e: any Error, s: any Shape<Int>, q: any Collection<Int> & Sendable) -> Int {
  if let i = x as? Int { return i }; if o is Sub { return 1 }; if t is Int.Type { return 2 }; if case Failure.worse = e { return 3 }
  _ = type(of: x); _ = type(of: s); _ = o as! Base<Int>; _ = x as! (Int, b: String); _ = x as? (Int) -> Void; _ = t as? any Greeter.Type; _ = (any Greeter).self; _ = o as? any Shape
  return (try? s.area()) ?? q.count + q.first! }
func packs<each T: Equatable, each U>(_ a: repeat each T, b: repeat (each U)?) -> (repeat (each T, each T)) { for x in repeat each a { print(x) }; return (repeat (each a, each a)) }
struct Variadic<each T> { var v: (repeat each T); func f() -> Variadic<Int, repeat [each T]>? { nil } }
func usePacks() { _ = packs(1, "a", b: 1.0); _ = Variadic< >(v: ()) }
struct File: ~Copyable { var fd: Int32; deinit { print(fd) }; consuming func close() { discard self }; borrowing func b() {} }
enum Maybe<W: ~Copyable>: ~Copyable { case none, some(W) }
func nc(_ f: consuming File, m: borrowing Maybe<File>, i: consuming String) { switch m { case .some(let x): x.b(); case .none: break }; let g = consume f; g.close(); _ = copy i }
struct Vec<let N: Int, E> { var s: InlineArray<N, E>; var c: Int { N } }
func inl(a: [3 of Int], arr: [Int]) -> Int { let v = Vec<2, Int>(s: [1, 2]); let sp = arr.span; return v.c + a[0] + sp[0] }
struct P { var x = 1; var o: P2? ; subscript(i: Int, s: String) -> Int { get { i } set { } }; var t: (a: Int, b: Int) = (1, 2); static var z = 0; var y: Int { _read { yield x } _modify { yield &x } } }
struct P2 { var n: Int; var d: Int { @storageRestrictions(initializes: n) init { n = newValue } get { n } set { n = newValue } }; init(q: Int) { d = q } }
public struct Pub<T: Hashable> { public var c: T { fatalError() }; public subscript(k: T) -> Int { get { 1 } set {} } }
func kp<T: Hashable>(t: T) -> [AnyKeyPath] { [\P.x, \P.o?.n, \P.o!.d, \P.[1, "a"], \P.t.a, \Base<T>.items, \[T: Int].[t], \P.self, \Pub<T>.c, \P.Type.z, \String.count] + gkp(Int.self) }
func gkp<T>(_: T.Type) -> [AnyKeyPath] { [\(any Greeter).n] }
@propertyWrapper struct W<T> { var wrappedValue: T; var projectedValue: Int { 1 } }
struct UsesW { @W var a: Int; init() { a = 1 }; func f(@W x: Int) { @W var l = 2; l += x } }
@resultBuilder enum B { static func buildBlock<A, C>(_ a: A, _ c: C) -> (A, C) { (a, c) } }
@B func built<T>(_ t: T) -> some Any { 1; t }
func opq(_ x: some Sequence<Int>, c: @convention(c) (Int32) -> Int32 = { $0 + 1 }, b: @autoclosure () -> Bool = 1 < 2, r: Range<Int> = 0..<3, ch: String = "\(1 + { "}" }().count) \"", v: Int...) -> some Collection<Int> { _ = built(x); return Array(x) }
func esc(_ f: (Int) -> Int) -> Int { withoutActuallyEscaping(f) { $0(1) } }
func blk(_ f: @escaping () -> Void) -> @convention(block) () -> Void { f }
@_cdecl("c_entry") public func cEntry(_ p: UnsafeMutablePointer<timeval>?) -> Int { var t = timeval(); gettimeofday(&t, nil); return t.tv_sec }
func sw(_ i: Int, s: String, d: Double, r: Raw) -> Int { defer { print(#function, #file) }; switch i { case 1: return -1; case 2...4: fallthrough; case 9: return 3; default: break }; switch s { case "a\n\t\u{1F600}": return 1; default: return Int(d * -1e300) + r.rawValue } }
let table = [1, 2, 3]; let strs = ["a", "b"]; let fn: (Int) -> Int = { $0 }; var tup = (1, 2.0); let st: StaticString = "x"
let mutex = Mutex(0); let atom = Atomic<Int>(0)
func sync() { mutex.withLock { $0 += 1 }; atom.add(1, ordering: .relaxed); _ = try? /a+(b)"/.firstMatch(in: "ab") }
distributed actor Remote { typealias ActorSystem = LocalTestingDistributedActorSystem; distributed func hi(_ n: Int) -> String { "" } }
@globalActor actor G { static let shared = G() }
@G func onG() {}
@dynamicMemberLookup struct Dyn { subscript(dynamicMember m: String) -> Int { 1 }; func callAsFunction() {} }
func `raw identifier`(`a b`: Int) -> Int { struct Local { var v: Int }; class LC { func f() {} }; LC().f(); return Local(v: `a b`).v }
struct `My Type` { var `my field` = 1 }
@available(*, deprecated, message: "old { thing") @backDeployed(before: macOS 14) public func old() {}
@_specialize(exported: true, where T == Int) @_specialize(kind: partial, where T: _Trivial(64)) @_effects(readnone) public func spec<T>(_ t: T) -> T { t }
@freestanding(expression) macro stringify<T>(_ v: T) -> (T, String) = #externalMacro(module: "M", type: "S")
typealias Pair<T> = (T, T) where T: Equatable
extension Array: Greeter where Element: Greeter { public var n: Int { get { 1 } set {} } }
extension Tree: Equatable where T: Equatable {}
func unm(_ o: Sub) -> Int { let u = Unmanaged.passRetained(o); u.release(); unowned let z = o; weak var w = o; w = nil; return withUnsafeTemporaryAllocation(of: Int.self, capacity: 4) { $0.count } + z.items.count + (w?.items.count ?? 0) + unsafeBitCast(1.0, to: Int.self) }
func rt<E: Error>(_ f: () throws(E) -> Void) throws(E) { try f() }
@main struct Main { static func main() async throws { print(try JSONEncoder().encode(Failure.worse)); if #available(macOS 10, *) { try rt { throw Failure.worse } } } }
