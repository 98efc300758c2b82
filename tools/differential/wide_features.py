"""What witness-opt differentiates and swiftc does not. `rules` explains the holes."""

from .rules import Rule, rules

METER = """
final class Meter#Real {
  var total: #Real, readings: [#Real] = []
  init(_ total: #Real) { self.total = total }
  func add(_ x: #Real) { readings.append(total); total = total / 2 + x }
}"""

TREE = """
indirect enum Tree#Real {
  case leaf(#Real), fork(Tree#Real, #Real, Tree#Real)
  var value: #Real {
    switch self {
    case .leaf(let x): x
    case .fork(let a, let x, let b): a.value * sin(x) + b.value
    }
  }
}"""

WIDE_FEATURES: dict[str, list[Rule]] = {
    "element-writes": rules(
        "statement",
        """
        var #a: [#Real] = [#real, #real, #real, #literal]
        let #b = #a
        for #i in 0..<(9 + #count) { #a[#i & 3] += sin(#real<#a[(#i + 1) & 3], #b[1]>) }
        #a.swapAt(#count, 1)
        #var += #a[#count] * #b[0]
        """,
        """
        var #a = [[#Real]](repeating: [#real, #real], count: 4)
        #a[#count][1] *= #real
        if #bool { #a[#count].append(#real) } else { #a[2] = #a[#count] }
        #a[2][0] = #real<#a[1][1]>
        #var += #a[#count].last! + #a[2][0]
        """,
    ),
    "collection-methods": rules(
        "real",
        "[#real, #real, #literal].map { #a in sin(#real<#a>) }.reduce(#literal, +)",
        "zip([#real, #real], [#real, #real].reversed()).map(*).max()!",
        "(0..<(#count + 9)).reduce(#real) { (#a: #Real, #i: Int) -> #Real in cos(#real<#a, #i>) }",
        "[#real, #real, #real].sorted().dropFirst().first!",
    ),
    "vector-operators": rules(
        "statement",
        """
        var #a = SIMD3<#Real>(#real, #real, #real)
        #a[#count % 3] += #real
        #a = #a * #a.y - SIMD3<#Real>(repeating: #real)
        #var += (#a * #a).sum() / 8
        """,
    ),
    "captures": rules(
        "statement",
        """
        var #a: #Real = #real
        let #f: [(#Real) -> #Real] = [{ #b in #real<#b> }, { #b in #a *= sin(#b); return #a }]
        for #i in 0..<3 { let #c = #f[(#i + #count) & 1](#real<#a>); #a += cos(#c) }
        #var += #a
        """,
    ),
    "objects": rules(
        "statement",
        """
        let #a = Meter#Real(#real), #b = #bool ? #a : Meter#Real(#literal)
        for #i in 0...#count { #b.add(#real<#a.total, #i>) }
        #var += #a.total + #b.readings.last!
        """,
        needs=(METER,),
    )
    + rules(
        "statement",
        """
        var #a = Tree#Real.leaf(#real)
        for _ in 0..<#count { #a = .fork(#a, #real, #bool ? #a : .leaf(#real)) }
        #var += #a.value
        """,
        needs=(TREE,),
    ),
}
