"""Has witness-opt generate the derivatives, and checks them in both modes.

`gradcheck` judges them. What `compile` makes of them must then give what the interpreter gives, and
the VJP is also set beside swiftc's, which is sometimes wrong, so that a difference only counts.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import native
from .compiler import SOURCE, Build, blamed, build_all
from .process import execute, outcome_of_compiled
from .program import (
    PULLBACK_SEED,
    Argument,
    Broke,
    Call,
    Function,
    Outcome,
    Returned,
    Trapped,
    source_of,
)

DERIVED = "derived.wmod"
# Of those that `gradcheck` does not skip.
LEAST_PASSED = 0.9
# The two sides add the same terms in other orders. This is relative to the largest number.
TOLERANCE = {"Float": 1e-3, "Double": 1e-9}
SANITIZERS = "-fsanitize=address"

MAIN = """\
import _Differentiation

#if !WITNESS_COMPILE
func report<X: Differentiable, Real>(
  _ vjp: (X, Real, Int) -> (value: Real, pullback: (Real) -> (X.TangentVector, Real)),
  _ jvp: (X, Real, Int) -> (value: Real, differential: (X.TangentVector, Real) -> Real),
  _ points: [(X, Real, Int)]
) where Real: BinaryFloatingPoint {{
  let (x, y, n) = points[Int(CommandLine.arguments[2])!]
  let (value, pullback) = vjp(x, y, n)
  _ = pullback(1)
  let (dx, dy) = pullback({seed})
  print(value, dx, dy)
  // Along the gradient, the slope is the square of its length.
  print(jvp(x, y, n).differential(dx, dy))
}}

