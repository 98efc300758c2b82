"""Runs `witness-opt gradcheck` on generated functions, and has native Swift confirm each failure.

The gradient comes from the object file that was compiled with the SIL. The true slope comes from
differences of a copy of the function, in which `withoutDerivative` gives what it gave at the point.
"""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .compiler import OBJECT, SIL, Build
from .process import TRAP_SIGNALS, Finished, execute
from .program import IMPORTS, MODULE, Function, Returned, source_of

# Optimized SIL has lost `withoutDerivative`.
LEVEL = "-Onone"
# Some functions trap at every point.
LEAST_JUDGED = 0.9
# Relative to the number that varies.
STEPS = [0.1 * 0.2**power for power in range(10)]

GRADIENT = """\
import _Differentiation
import {module}

func report<X: Differentiable, Real: Differentiable & BinaryFloatingPoint>(
  _ f: @escaping @differentiable(reverse) (X, Real, @noDerivative Int) -> Real,
  _ x: X, _ y: Real, _ n: Int, seed: Real
) where Real.TangentVector == Real {{
  let (value, pullback) = valueWithPullback(at: x, y) {{ f($0, $1, n) }}
  let (dx, dy) = pullback(seed)
  print(value, dx, dy, separator: "\\n")
}}

switch CommandLine.arguments[1] {{
{cases}
default: break
}}
"""

REPLAY = """
var tape: [Any] = [], position = 0

@_semantics("autodiff.nonvarying")
func withoutDerivative<T>(at value: T) -> T {
  if position == tape.count { tape.append(value) }
  position += 1
  return tape[position - 1] as? T ?? value
}
"""

# The first point fills the tape. Another may trap, so each has a run of its own.
VALUES = """\
{imports}
func report<X, Real>(_ f: (X, Real, Int) -> Real, _ points: [(X, Real, Int)]) {{
  let chosen = Int(CommandLine.arguments[2])!
  _ = f(points[0].0, points[0].1, points[0].2)
  position = 0
  print(f(points[chosen].0, points[chosen].1, points[chosen].2))
}}

switch CommandLine.arguments[1] {{
{cases}
default: break
}}
"""

NUMBER = re.compile(r"-?\d[\d.]*(?:e[-+]?\d+)?")


@dataclass(frozen=True)
class Failure:
    function: Function
    # As in the JSON report.
    fault: dict[str, Any]

    @property
    def point(self) -> list[str]:
        """The arguments as Swift."""
        written = (argument["value"] for argument in self.fault["point"])
        return [re.sub(r"\(a: (.*), b: (.*)\)", r".init(\1, \2)", text) for text in written]

    @property
    def place(self) -> tuple[int, int]:
        """The argument that the fault names, and which of its numbers."""
        name = self.fault.get("parameter", "y")
        index = re.search(r"\[(\d+)\]", name)
        return int(name == "y"), int(index[1]) if index else int(name == "x.b")

    def moved(self, step: float) -> tuple[list[str], float]:
        """The point with that number moved by a share of its size, and the number then."""
        argument, index = self.place
        point = self.point
        text = point[argument]
        found = list(NUMBER.finditer(text))[index]
        start = float(found[0])
        (number,) = Returned.parse(
            repr(start + step * (abs(start) or 1)), self.function.real
        ).numbers
        point[argument] = text[: found.start()] + repr(number) + text[found.end() :]
        return point, number

    def offsets(self) -> list[float]:
        has_slope = self.fault["kind"] in ("slope", "not-finite")
        return [sign * step for step in STEPS for sign in (-1, 1)] if has_slope else []


@dataclass(frozen=True)
class Native:
    """What native Swift gives at the point of a failure. None is a trap."""

    original: float | None
    # The VJP's value, and the numbers of the two tangents.
    derivative: tuple[float, tuple[float, ...], tuple[float, ...]] | None
    # Central differences, times the seed.
    slopes: list[float]


def confirms(failure: Failure, native: Native) -> bool:
    fault = failure.fault
    if native.original is None or native.derivative is None:
        return native.original is not None and "trap" in fault
    if "trap" in fault:
        return False
    value, *tangents = native.derivative
    argument, index = failure.place
    tangent = tangents[argument]
    if fault["kind"] == "shape":
        return len(tangent) == int(fault["computed"])
    computed, expected = float(fault["computed"]), float(fault["expected"])
    # An empty tangent is zero.
    claimed = tangent[index] if index < len(tangent) else 0.0
    truths = native.slopes
    if fault["kind"] == "value":
        claimed, truths = value, [native.original]
    elif fault["kind"] == "zero":
        truths = [0.0]
    if not math.isfinite(computed):
        return not math.isfinite(claimed) and any(map(math.isfinite, truths))
    # Float rounds natively and does not in the check, so each side need only be clearly nearer.
    near = abs(computed - expected) / 4
    return abs(claimed - computed) < near and any(abs(each - expected) < near for each in truths)


