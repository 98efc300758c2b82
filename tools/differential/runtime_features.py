"""The features that need true memory or the toolchain's library. `rules` explains the holes.

No result may depend on the order of a dictionary or a set, which is random in native code, nor on
how early an object dies, which the optimizer decides.
"""

from .rules import Rule, rules


def factors(*bodies: str, needs: tuple[str, ...] = ()) -> list[Rule]:
    """Each is the body of a function of the reals #a and #b and of #i, which is from 0 to 3.

    Its result is a factor with no derivative, so it may use what Swift does not differentiate.
    """
    header = "func #f(_ #a: #Real, _ #b: #Real, _ #i: Int) -> #Real"
    call = "#var += #real * withoutDerivative(at: #f(#real, #real, #count))"
    return [Rule("statement", call, (*needs, f"{header} {{{body}\n}}")) for body in bodies]


# It tells the order of the elements, too.
DIGEST = """
func digest<S: Sequence>(_ values: S) -> S.Element where S.Element: BinaryFloatingPoint {
  values.reduce(0) { $0 / 2 + $1 }
}"""

SHAPES = """
protocol Shape#Real {
  var area: #Real { get }
  mutating func grow(_ t: #Real)
  static var corners: Int { get }
}
struct Square#Real: Shape#Real {
  var side: #Real
  var area: #Real { side * side }
  mutating func grow(_ t: #Real) { side += t }
  static var corners: Int { 4 }
}
struct Strip#Real: Shape#Real {
  var widths: [#Real], box = SIMD4<#Real>(1, 2, 3, 4)
  var area: #Real { widths.reduce(box.sum(), +) }
  mutating func grow(_ t: #Real) { widths.append(t) }
  static var corners: Int { 6 }
}
final class Disc#Real: Shape#Real {
  var area: #Real
  init(_ area: #Real) { self.area = area }
  func grow(_ t: #Real) { area *= t }
  static var corners: Int { 0 }
}
func shapes(_ a: #Real, _ b: #Real) -> [any Shape#Real] {
  [Square#Real(side: a), Strip#Real(widths: [a, b]), Disc#Real(b), Square#Real(side: b)]
}"""

BODY = """
struct Point#Real: Differentiable {
  var x: #Real, y: #Real
  var sum: #Real { get { x + y } set { x = newValue - y } }
}
struct Body#Real {
  var place: Point#Real, masses: [#Real], anchor: Point#Real?
}"""

GRID = """
struct Grid#Real {
  var cells: [#Real], writes = 0
  subscript(row: Int, column: Int) -> #Real {
    _read { yield cells[2 * row + column] }
    _modify {
      defer { writes += 1 }
      yield &cells[2 * row + column]
    }
  }
}"""

TRACKED = """
final class Journal { var entries: [Int] = [] }
class Tracked {
  let journal: Journal, number: Int
  var next: Tracked?
  weak var previous: Tracked?
  init(_ journal: Journal, _ number: Int) { self.journal = journal; self.number = number }
  deinit { journal.entries.append(number) }
}
final class Loud: Tracked {
  deinit { journal.entries.append(-number) }
}"""

SHARED = """
struct Shared#Real {
  final class Storage { var value: #Real = 0 }
  var storage = Storage(), copies = 0
  mutating func add(_ t: #Real) {
    if !isKnownUniquelyReferenced(&storage) {
      let old = storage.value
      storage = Storage()
      storage.value = old
      copies += 1
    }
    storage.value += t
  }
}"""

