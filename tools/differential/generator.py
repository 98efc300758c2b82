"""Makes the function of a seed by filling the holes of rules."""

import itertools
import random
import re
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from .features import ALWAYS, FEATURES
from .parameters import PARAMETERS, SCALAR, draw_integer
from .program import Function
from .rules import Kind, Rule
from .wide_features import WIDE_FEATURES

VARIABLES = ("u", "v", "w")
POINTS = 3
# How deeply rules nest. Swift's type checker gives up on much larger expressions.
EXPRESSION_DEPTH = 2
STATEMENT_DEPTH = 2

# swiftc rejects arithmetic on literals where it can see that it will trap.
OPAQUE_INTEGER = Rule("int", "integer({})", ("func integer(_ n: Int) -> Int { n }",))

FUNCTION = """\
@differentiable(reverse)
public func {name}(_ x: {first_type}, _ y: #Real, _ n: Int) -> #Real {{
  var u: #Real = {first}, v = y, w: #Real = {last} * #literal
  #block
  #block
  return u + v * w
}}"""


@dataclass(frozen=True)
class Scope:
    reals: tuple[str, ...] = ()
    integers: tuple[str, ...] = ()
    expression_depth: int = 0
    statement_depth: int = 0

    def showing(self, values: Sequence[str]) -> "Scope":
        integers = tuple(value for value in values if value[0] in "ijk")
        reals = tuple(value for value in values if value not in integers)
        return replace(self, reals=self.reals + reals, integers=self.integers + integers)


class Generator:
    def __init__(self, seed: int, features: Sequence[str], is_wide: bool) -> None:
        self.is_wide = is_wide
        self.seed = seed
        self.random = random.Random(seed)
        self.real = self.random.choice(["Double", "Double", "Float"])
        # With few features in each function, an executor that refuses one still gets the others.
        count = min(self.random.randint(1, 3), len(features))
        self.features = tuple(sorted(self.random.sample(features, count)))
        self.rules = [rule for feature in self.features for rule in FEATURES[feature]]
        if is_wide:
            self.rules += self.random.choice(list(WIDE_FEATURES.values()))
        self.declarations: list[str] = []
        self.numbers = itertools.count()

    def function(self) -> Function:
        fitting = [PARAMETERS[name] for name in self.features if name in PARAMETERS]
        parameter = self.random.choice([SCALAR, *fitting])
        scope = Scope((*parameter.reals, "y", *VARIABLES), ("n",))
        name = f"f{self.seed}"
        text = FUNCTION.format(
            name=name,
            first_type=parameter.type,
            first=parameter.reals[0],
            last=parameter.reals[-1],
        )
        self.declarations.append(self.apply(Rule("statement", text, parameter.needs), scope))
        points = tuple(
            (
                parameter.draw(self.random, self.real),
                SCALAR.draw(self.random, self.real),
                draw_integer(self.random),
            )
            for _ in range(POINTS)
        )
        return Function(name, self.real, self.features, tuple(self.declarations), points)

    def apply(self, rule: Rule, scope: Scope) -> str:
        suffix = f"{self.seed}_{next(self.numbers)}"

        def expand(text: str, scope: Scope) -> str:
            text = textwrap.dedent(text).strip().replace("#Real", self.real)
            text = re.sub(r"#([a-z])\b", rf"\g<1>{suffix}", text)
            return "\n".join(self.fill_line(line, scope) for line in text.splitlines())

        for declaration in rule.needs:
            self.declarations.append(expand(declaration, Scope()))
        # A factor is differentiated too.
        return expand(rule.text.replace("withoutDerivative(at: #f(", "(#f(", self.is_wide), scope)

    def fill_line(self, line: str, scope: Scope) -> str:
        indent = line.removesuffix(line.lstrip())

        def fill(hole: re.Match[str]) -> str:
            shown = hole[2].split(", ") if hole[2] else []
            outer = replace(scope, reals=()) if hole[1] == "closed" else scope
            return self.fill(hole[1], outer.showing(shown)).replace("\n", "\n" + indent)

        return re.sub(r"#([a-z]+)(?:<([^>]*)>)?", fill, line)

    def fill(self, hole: str, scope: Scope) -> str:
        match hole:
            case "real" | "closed":
                return self.expression("real", scope, lambda: self.real_leaf(scope))
            case "int":
                return self.expression("int", scope, lambda: self.integer_leaf(scope))
            case "bool":
                return self.expand_any("bool", self.nested(scope))
            case "count":
                return f"({self.fill('int', scope)} & 3)"
            case "literal":
                return (
                    f"{self.real}({self.random.choice([-1, 1]) * self.random.randint(1, 20) / 8})"
                )
            case "var":
                return self.random.choice(VARIABLES)
            case "block":
                return "\n".join(self.statement(scope) for _ in range(self.random.randint(1, 2)))
        raise ValueError(f"no hole is called #{hole}")

    def expand_any(self, kind: Kind, scope: Scope, *, is_plain: bool = False) -> str:
        """Prefers the function's own features to the rules that all functions have."""
        own = [rule for rule in self.rules if rule.kind == kind]
        if is_plain or not own or self.random.random() < 0.3:
            own = [rule for rule in ALWAYS if rule.kind == kind]
        return self.apply(self.random.choice(own), scope)

    @staticmethod
    def nested(scope: Scope) -> Scope:
        return replace(scope, expression_depth=scope.expression_depth + 1)

    def expression(self, kind: Kind, scope: Scope, leaf: Callable[[], str]) -> str:
        if self.random.random() < 0.2 + 0.8 * scope.expression_depth / EXPRESSION_DEPTH:
            return leaf()
        return self.expand_any(kind, self.nested(scope))

    def real_leaf(self, scope: Scope) -> str:
        if not scope.reals or self.random.random() < 0.1:
            return self.fill("literal", scope)
        return self.recent(scope.reals)

    def integer_leaf(self, scope: Scope) -> str:
        if not scope.integers or self.random.random() < 0.2:
            return self.apply(OPAQUE_INTEGER, scope).format(self.random.randint(-2, 5))
        return self.recent(scope.integers)

    def recent(self, values: Sequence[str]) -> str:
        """Leans to the last values, so that what a rule has just made gets used."""
        return self.random.choice(values[-2:] if self.random.random() < 0.5 else values)

    def statement(self, scope: Scope) -> str:
        inner = replace(scope, statement_depth=scope.statement_depth + 1)
        is_plain = self.random.random() < scope.statement_depth / STATEMENT_DEPTH
        return self.expand_any("statement", inner, is_plain=is_plain)


def generate(seed: int, features: Sequence[str], *, is_wide: bool = False) -> Function:
    """A wide one may use what swiftc cannot differentiate."""
    return Generator(seed, features, is_wide).function()
