"""Compiles many functions as one Swift module, and loses only those that swiftc fails on."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from .process import Finished, execute
from .program import MODULE, Function, source_of

LEVELS = ("-Onone", "-O")
SOURCE, SIL, OBJECT = (f"{MODULE}.{suffix}" for suffix in ("swift", "sil", "o"))


@dataclass(frozen=True)
class Build:
    """The folder holds SOURCE, SIL, OBJECT and the Swift module."""

    functions: Sequence[Function]
    level: str
    folder: Path


@dataclass(frozen=True)
class Rejected:
    function: Function
    reason: str


def run_swiftc(build: Build) -> Finished:
    (build.folder / SOURCE).write_text(source_of(build.functions), encoding="utf-8")
    swiftc = ["swiftc", build.level, "-parse-as-library", "-suppress-warnings", "-wmo", SOURCE]
    finished = execute(build.folder, *swiftc, "-emit-sil", "-o", SIL)
    if finished.status != 0:
        return finished
    return execute(build.folder, *swiftc, "-emit-module", "-c", "-o", OBJECT)


def blamed(functions: Sequence[Function], errors: str) -> list[Function]:
    """The functions whose own declarations have a line that an error or a crash report names."""
    source = source_of(functions)
    lines = {int(line) for line in re.findall(rf"{SOURCE}:(\d+):\d+(?:: error|\))", errors)}

    def is_named(declaration: str) -> bool:
        first = source.count("\n", 0, source.index(declaration)) + 1
        return any(first <= line <= first + declaration.count("\n") for line in lines)

    return [function for function in functions if is_named(function.declarations[-1])]


def build_all(
    functions: Sequence[Function], level: str, scratch: Path
) -> Iterator[Build | Rejected]:
    """After a failure it tries the suspects on their own, or else each half."""
    if not functions:
        return
    build = Build(functions, level, Path(tempfile.mkdtemp(dir=scratch)))
    finished = run_swiftc(build)
    if finished.status == 0:
        yield build
    elif len(functions) == 1:
        has_crashed = "Stack dump" in finished.errors
        yield Rejected(
            functions[0], "swiftc crashed" if has_crashed else f"swiftc: {finished.first_error()}"
        )
    else:
        suspects = blamed(functions, finished.errors)
        rest = [function for function in functions if function not in suspects]
        half = len(functions) // 2
        parts = [rest, *([s] for s in suspects)] if suspects else [rest[:half], rest[half:]]
        for part in parts:
            yield from build_all(part, level, scratch)