RUNTIME_FEATURES: dict[str, list[Rule]] = {
    "masks": factors(
        """
  let v = SIMD4<#Real>(#a, #b, #real<#a, #b>, 1), mask = v .> #real<#a, #b>
  let kept = v.replacing(with: -v, where: mask .| (v .== 1))
  return any(mask) && !all(mask) ? kept.sum() : kept[#i]""",
        """
  let v = SIMD3<#Real>(#a, #b, #real<#a, #b>), w = v[SIMD3<Int>(#i, 0, 1)]
  let low = pointwiseMin(v + w, v - w).rounded(.down)
  return low.max() + (v * v).squareRoot().addingProduct(v, w).sum()""",
        """
  let lanes = SIMD8<Int32>(repeating: Int32(#i)) &* SIMD8<Int32>(1, -2, 3, -4, 5, -6, 7, -8)
  let mixed = (lanes &<< 3) ^ lanes
  return (SIMD4<#Real>(mixed.evenHalf) * #a).sum() + #Real(mixed.wrappedSum())""",
    ),
    "slices": factors(
        """
  var all = [#a, #b, #real<#a, #b>, 2, 3]
  let before = all[#i...]
  all[1...].reverse()
  all[..<#i] = [#b]
  return digest(all.dropLast()) - digest(before) + #Real(before.startIndex)""",
        """
  var rest = [#a, 1, #b, -1, #real<#a, #b>].dropFirst(#i)
  rest.append(rest.removeFirst())
  return digest(rest.split { $0 < 0 }.joined()) + digest(rest.lazy.filter { $0 > #a }.prefix(2))""",
        needs=(DIGEST,),
    ),
    "sorting": factors(
        """
  return digest([#a, #b, #real<#a, #b>, #real<#a, #b>].sorted())""",
        """
  var all = (0..<30 * #i).map { sin(#a * #Real($0) + #b) }
  all.sort { abs($0) > abs($1) }
  return digest(all)""",
        """
  var all = [#a, #b, #real<#a, #b>, 0, 1]
  let middle = all.partition { $0 > #b }
  all[middle...].sort(by: >)
  return digest(all) + #Real(middle)""",
        needs=(DIGEST,),
    ),
    "dictionaries": factors(
        """
  var table = [0: #a, 2: #b]
  let before = table
  for key in 0..<9 * #i { table[key % 13, default: 1] *= #real<#a, #b> }
  table[#i] = nil
  return digest(table.keys.sorted().map { table[$0]! }) + (before[#i] ?? 5)""",
        """
  let groups = Dictionary(grouping: [#a, #b, #real<#a, #b>]) { $0 < 0 ? "low" : "high" }
  let sums = groups.mapValues { digest($0) }.merging(["low": #b], uniquingKeysWith: -)
  return sums["low"]! + (sums["high"] ?? #a)""",
        """
  var seen = Set((0..<7 * #i).map { $0 * $0 % 11 })
  let other: Set = [#int<#i>, 3, 4]
  seen.remove(#i)
  let common = seen.intersection(other).count, odd = seen.symmetricDifference(other)
  return digest(odd.sorted().map { #Real($0) }) + #a * #Real(common)""",
        needs=(DIGEST,),
    ),
    "existentials": factors(
        """
  var all = shapes(#a, #b)
  let before = all
  all[#i].grow(#real<#a, #b>)
  return all[#i].area - before[#i].area / 2 + #Real(type(of: all[#i]).corners)""",
        """
  switch shapes(#a, #b)[#i] {
  case let square as Square#Real: return square.side
  case is Disc#Real: return #real<#a, #b>
  case let other: return other.area
  }""",
        """
  let all: [Any] = [#a, #i, Optional(#b) as Any, shapes(#a, #b)[#int<#i> & 3]]
  if let shape = all[#i] as? any Shape#Real { return shape.area }
  return all[#i] as? #Real ?? #Real(all[#i] as! Int)""",
        needs=(SHAPES,),
    ),
    "key-paths": factors(
        r"""
  var body = Body#Real(place: .init(x: #a, y: #b), masses: [1, #b], anchor: .init(x: 2, y: #a))
  let paths: [WritableKeyPath<Body#Real, #Real>] = [
    \.place.y, \.place.sum, \.masses[#i & 1], \.anchor!.x,
  ]
  body[keyPath: paths[#i]] *= #real<#a, #b>
  return digest(paths.map { body[keyPath: $0] })""",
        r"""
  let points = [Point#Real(x: #a, y: #b), Point#Real(x: #real<#a, #b>, y: 1)]
  let body = Body#Real(place: points[0], masses: [], anchor: #i > 1 ? points[1] : nil)
  return digest(points.map(\.sum)) + (body[keyPath: \.anchor?.sum] ?? #b)""",
        needs=(DIGEST, BODY),
    ),
    "accessors": factors(
        """
  var grid = Grid#Real(cells: [#a, #b, 2, 3])
  let before = grid
  for step in 0...#i { grid[step & 1, #i / 2] *= before[1, step & 1] + #real<#a, #b> }
  return digest(grid.cells) + #Real(grid.writes)""",
        """
  var grids = [Grid#Real(cells: [#a, #b, 2, 3]), nil]
  grids[#i & 1]?[0, 1] += #real<#a, #b>
  grids[0]![1, 0].negate()
  return digest(grids[0]!.cells)""",
        needs=(DIGEST, GRID),
    ),
    "any-derivative": [
        *factors(
            """
  let terms = [AnyDerivative(#a), .zero, AnyDerivative(#real<#a, #b>), .zero]
  let total = terms[#i] + AnyDerivative(#b) - terms[3 - #i]
  return total == terms[#i] ? 1 : total.base as! #Real""",
            """
  let back = pullback(at: #a) { (t: #Real) in AnyDerivative(t * t) + AnyDerivative(t) }
  return back(AnyDerivative(#b))""",
        ),
    ],
    "float80": [
        *factors(
            """
  let wide = Float80(#a) / 3 + Float80(#b) * 0.1
  return #Real((wide - Float80(#Real(wide))) * 1e16 + sin(wide).rounded(.up))""",
            """
  return #Real(gradient(at: Float80(#a)) { $0 * $0 / 7 + cos($0) })""",
        ),
    ],
    "constant-arrays": [
        *rules(
            "real",
            "(#t[#count] * #real)",
            needs=("let #t: [#Real] = [0.5, -1.25, 3, 0.1]",),
        ),
        *factors(
            """
  let rows: [[#Real]] = [[1, 0.1], [], [-2, 3, 0.25], [4]]
  var row = rows[#i]
  row.append(#a)
  return digest(row) + digest(rows[#i]) * #b""",
            """
  let terms: [(power: Int, weight: #Real)] = [(0, 1.5), (2, -0.5), (3, 0.125)]
  return digest(terms.dropFirst(#i).map { $0.weight * #a + #Real($0.power) })""",
            needs=(DIGEST,),
        ),
    ],
    "lifetimes": [
        *factors(
            """
  let journal = Journal()
  var head: Tracked? = nil
  for number in 0...#i {
    let node = #a < #Real(number) ? Loud(journal, number) : Tracked(journal, number)
    node.next = head
    head?.previous = node
    head = node
  }
  let last = withExtendedLifetime(head) { head?.next?.previous?.number ?? 7 }
  head = nil
  return digest(journal.entries.map { #Real($0) }) + #Real(last)""",
            """
  let journal = Journal(), keeper = Tracked(journal, 1)
  func attach() {
    let node = Loud(journal, 2)
    keeper.previous = node
    if #a < #b { keeper.next = node }
  }
  attach()
  unowned let same = keeper
  return withExtendedLifetime(keeper) { same.previous == nil ? #a : #b }""",
            needs=(DIGEST, TRACKED),
        ),
        *factors(
            """
  var all = [Shared#Real()]
  for step in 0...#i {
    all[0].add(#real<#a, #b>)
    if #a < #Real(step) { all.append(all[0]) }
  }
  return digest(all.map { $0.storage.value + #Real($0.copies) })""",
            needs=(DIGEST, SHARED),
        ),
    ],
}
