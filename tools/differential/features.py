"""What generated functions are made of. `rules` explains the holes.

To add a feature, add an entry to FEATURES. Keep to what swiftc differentiates: a function that it
rejects is only counted.
"""

from .rules import Rule, rules
from .runtime_features import RUNTIME_FEATURES

PAIR = """
public struct Pair#Real: Differentiable {
  public var a: #Real, b: #Real
  public init(_ a: #Real, _ b: #Real) { self.a = a; self.b = b }
  var product: #Real { a * b }
  func mixed(_ t: #Real) -> #Real { a * t + b }
  mutating func shear(_ t: #Real) { a += t * b }
}"""

NESTED = """
struct Nested#Real: Differentiable {
  var pair: Pair#Real, weight: #Real
  @noDerivative var steps: Int
}"""

CHOICE = "enum Choice#Real { case neither, one(#Real), both(#Real, #Real) }"

LAYER = """
protocol Layer#Real: Differentiable {
  @differentiable(reverse) func forward(_ x: #Real) -> #Real
  @differentiable(reverse) func backward(_ x: #Real) -> #Real
  var size: Int { get }
}
extension Layer#Real {
  @differentiable(reverse) func twice(_ x: #Real) -> #Real { backward(forward(x)) }
}
struct Affine#Real: Layer#Real {
  var scale: #Real
  @differentiable(reverse) func forward(_ x: #Real) -> #Real { scale * x + 1 }
  @differentiable(reverse) func backward(_ x: #Real) -> #Real { scale - x * x }
  var size: Int { 2 }
}
struct Wave#Real: Layer#Real {
  var phase: #Real
  @differentiable(reverse) func backward(_ x: #Real) -> #Real { sin(x + phase) }
  @differentiable(reverse) func forward(_ x: #Real) -> #Real { x * phase }
  var size: Int { 3 }
}
@differentiable(reverse)
func iterate<L: Layer#Real>(_ layer: L, _ x: #Real) -> #Real {
  var result = x
  for _ in 0..<withoutDerivative(at: layer.size) { result = layer.backward(result) }
  return layer.forward(result)
}"""

# SIL gives both requirements the same name and type.
LABELS = """
protocol Labels#Real {
  func shift(up n: Int) -> #Real
  func shift(down n: Int) -> #Real
}
struct Ladder#Real: Labels#Real {
  func shift(down n: Int) -> #Real { #Real(1 - n) }
  func shift(up n: Int) -> #Real { #Real(1 + n) }
}
func climb<L: Labels#Real>(_ ladder: L, _ n: Int) -> #Real {
  ladder.shift(up: n) + ladder.shift(down: n) / 4
}"""

PICK = """
func pick<T: Differentiable>(_ first: Bool, _ a: T, _ b: T) -> T {
  if first { return a }
  return b
}"""

REPEATED = """
func repeated<T: Differentiable>(_ n: Int, _ x: T, _ f: @differentiable(reverse) (T) -> T) -> T {
  var result = x
  for _ in 0..<n { result = f(result) }
  return result
}"""

# Generic code holds its values in memory, so this derivative's closure captures addresses.
TIMES = """
func times<T: Differentiable & FloatingPoint>(_ a: T, _ b: T) -> T where T.TangentVector == T {
  a * b
}
@derivative(of: times)
func timesVJP<T: Differentiable & FloatingPoint>(_ a: T, _ b: T)
  -> (value: T, pullback: (T) -> (T, T)) where T.TangentVector == T {
  (a * b, { ($0 * b, $0 * a) })
}
func power<T: Differentiable & FloatingPoint>(_ x: T, _ n: Int) -> T where T.TangentVector == T {
  var result = x
  for _ in 0..<n { result = times(result, x) }
  return result
}"""

BOX = """
struct Box<T: Differentiable>: Differentiable {
  var first: T, second: T
  func swapped() -> Box { Box(first: second, second: first) }
}"""

CELL = """
final class Cell#Real: Differentiable {
  var weight: #Real
  @differentiable(reverse) init(_ weight: #Real) { self.weight = weight }
  @differentiable(reverse) func scaled(_ x: #Real) -> #Real { weight * x }
}"""

