"""Compiles many functions as one Swift module, and loses only those that swiftc fails on."""

import functools
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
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


def has_crashed(swiftc: Finished) -> bool:
    return "Stack dump" in swiftc.errors


@functools.cache
def swift_version() -> str:
    return execute(Path(), "swiftc", "--version").output


def folder_name(functions: Sequence[Function], level: str) -> str:
    digest = hashlib.sha256((swift_version() + source_of(functions)).encode()).hexdigest()
    return f"{functions[0].name}-{functions[-1].name}{level}-{digest[:12]}"


def run_swiftc_once(build: Build) -> Finished:
    """swiftc takes most of the time, so a run uses what an earlier one has kept."""
    record = build.folder / "swiftc.json"
    if record.exists():
        return Finished(**json.loads(record.read_text(encoding="utf-8")))
    build.folder.mkdir(exist_ok=True)
    finished = run_swiftc(build)
    # Any other signal is an interrupt or a timeout, and no verdict.
    if finished.status >= 0 or has_crashed(finished):
        record.write_text(json.dumps(asdict(finished)), encoding="utf-8")
    return finished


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
    build = Build(functions, level, scratch / folder_name(functions, level))
    finished = run_swiftc_once(build)
    if finished.status == 0:
        yield build
    elif len(functions) == 1:
        reason = "it crashed" if has_crashed(finished) else finished.first_error()
        yield Rejected(functions[0], f"swiftc: {reason}")
    else:
        suspects = blamed(functions, finished.errors)
        rest = [function for function in functions if function not in suspects]
        half = len(functions) // 2
        parts = [rest, *([s] for s in suspects)] if suspects else [rest[:half], rest[half:]]
        for part in parts:
            yield from build_all(part, level, scratch)
