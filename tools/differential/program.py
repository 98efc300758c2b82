"""A generated function, the calls that are made of it, and how a call can end."""

import ctypes
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

MODULE = "Generated"
# What every pullback is given. With 1, a pullback that ignored its argument would pass.
PULLBACK_SEED = 1.5

IMPORTS = """\
import _Differentiation
#if canImport(Glibc)
import Glibc
#else
import Darwin
#endif
"""


@dataclass(frozen=True)
class Argument:
    swift: str
    # As `witness-opt run` reads it.
    written: str
    # As C passes it to lowered code. None if it is more than a list of numbers.
    scalars: tuple[float, ...] | None


@dataclass(frozen=True, eq=False)
class Function:
    """Its type is `(X, real, Int) -> real`, and it is differentiable in the first two."""

    name: str
    real: str
    features: tuple[str, ...]
    # What it needs, and then itself. Functions in one file share declarations of equal text.
    declarations: tuple[str, ...]
    points: tuple[tuple[Argument, ...], ...]

    def calls(self) -> Iterator["Call"]:
        for point in self.points:
            yield Call(self, point, is_gradient=False)
            yield Call(self, point, is_gradient=True)


@dataclass(frozen=True)
class Call:
    function: Function
    arguments: tuple[Argument, ...]
    # Whether it runs the VJP and the pullback instead of the original.
    is_gradient: bool


@dataclass(frozen=True)
class Returned:
    """The value, and then the scalars of the gradient if there is one."""

    numbers: tuple[float, ...]

    @staticmethod
    def parse(text: str, real: str) -> "Returned":
        """Picks the numbers out of printed values, whatever brackets and labels are around them."""
        words = re.findall(r"(?<![\w.])-?(?:\d[\d.]*(?:e[-+]?\d+)?|inf|nan)\b", text)
        numbers = [float(word) for word in words]
        if real == "Float":
            numbers = [ctypes.c_float(number).value for number in numbers]
        return Returned(tuple(numbers))

    def is_finite(self) -> bool:
        return all(map(math.isfinite, self.numbers))


@dataclass(frozen=True)
class Trapped:
    pass


@dataclass(frozen=True)
class Skipped:
    """There is nothing to compare, as when the lowering refuses the function."""

    reason: str


@dataclass(frozen=True)
class Broke:
    """It crashed, hung or gave an error that no valid program should get."""

    reason: str


Outcome = Returned | Trapped | Skipped | Broke


def calls_of(functions: Iterable[Function]) -> list[Call]:
    return [call for function in functions for call in function.calls()]


def source_of(functions: Iterable[Function]) -> str:
    declarations = dict.fromkeys(text for function in functions for text in function.declarations)
    return "\n".join([IMPORTS, *(text + "\n" for text in declarations)])
