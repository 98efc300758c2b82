"""The types that a function's first parameter can have, and the values that it is called with."""

import random
from dataclasses import dataclass

from .features import PAIR
from .program import Argument


@dataclass(frozen=True)
class Parameter:
    type: str
    # The reals in a parameter `x` of this type.
    reals: tuple[str, ...]
    # How Swift and `witness-opt run` spell a value, from its scalars.
    swift: str
    written: str
    needs: tuple[str, ...] = ()
    # Whether lowered code takes it, and gives its tangent, as just its scalars.
    is_flat: bool = False
    is_optional: bool = False

    def draw(self, generator: random.Random, real: str) -> Argument:
        if self.is_optional and generator.random() < 0.25:
            return Argument("nil", "nil", None)
        scalars = tuple(draw_real(generator) for _ in range(self.written.count("{}")))
        swift = self.swift.replace("#Real", real).format(*scalars)
        return Argument(swift, self.written.format(*scalars), scalars if self.is_flat else None)


def draw_real(generator: random.Random) -> float:
    """Float holds it exactly. Some are where functions have their edges and ties."""
    if generator.random() < 0.15:
        return generator.choice([0.0, 1.0, -1.0, 0.5, -2.5])
    return generator.randint(-160, 160) / 64


def draw_integer(generator: random.Random) -> Argument:
    number = generator.randint(0, 5)
    return Argument(str(number), str(number), (number,))


SCALAR = Parameter("#Real", ("x",), "{}", "{}", is_flat=True)

# By the feature that brings them.
PARAMETERS = {
    "structs": Parameter(
        "Pair#Real", ("x.a", "x.b"), "Pair#Real({}, {})", "(a: {}, b: {})", (PAIR,), is_flat=True
    ),
    "arrays": Parameter("[#Real]", ("x[0]", "x[2]"), "[{}, {}, {}]", "[{}, {}, {}]"),
    "simd": Parameter("SIMD2<#Real>", ("x[0]", "x[1]"), "SIMD2({}, {})", "[{}, {}]"),
    "optionals": Parameter("#Real?", ("(x ?? 1)",), "{}", "{}", is_optional=True),
}
