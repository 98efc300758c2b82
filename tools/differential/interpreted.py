"""Runs the SIL with `witness-opt run`, which must refuse nothing."""

from pathlib import Path

from .compiler import SIL, SOURCE, Build
from .process import execute
from .program import (
    MODULE,
    PULLBACK_SEED,
    Broke,
    Call,
    Outcome,
    Returned,
    Trapped,
    calls_of,
)

STORED = f"{MODULE}.wmod"


def arguments_of(call: Call) -> list[str]:
    flags = ["--gradient", f"--seed={PULLBACK_SEED}"] if call.is_gradient else []
    return [call.function.name, *(argument.written for argument in call.arguments), *flags]


def run(build: Build, tool: Path) -> dict[Call, Outcome]:
    # Each call reads the module again, which takes a third of the time once it is stored.
    stored = execute(build.folder, tool, SIL, "--no-verify", "--emit=binary", "-o", STORED)
    if stored.status != 0:
        return dict.fromkeys(calls_of(build.functions), Broke(stored.first_error()))

    def outcome_of(call: Call) -> Outcome:
        command = ["run", "--no-verify", "--threads=1"]
        finished = execute(build.folder, tool, *command, STORED, *arguments_of(call))
        # Only the source tells overloads apart, and the tool compiles that without -O.
        if "SIL leaves out the labels" in finished.errors and build.level == "-Onone":
            finished = execute(build.folder, tool, *command, SOURCE, *arguments_of(call))
        error = finished.first_error()
        if finished.status == 0:
            return Returned.parse(finished.output, call.function.real)
        if error.endswith("[run-failed]"):
            return Trapped()
        return Broke(error)

    return {call: outcome_of(call) for call in calls_of(build.functions)}
