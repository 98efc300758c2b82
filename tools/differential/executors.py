"""The ways to run SIL that are compared with native Swift."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from . import interpreted, lowered
from .compiler import Build
from .program import Call, Outcome


@dataclass(frozen=True)
class Executor:
    name: str
    # Its SIL, and the native code that it is compared with, are both compiled at this level:
    # swiftc's own gradients sometimes differ between levels.
    level: str
    # Gives an outcome for every call of the build's functions. The path is witness-opt's.
    run: Callable[[Build, Path], dict[Call, Outcome]]
    # The test fails if a smaller share of all calls reaches the comparison.
    least_compared: float


EXECUTORS = [
    Executor("run -Onone", "-Onone", interpreted.run, 0.8),
    Executor("run -O", "-O", interpreted.run, 0.8),
    Executor("lowered -O", "-O", lowered.run, 0.3),
]
