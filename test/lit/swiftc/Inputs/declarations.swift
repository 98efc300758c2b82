// Declarations that swiftc prints in a form that it does not read, or reads as something else.
// program

@propertyWrapper
struct Clamped {
  var value: Int
  init(wrappedValue: Int) { value = min(wrappedValue, 10) }
  var wrappedValue: Int {
    get { value }
    set { value = min(newValue, 10) }
  }
  var projectedValue: Bool { value == 10 }
}

public struct Settings {
  @Clamped var depth = 15
  lazy var twice = depth * 2
}

enum Letter: Character {
  case first = "a"
  static let usual = Letter.first
}

public struct Row: ExpressibleByArrayLiteral, Sequence {
  var cells: [Int]
  public init(arrayLiteral cells: Int...) { self.cells = cells }
  public func makeIterator() -> some IteratorProtocol<Int> { cells.makeIterator() }
  public subscript(index: Int) -> Int { cells[index] }
  public subscript(name: String) -> Int { name.count }
  var size: some BinaryInteger { cells.count }
}

protocol Sized: ExpressibleByNilLiteral {
  associatedtype Size: BinaryInteger
  var size: Size { get }
}

extension Row: Sized {
  public init(nilLiteral: ()) { cells = [] }
}

extension Array where Element == Int {
  func summary() -> some Equatable { count }
  var sign: some Equatable { isEmpty }
}

extension Array where Element == String {
  func summary() -> some Equatable { joined() }
}

struct List<Element> {
  private final class Node {
    let element: Element
    init(_ element: Element) { self.element = element }
    deinit { print("freed", element) }
  }
  private var node: Node?
  mutating func put(_ element: Element) { node = Node(element) }
}

private class DemoSecret {
  deinit { print("secret") }
}

open class Base {
  func hidden() -> Int { 1 }
}

func describe<each Item>(_ items: repeat each Item) -> [String] {
  var texts: [String] = []
  repeat texts.append(String(describing: each items))
  return texts
}

let double = { (x: Int) in 2 * x }

func main() {
  var settings = Settings()
  let row: Row = [3, 1, 2]
  print(settings.twice, settings.$depth, Letter.usual.rawValue, row.sorted(), row["ab"], row.size)
  print([1].summary(), [1].sign, ["a", "b"].summary())
  var list = List<Int>()
  list.put(1)
  list.put(2)
  _ = DemoSecret()
  let scalers: [(Int) -> Int] = row.map { factor in { $0 * factor } }
  print(Base().hidden(), describe(1, "a"), scalers.map { $0(double(1)) })
}
main()
