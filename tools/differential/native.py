"""Runs the code that swiftc compiled, whose outcomes are the ones to expect."""

from .compiler import OBJECT, Build
from .process import execute, outcome_of_compiled
from .program import MODULE, PULLBACK_SEED, Broke, Call, Function, Outcome, Skipped, calls_of

# It is a module of its own and is not optimized, so that it calls just the code that is in the SIL.
MAIN = """\
import _Differentiation
import {module}

let point = Int(CommandLine.arguments[2])!, isGradient = CommandLine.arguments[3] == "True"

func report<X: Differentiable, Real: Differentiable & BinaryFloatingPoint>(
  _ f: @escaping @differentiable(reverse) (X, Real, @noDerivative Int) -> Real,
  _ points: [(X, Real, Int)]
) where Real.TangentVector == Real {{
  let (x, y, n) = points[point]
  guard isGradient else {{ return print(f(x, y, n)) }}
  let (value, pullback) = valueWithPullback(at: x, y) {{ f($0, $1, n) }}
  print(value, pullback({seed}))
}}

switch CommandLine.arguments[1] {{
{cases}
default: break
}}
"""


def points_of(function: Function) -> str:
    points = (f"({', '.join(argument.swift for argument in point)})" for point in function.points)
    return f"[{', '.join(points)}]"


def case_of(function: Function) -> str:
    return f'case "{function.name}": report({function.name}, {points_of(function)})'


def run(build: Build) -> dict[Call, Outcome]:
    cases = "\n".join(map(case_of, build.functions))
    main = MAIN.format(module=MODULE, seed=PULLBACK_SEED, cases=cases)
    (build.folder / "main.swift").write_text(main, encoding="utf-8")
    linked = execute(build.folder, "swiftc", "-I.", "main.swift", OBJECT, "-o", "native")
    if linked.status != 0:
        return dict.fromkeys(calls_of(build.functions), Skipped(f"swiftc: {linked.first_error()}"))

    def outcome_of(call: Call) -> Outcome:
        function = call.function
        point = function.points.index(call.arguments)
        finished = execute(
            build.folder, "./native", function.name, str(point), str(call.is_gradient)
        )
        outcome = outcome_of_compiled(finished, function.real)
        return Skipped("swiftc's code crashed") if isinstance(outcome, Broke) else outcome

    return {call: outcome_of(call) for call in calls_of(build.functions)}