switch CommandLine.arguments[1] {{
{cases}
default: break
}}
#endif
"""


def unmarked(function: Function) -> Function:
    *needs, own = function.declarations
    return replace(
        function, declarations=(*needs, own.replace("@differentiable(reverse)\n", "", 1))
    )


def agree(expected: Outcome, actual: Outcome, real: str) -> bool:
    if not (isinstance(expected, Returned) and isinstance(actual, Returned)):
        return expected == actual
    if not (expected.is_finite() and actual.is_finite()):
        return expected.is_finite() == actual.is_finite()
    slack = TOLERANCE[real] * max(map(abs, (1e-20, *expected.numbers)))
    return len(expected.numbers) == len(actual.numbers) and all(
        abs(a - b) <= slack for a, b in zip(expected.numbers, actual.numbers, strict=True)
    )


@dataclass
class Checker:
    tool: Path
    folder: Path
    is_sanitized: bool
    outcomes: Counter[str]

    def fail(self, kind: str, *details: object) -> None:
        self.outcomes[f"FAULT: {kind}"] += 1
        print(f"FAULT  {kind} in {self.folder}", *details, sep="\n  ", flush=True)

    def write(self, functions: Sequence[Function]) -> Sequence[Function]:
        """Leaves out those that swiftc's type checker gives up on."""
        written = [unmarked(function) for function in functions]
        (self.folder / SOURCE).write_text(source_of(written), encoding="utf-8")
        checked = execute(self.folder, "swiftc", "-typecheck", "-suppress-warnings", SOURCE)
        lost = {each.name for each in blamed(written, checked.errors)}
        if not lost:
            return functions
        self.outcomes["skipped: swiftc fails on it"] += len(lost)
        return self.write([function for function in functions if function.name not in lost])

    def accepted_by(self, command: list[str], functions: Sequence[Function]) -> list[Function]:
        """Runs it on the functions that it does not refuse."""
        names = (f"--function={function.name}" for function in functions)
        finished = execute(self.folder, self.tool, *command, SOURCE, "--threads=1", *names)
        if finished.status == 0:
            return list(functions)
        error = finished.first_error()
        if len(functions) > 1 and finished.status != 2:
            half = len(functions) // 2
            parts = (
                self.accepted_by(command, part) for part in (functions[:half], functions[half:])
            )
            rest = [function for part in parts for function in part]
            if len(rest) < len(functions):
                return self.accepted_by(command, rest) if rest else []
        if error.endswith(("[cannot-differentiate]", "[cannot-lower]")):
            reason = re.sub(r"\b[a-z]\d+(_\d+)?\b|\(\S+:\d+\)", "_", error)
            self.outcomes[f"{command[0]} refuses: {reason}"] += len(functions)
        else:
            self.fail(f"{command[0]} broke", functions[0].name, error)
        return []

    def judge(self, functions: Sequence[Function]) -> Iterator[Function]:
        flags = ["--strict", "--verify-roundtrip", "--emit=none"]
        if (verified := execute(self.folder, self.tool, DERIVED, *flags)).status != 0:
            self.fail("not verified", verified.first_error())
        by_name = {f"{function.name}(_:_:_:)": function for function in functions}
        flags = ["--json", "--threads=1", *(f"--filter={name}" for name in by_name)]
        report = json.loads(execute(self.folder, self.tool, "gradcheck", DERIVED, *flags).output)
        for witness in (each for each in report["witnesses"] if each["name"] in by_name):
            if "obstacle" in witness:
                self.outcomes[f"skipped: {witness['obstacle']}"] += 1
            elif "fault" in witness or len(witness["derivatives"]) != 2:
                fault = witness.get("fault", {})
                self.fail("gradcheck fails", fault.get("message"), fault.get("command"))
            else:
                self.outcomes["passed"] += 1
                yield by_name[witness["name"]]

    def interpret(self, function: Function, point: Sequence[Argument]) -> Outcome:
        arguments = [function.name, *(argument.written for argument in point)]
        flags = ["--gradient", f"--seed={PULLBACK_SEED}", "--no-verify", "--threads=1"]
        finished = execute(self.folder, self.tool, "run", DERIVED, *arguments, *flags)
        if finished.status == 0:
            return Returned.parse(finished.output, function.real)
        error = finished.first_error()
        return Trapped() if error.endswith("[run-failed]") else Broke(error)

    def compile(self, functions: Sequence[Function]) -> list[Function]:
        sanitizers = [f"-Xcc={SANITIZERS}"] * self.is_sanitized
        functions = self.accepted_by(["compile", "-o", "out", *sanitizers], functions)
        if not functions:
            return []
        cases = (
            f'case "{name}": report({name}VJP, {name}JVP, {native.points_of(function)})'
            for function in functions
            for name in [function.name]
        )
        main = MAIN.format(seed=PULLBACK_SEED, cases="\n".join(cases))
        (self.folder / "main.swift").write_text(main, encoding="utf-8")
        inputs = ["main.swift", SOURCE, "out/Derivatives.swift", "out/Derivatives.o"]
        flags = ["-wmo", "-suppress-warnings", *["-sanitize=address"] * self.is_sanitized]
        linked = execute(
            self.folder, "swiftc", *flags, "-module-name", "Generated", *inputs, "-o", "ours"
        )
        if linked.status != 0:
            self.fail("cannot link", linked.first_error())
        return functions if linked.status == 0 else []

    def compare(self, function: Function, theirs: dict[Call, Outcome]) -> None:
        for index, point in enumerate(function.points):
            expected = self.interpret(function, point)
            finished = execute(self.folder, "./ours", function.name, str(index))
            actual = outcome_of_compiled(finished, function.real)
            if isinstance(actual, Returned):
                value, *gradient, slope = actual.numbers
                square = Returned((sum(each * each for each in gradient),))
                if actual.is_finite() and not agree(
                    square, Returned((slope * PULLBACK_SEED,)), function.real
                ):
                    self.fail("the native JVP differs", function.name, index, actual)
                actual = Returned((value, *gradient))
            if not agree(expected, actual, function.real):
                self.fail("native code differs", function.name, index, expected, actual)
            self.outcomes["native calls compared"] += 1
            if other := theirs.get(Call(function, point, is_gradient=True)):
                verdict = "agrees" if agree(expected, other, function.real) else "differs"
                self.outcomes[f"calls where swiftc {verdict}"] += 1


def check(
    functions: Sequence[Function], tool: Path, scratch: Path, *, natively: str | None, is_wide: bool
) -> Counter[str]:
    """`natively` is "plain", "sanitized", or None to leave `compile` out."""
    folder = scratch / f"derived-{functions[0].name}"
    folder.mkdir(exist_ok=True)
    checker = Checker(tool, folder, natively == "sanitized", Counter(functions=len(functions)))
    functions = checker.write(functions)
    accepted = checker.accepted_by(["differentiate", "--emit=binary", "-o", DERIVED], functions)
    passed = list(checker.judge(accepted)) if accepted else []
    if natively and passed:
        theirs: dict[Call, Outcome] = {}
        for build in [] if is_wide else build_all(functions, "-Onone", scratch):
            theirs |= native.run(build) if isinstance(build, Build) else {}
        for function in checker.compile(passed):
            checker.compare(function, theirs)
    return checker.outcomes


def finish(outcomes: Counter[str]) -> bool:
    """Prints the counts, and says whether the test has passed."""
    for outcome, count in sorted(outcomes.items()):
        print(f"{count:6} {outcome}")
    skipped = sum(count for outcome, count in outcomes.items() if outcome.startswith("skipped"))
    is_enough = outcomes["passed"] >= LEAST_PASSED * max(outcomes["functions"] - skipped, 1)
    if not is_enough:
        print(f"TOO FEW: at least {LEAST_PASSED:.0%} must pass")
    return is_enough and not any(outcome.startswith("FAULT") for outcome in outcomes)