def link(build: Build, name: str, main: str, *inputs: str) -> None:
    folder = build.folder / name
    folder.mkdir(exist_ok=True)
    (folder / "main.swift").write_text(main, encoding="utf-8")
    command = ["swiftc", "-suppress-warnings", "-I.", f"{name}/main.swift", *inputs]
    linked = execute(build.folder, *command, "-o", f"{name}/main")
    if linked.status != 0:
        raise RuntimeError(f"cannot build {folder}: {linked.first_error()}")


def build_programs(build: Build, failures: list[Failure]) -> None:
    gradients, values = [], []
    for failure in failures:
        name, seed = failure.function.name, failure.fault["seeds"][0]
        points = [failure.point, *(failure.moved(step)[0] for step in failure.offsets())]
        rows = ", ".join(f"({', '.join(point)})" for point in points)
        gradients.append(f'case "{name}": report({name}, {", ".join(points[0])}, seed: {seed})')
        values.append(f'case "{name}": report({name}, [{rows}])')
    copy = source_of(failure.function for failure in failures) + REPLAY
    (build.folder / "Copy.swift").write_text(copy, encoding="utf-8")
    link(build, "gradients", GRADIENT.format(module=MODULE, cases="\n".join(gradients)), OBJECT)
    link(build, "values", VALUES.format(imports=IMPORTS, cases="\n".join(values)), "Copy.swift")


def run_natively(build: Build, failure: Failure) -> Native:
    function = failure.function

    def lines_of(finished: Finished) -> list[tuple[float, ...]]:
        return [
            Returned.parse(line, function.real).numbers for line in finished.output.splitlines()
        ]

    def value_at(point: int) -> float | None:
        finished = execute(build.folder, "values/main", function.name, str(point))
        return lines_of(finished)[-1][0] if finished.status == 0 else None

    ends = [(failure.moved(step)[1], value_at(n + 1)) for n, step in enumerate(failure.offsets())]
    slopes = [
        float(failure.fault["seeds"][0]) * (high - low) / (after - before)
        for (before, low), (after, high) in zip(ends[::2], ends[1::2], strict=True)
        if low is not None and high is not None and after != before
    ]
    finished = execute(build.folder, "gradients/main", function.name)
    if -finished.status in TRAP_SIGNALS:
        return Native(value_at(0), None, slopes)
    if finished.status != 0:
        return Native(None, None, slopes)
    value, dx, dy = lines_of(finished)[-3:]
    return Native(value_at(0), (value[0], dx, dy), slopes)


def check(build: Build, tool: Path) -> Counter[str]:
    """Counts the functions by outcome, and prints each failure that is not confirmed."""
    functions = {f"{function.name}(_:_:_:)": function for function in build.functions}
    filters = [f"--filter={name}" for name in functions]
    finished = execute(build.folder, tool, "gradcheck", SIL, "--json", "--threads=1", *filters)
    if finished.status not in (0, 1) or not finished.output:
        raise RuntimeError(f"gradcheck broke in {build.folder}: {finished.first_error()}")
    outcomes: Counter[str] = Counter()
    failures = []
    for witness in json.loads(finished.output)["witnesses"]:
        # The others are there as causes.
        if function := functions.get(witness["name"]):
            if "fault" in witness:
                failures.append(Failure(function, witness["fault"]))
            else:
                obstacle = witness.get("obstacle")
                outcomes[f"skipped: {obstacle}" if obstacle else "passed"] += 1
    if failures:
        build_programs(build, failures)
    for failure in failures:
        native = run_natively(build, failure)
        is_confirmed = confirms(failure, native)
        outcomes[
            f"{'confirmed' if is_confirmed else 'NOT CONFIRMED'}: {failure.fault['kind']}"
        ] += 1
        if not is_confirmed:
            lines = (failure.fault["command"], failure.fault["message"], native)
            print("NOT CONFIRMED", *lines, sep="\n  ", flush=True)
    return outcomes


def finish(outcomes: Counter[str]) -> bool:
    """Prints the counts, and says whether the test has passed."""
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:6} {outcome}")
    judged = sum(n for outcome, n in outcomes.items() if not outcome.startswith("skipped"))
    is_enough = judged >= LEAST_JUDGED * outcomes.total()
    if not is_enough:
        print(f"TOO FEW: at least {LEAST_JUDGED:.0%} must get a verdict")
    return is_enough and not any(outcome.startswith("NOT") for outcome in outcomes)