# `tame` keeps special values apart, without letting one spoil the rest of the function.
SPECIAL = """
func special#Real(_ n: Int) -> #Real {
  switch n & 7 {
  case 0: return .nan
  case 1: return .infinity
  case 2: return -.infinity
  case 3: return -0.0
  case 4: return 0
  case 5: return .greatestFiniteMagnitude
  case 6: return .leastNonzeroMagnitude
  default: return -2.5
  }
}
func tame(_ x: #Real) -> #Real {
  if x.isNaN { return 7 }
  if x.isInfinite { return x < 0 ? -5 : 5 }
  if x == 0 { return x.sign == .minus ? -3 : 3 }
  return atan(x)
}"""

COUNTER = """
class Counter {
  var count = 0
  func next() -> Int { count += 1; return count }
}
final class Doubler: Counter {
  override func next() -> Int { 2 * super.next() }
}"""

# Every function may use these. They have no #block, and so end the nesting of statements.
ALWAYS: list[Rule] = [
    *rules("statement", "#var += #real", "#var -= #real", "#var *= #real", "#var = #real + y"),
    *rules(
        "real",
        "(#real + #real)",
        "(#real - #real)",
        "(#real * #real)",
        "(#real / 4)",
        "(-(#real))",
    ),
    *rules("int", "(#int + #int)", "(#int - 1)"),
    *rules("bool", "(#real < #real)", "(#real >= #literal)", "(#int > 1)"),
]

