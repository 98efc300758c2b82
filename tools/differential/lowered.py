"""Lowers the SIL with `--emit=llvm`, compiles that, and calls it from C."""

import re
from collections.abc import Sequence
from pathlib import Path

from .compiler import SIL, Build
from .process import ROOT, Finished, execute, outcome_of_compiled
from .program import (
    MODULE,
    PULLBACK_SEED,
    Argument,
    Broke,
    Call,
    Function,
    Outcome,
    Skipped,
    calls_of,
)

MAIN = """\
#include "witness/Runtime/Runtime.h"
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

{functions}

int main(int argc, char **argv) {{
  switch (atoi(argv[1])) {{
{cases}
  }}
}}
"""

# Structs are passed as their scalars, and a gradient of several comes back through a pointer.
FUNCTION = """\
{real} {original}({types});
typedef struct {{
  {real} value;
  void (*pullback)({real} *, {real}, void *);
  void *context;
}} {name}_result;
extern const struct {{ void *jvp; void (*vjp)({name}_result *, {types}); }} {table};

static void {name}_value({parameters}) {{ printf("%.17g\\n", {original}({arguments})); }}

static void {name}_gradient({parameters}) {{
  {name}_result result;
  {real} gradient[{size}];
  {table}.vjp(&result, {arguments});
  result.pullback(gradient, {seed}, result.context);
  witness_rt_release(result.context);
  printf("%.17g\\n", result.value);
  for (int i = 0; i < {size}; ++i)
    printf("%.17g\\n", gradient[i]);
}}
"""


def scalars_of(point: Sequence[Argument]) -> list[float]:
    return [scalar for argument in point for scalar in argument.scalars or ()]


def wrappers_of(function: Function, ir: str) -> str:
    path = f"{len(MODULE)}{MODULE}{len(function.name)}{function.name}y"
    original = min(re.findall(rf'@"(witness_native_\$s{path}\w+)"', ir), key=len)
    (table,) = re.findall(rf'@"(witness_native_{path}\w+)" = ', ir)
    real = function.real.lower()
    size = len(scalars_of(function.points[0][:-1]))
    types = [real] * size + ["int64_t"]
    return FUNCTION.format(
        name=function.name,
        real=real,
        original=original,
        table=table,
        size=size,
        seed=PULLBACK_SEED,
        types=", ".join(types),
        parameters=", ".join(f"{type} a{index}" for index, type in enumerate(types)),
        arguments=", ".join(f"a{index}" for index in range(len(types))),
    )


def case_of(index: int, call: Call) -> str:
    scalars = ", ".join(map(str, scalars_of(call.arguments)))
    kind = "gradient" if call.is_gradient else "value"
    return f"  case {index}: {call.function.name}_{kind}({scalars}); break;"


def lower(build: Build, tool: Path, functions: Sequence[Function]) -> Finished:
    roots = (f"--extract={function.name}" for function in functions)
    return execute(build.folder, tool, SIL, "--no-verify", "--emit=llvm", *roots)


def link(build: Build, tool: Path, functions: Sequence[Function]) -> Finished:
    """Builds the program `lowered`, whose argument is the index of a call."""
    finished = lower(build, tool, functions)
    if finished.status != 0:
        return finished
    main = MAIN.format(
        functions="\n".join(wrappers_of(function, finished.output) for function in functions),
        cases="\n".join(case_of(*numbered) for numbered in enumerate(calls_of(functions))),
    )
    (build.folder / "lowered.ll").write_text(finished.output, encoding="utf-8")
    (build.folder / "main.c").write_text(main, encoding="utf-8")
    runtime = ROOT / "lib/Runtime/Runtime.c"
    commands: list[list[str | Path]] = [
        ["opt", "-O2", "lowered.ll", "-o", "lowered.bc"],
        ["llc", "-relocation-model=pic", "-filetype=obj", "lowered.bc"],
        ["cc", "-I", ROOT / "include", "main.c", "lowered.o", runtime, "-lm", "-o", "lowered"],
    ]
    for command in commands:
        if (finished := execute(build.folder, *command)).status != 0:
            break
    return finished


def refusal_of(build: Build, tool: Path, function: Function) -> Outcome | None:
    if any(argument.scalars is None for point in function.points for argument in point):
        return Skipped("the C caller passes only numbers and structs of them")
    finished = lower(build, tool, [function])
    if finished.status == 0:
        return None
    error = finished.first_error()
    return Skipped(error) if error.endswith("[cannot-lower]") else Broke(error)


def run(build: Build, tool: Path) -> dict[Call, Outcome]:
    outcomes: dict[Call, Outcome] = {}
    accepted = []
    for function in build.functions:
        if refusal := refusal_of(build, tool, function):
            outcomes |= dict.fromkeys(function.calls(), refusal)
        else:
            accepted.append(function)
    if accepted and (linked := link(build, tool, accepted)).status != 0:
        return outcomes | dict.fromkeys(calls_of(accepted), Broke(linked.first_error()))
    for index, call in enumerate(calls_of(accepted)):
        finished = execute(build.folder, "./lowered", str(index))
        outcomes[call] = outcome_of_compiled(finished, call.function.real)
    return outcomes