FEATURES: dict[str, list[Rule]] = {
    "branches": [
        *rules(
            "statement",
            "if #bool {\n  #block\n}",
            "if #bool {\n  #block\n} else {\n  #block\n}",
            "if #bool && #bool { return #real }",
            "if #bool || !#bool {\n  #block\n}",
            "guard #bool else { return #real + u }",
            "switch #int {\ncase 0:\n  #block\ncase 1...2:\n  #block\ndefault:\n  #block\n}",
        ),
        *rules("real", "(#bool ? #real : #real)"),
    ],
    "loops": rules(
        "statement",
        "for #i in 0..<#count {\n  #block<#i>\n}",
        "for #i in 1...3 where #bool<#i> {\n  #block<#i>\n}",
        "for #i in 0..<3 {\n  if #bool<#i> { continue }\n  #block\n  if #bool { break }\n}",
        "for #i in stride(from: #count, to: 6, by: 2) {\n  #var += #real * #Real(#i)\n}",
        "for #i in (0..<#count).reversed() {\n  #var = #real + #Real(#i)\n}",
        "for #a in stride(from: #Real(0), through: 1, by: 0.4) {\n  #block<#a>\n}",
        "var #i = 0\nwhile #i < 3 && #bool {\n  #block<#i>\n  #i += 1\n}",
        "var #i = #count\nrepeat {\n  #block\n  #i -= 1\n} while #i > 0",
    ),
    "maths": [
        *rules("real", *(f"{name}(#real)" for name in "sin cos tan atan tanh asinh erf".split())),
        *rules("real", *(f"{name}(sin(#real))" for name in "exp exp2 expm1 sinh cosh".split())),
        *rules("real", *(f"{name}(cos(#real) + 2.5)" for name in "log log2 log10 acosh".split())),
        *rules("real", *(f"{name}(sin(#real) / 2)" for name in "asin acos atanh log1p".split())),
        *rules(
            "real",
            "erfc(#real)",
            "sqrt(cos(#real) + 2)",
            "pow(cos(#real) + 2, sin(#real))",
            "fma(#real, #real, #real)",
            "(#real).addingProduct(#real, #real)",
            "(#real / (sin(#real) + 2))",
            "#Real(Float(#real))",
            "#Real(Double(#real))",
        ),
    ],
    # Kinks, poles and the ends of domains.
    "edges": [
        *rules("real", *(f"{name}(#real)" for name in "floor ceil round trunc sqrt log".split())),
        *rules("real", *(f"{name}(#real, #real)" for name in "pow fmod remainder".split())),
        *rules(
            "real",
            "(#real / #real)",
            "(#real).squareRoot()",
            "#Real.maximum(#real, #real)",
            "#Real.minimum(#real, #real)",
        ),
        *rules("statement", "#var /= #real"),
    ],
    # What has no derivative still has to compute the right number.
    "library": [
        *rules(
            "real",
            *(
                f"withoutDerivative(at: {text})"
                for text in [
                    "abs(#real)",
                    "min(#real, #real)",
                    "max(#real, #real, #real)",
                    "(#real).rounded()",
                    "(#real).rounded(.toNearestOrEven)",
                    "(#real).rounded(.awayFromZero)",
                    "(#real).truncatingRemainder(dividingBy: #literal)",
                    "#Real(signOf: #real, magnitudeOf: #real)",
                    "atan2(#real, #real)",
                    "hypot(#real, #real)",
                    "[#closed, #closed, #closed].max()!",
                    "[#closed, #closed].map { #a in #closed<#a> }.reduce(0, +)",
                ]
            ),
            "(#Real.pi * #real)",
        ),
        *rules("bool", "(#real).isFinite", "((#real).sign == .minus)", "(-1...1).contains(#real)"),
    ],
    "special-values": rules(
        "real",
        *(
            f"(#real * tame({text.replace('@', 'special#Real(#int)')}))"
            for text in [
                *(f"{name}(@, @)" for name in "min max pow fmod atan2 #Real.minimum".split()),
                *(f"{name}(@)" for name in "abs sqrt log round".split()),
                *(f"[@, @, @].{name}()!" for name in "min max".split()),
                "@.rounded(.up)",
                "@.truncatingRemainder(dividingBy: @)",
                "#Real(signOf: @, magnitudeOf: @)",
                "#Real(Float(@))",
                "-@",
                "@ * @ - @",
                "@ >= @ ? 1 : 2",
                "@ != @ ? 1 : 2",
            ]
        ),
        needs=(SPECIAL,),
    ),
    "integers": [
        *rules("real", "(#Real(#int) * #real)"),
        *rules(
            "int",
            "(#int * #int)",
            "(#int / 2)",
            "(#int % 3)",
            "(#int << 2)",
            "(#int >> #count)",
            "(#int ^ #int)",
            "abs(#int)",
            "min(#int, #int)",
            "(#int).signum()",
            "Int(Int8(truncatingIfNeeded: #int &* 77))",
            "Int(UInt8(truncatingIfNeeded: #int) &+ 200)",
            "withoutDerivative(at: Int(atan(#real) * 4))",
        ),
        *rules("bool", "(#int).isMultiple(of: #int)", "(#int != #int)"),
    ],
    "traps": [
        *rules(
            "statement",
            "precondition(#bool || #bool)",
            "assert(#bool || #bool)",
            "if #bool && #bool { fatalError() }",
            "for _ in 1..<#count {\n  #block\n}",
            "#var += #Real(#int)",
            "#var += #Real([Int](repeating: 2, count: #int - 1).count)",
            "var #a = [Int](repeating: 2, count: #count)\n#var += #Real(#a.removeLast())",
            "for _ in stride(from: 0, to: 3, by: #int) {\n  #var += #real\n}",
            "for _ in 2...#count {\n  #var += #real\n}",
        ),
        *rules(
            "int",
            "(7 / #int)",
            "(7 % #int)",
            "Int(Int8(#int * 40))",
            "Int(UInt(#int))",
            "((#int + (Int.max - 3)) & 7)",
            "[2, 0, 1, 3][#int]",
            "(abs(Int.min &+ #count) & 7)",
            "((Int.min &+ #count) / (#int - 2) & 7)",
            "Int(SIMD2<Float>(1, 2)[#int])",
            "withoutDerivative(at: Int(log(#real + 2)))",
        ),
    ],
    "structs": [
        *rules(
            "real",
            "Pair#Real(#real, #real).product",
            "Pair#Real(#real, #real).mixed(#real)",
            needs=(PAIR,),
        ),
        *rules(
            "statement",
            "var #p = Pair#Real(#real, #real)\n#p.a *= #real\n#block<#p.a, #p.b>",
            """
            var #p = Pair#Real(#real, #real)
            for _ in 0..<#count { #p.shear(#real<#p.a, #p.b>) }
            #var += #p.product""",
            """
            var #p = Nested#Real(pair: Pair#Real(#real, #real), weight: #real, steps: #count)
            let #q = #p
            if #p.steps > 1 { #p.pair.b = #real<#p.weight> }
            #var += #p.pair.mixed(#q.pair.b) * #p.weight""",
            needs=(PAIR, NESTED),
        ),
        *rules("statement", "var #t = (#real, #real)\n#t.1 += #real<#t.0>\n#block<#t.0, #t.1>"),
    ],
    "enums": rules(
        "statement",
        """
        let #e: Choice#Real = #bool ? .one(#closed) : #bool ? .both(#closed, #closed) : .neither
        switch #e {
        case .neither:
          #block
        case let .one(#a):
          #block<#a>
        case let .both(#a, #b):
          #var += #a * #real + #b
        }""",
        needs=(CHOICE,),
    ),
    "inout": [
        *rules(
            "statement",
            "let #c = #real\n#f(&#var, #c)",
            "for _ in 0..<#count {\n  let #c = #real\n  #f(&#var, #c)\n}",
            needs=("func #f(_ #a: inout #Real, _ #b: #Real) { #a = #a * #b + #real<#a, #b> }",),
        ),
        *rules(
            "statement",
            "#f(&u, &w)",
            "#f(&v, &u)",
            needs=(
                """
                func #f(_ #a: inout #Real, _ #b: inout #Real) {
                  if #bool<#a, #b> { #a += #real<#a, #b> }
                  #b *= #real<#a, #b>
                }""",
            ),
        ),
    ],
    "calls": [
        *rules(
            "real",
            "#f(#real, #real)",
            needs=("@inline(never) func #f(_ #a: #Real, _ #b: #Real) -> #Real { #real<#a, #b> }",),
        ),
        *rules(
            "real",
            "#f(#real, #count)",
            needs=(
                """
                func #f(_ #a: #Real, _ #i: Int) -> #Real {
                  if #i == 0 { return #a }
                  return #f(#real<#a, #i>, #i - 1) + #a
                }""",
            ),
        ),
        *rules(
            "real",
            "#f(#real)",
            needs=(
                """
                func #f(_ #a: #Real) -> #Real { #a * #a * #a }
                @derivative(of: #f)
                func #g(_ #a: #Real) -> (value: #Real, pullback: (#Real) -> #Real) {
                  (#f(#a), { 3 * #a * #a * $0 })
                }""",
            ),
        ),
    ],
    "closures": [
        *rules(
            "statement",
            """
            let #c = #Real(#int)
            let #f: @differentiable(reverse) (#Real) -> #Real = { #a in #closed<#a, #c> * #a }
            #var = #f(#real) + #f(#real)""",
            "func #f(_ #a: #Real, _ #b: #Real) -> #Real { #closed<#a, #b> }\n#var += #f(u, #real)",
            """
            var #j = #int
            let #f = { () -> Int in #j += 1; return #j }
            for _ in 0..<#count { #var += #real * #Real(#f()) }""",
        ),
        *rules(
            "statement",
            "#var = repeated(#count, #real) { (#a: #Real) in #closed<#a> }",
            needs=(REPEATED,),
        ),
        *rules(
            "statement",
            "let #g = #f(#Real(#int))\n#var += #g(#real)",
            needs=(
                """
                func #f(_ #c: #Real) -> @differentiable(reverse) (#Real) -> #Real {
                  { #a in #a * #c + #real<#a, #c> }
                }""",
            ),
        ),
    ],
    "generics": [
        *rules("real", "pick(withoutDerivative(at: #bool), #real, #real)", needs=(PICK,)),
        *rules("real", "times(#real, #real)", "power(#real, #count)", needs=(TIMES,)),
        *rules(
            "statement",
            "let #p = Box(first: #real, second: #real).swapped()\n#block<#p.first, #p.second>",
            needs=(BOX,),
        ),
        *rules(
            "statement",
            "#var += pick(n > 2, Pair#Real(u, #real), Pair#Real(#real, v)).product",
            needs=(PICK, PAIR),
        ),
    ],
    "protocols": [
        *rules(
            "real",
            "iterate(Affine#Real(scale: #real), #real)",
            "iterate(Wave#Real(phase: #real), #real)",
            "Affine#Real(scale: #real).twice(#real)",
            "Wave#Real(phase: #real).twice(#real)",
            needs=(LAYER,),
        ),
        Rule("statement", "#var += #real * climb(Ladder#Real(), #int)", (LABELS,)),
        *rules(
            "statement",
            "let #l = Wave#Real(phase: #real)\n#var = iterate(#l, #l.twice(#real))",
            "var #l = Affine#Real(scale: #real)\n#l.scale *= #real\n#block<#l.forward(y)>",
            "for _ in 0..<#count {\n  #var = Wave#Real(phase: #real).twice(#real)\n}",
            needs=(LAYER,),
        ),
    ],
    "classes": [
        *rules(
            "statement",
            "let #c = Cell#Real(#real)\n#var += #c.scaled(#real)",
            "let #c = Cell#Real(#real)\n#block<#c.weight>",
            needs=(CELL,),
        ),
        *rules(
            "statement",
            """
            let #c = n > 2 ? Doubler() : Counter(), #d = #c
            for _ in 0..<#count { #var += #real * #Real(#c.next()) }
            #var *= #Real(#d.next())""",
            needs=(COUNTER,),
        ),
    ],
    "errors": rules(
        "statement",
        "#var += #real * ((try? #f(#int)) ?? #literal)",
        needs=(
            "struct Failure: Error {}",
            """
            func #f(_ #i: Int) throws -> #Real {
              if #bool<#i> { throw Failure() }
              return #Real(#i) + #real<#i>
            }""",
        ),
    ),
    "optionals": rules(
        "statement",
        "var #o: #Real? = nil\nif #bool { #o = #real }\nif let #a = #o {\n  #block<#a>\n}",
        "var #o: #Real? = #real\nif #bool { #o = nil }\n#var += #o ?? #literal",
        "let #o: #Real? = #real\n#var *= #o!",
        """
        var #o: #Real? = nil
        for _ in 0..<#count {
          if let #a = #o { #o = #real<#a> } else { #o = #real }
        }
        switch #o {
        case let #a?: #var += #a
        case nil: #var *= #real
        }""",
    ),
    "arrays": rules(
        "statement",
        "let #a = [#real, #real, #real, #real]\n#block<#a[1], #a[n & 3]>",
        "let #a = [#Real](repeating: #real, count: #count + 1)\n#var += #a[0] * #real",
        """
        var #a: [#Real] = [#real]
        for #i in 0..<#count { #a.append(#real<#a[#i], #i>) }
        for #j in withoutDerivative(at: #a.indices) { #var += #a[#j] * #real }""",
        "var #a = [#real] + [#real, #real]\n#a += [#real]\n#var += #a[#count] * #a[1]",
        "let #a = [#real, #real].differentiableMap { #b in #closed<#b> }\n#var += #a[0] * #a[1]",
        """
        let #a = [#real, #real, #real]
        #var += #a.differentiableReduce(#real) { #b, #c in #b * #c + #closed<#b, #c> }""",
        "let #a = [[#real, #real], [#real, #real]]\n#var += #a[#int & 1][1] * #a[1][#int & 1]",
        """
        var #a: [#Real] = [1, 2, 3, 4]
        let #b = #a
        #a[#count] *= #closed
        for (#c, #d) in zip(#a, #b) { #var += #c * #real - #d }""",
    ),
    # Swift 6.3 does not differentiate the sum or the difference of two vectors.
    "simd": rules(
        "statement",
        """
            var #s = SIMD4<#Real>(repeating: #real)
            #s[#count] = #real
            let #t = #s * #s * SIMD4<#Real>(1, 2, 3, 4) + #Real(2)
            #var += #t.sum() * #s[#count]""",
        """
            var #s = SIMD2<#Real>(repeating: #real)
            let #c = #real
            for _ in 0..<#count { #s = #s * SIMD2<#Real>(0.5, 2) - #c }
            #block<#s[0], #s[1]>""",
        """
            let #s = SIMD3<#Real>(repeating: #real) / SIMD3<#Real>(1, 2, 4)
            let #c = #real
            let #t = #c - #s
            #var += (-#t).sum() * #s[2]""",
    ),
    **RUNTIME_FEATURES,
}
