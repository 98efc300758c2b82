"""Compares outcomes, prints each fault as it is found, and keeps the counts."""

import math
import re
import shlex
from collections import Counter
from dataclasses import dataclass, field

from .executors import EXECUTORS, Executor
from .interpreted import arguments_of
from .program import Call, Function, Outcome, Returned, Skipped

# Both sides do the same IEEE operations with the same C library. But LLVM rewrites some calls, such
# as `pow(x, 2)`, and the interpreter's own derivatives may round otherwise than Swift's.
TOLERANCE = {"Float": 1e-5, "Double": 1e-12}


def agree(expected: Outcome, actual: Outcome, real: str) -> bool:
    if not (isinstance(expected, Returned) and isinstance(actual, Returned)):
        return expected == actual
    return len(expected.numbers) == len(actual.numbers) and all(
        math.isclose(a, b, rel_tol=TOLERANCE[real]) or (math.isnan(a) and math.isnan(b))
        for a, b in zip(expected.numbers, actual.numbers, strict=True)
    )


@dataclass
class Tally:
    # Of the calls that were compared, how many ended in each way natively.
    compared: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    differences: int = 0


class Report:
    def __init__(self) -> None:
        self.tallies = {executor: Tally() for executor in EXECUTORS}
        self.faulty: set[tuple[Executor, Function]] = set()
        self.verified = 0
        self.verifier_errors = 0

    def add(self, executor: Executor, call: Call, expected: Outcome, actual: Outcome) -> None:
        tally = self.tallies[executor]
        for outcome in (expected, actual):
            if isinstance(outcome, Skipped):
                # Reasons that differ only in a generated name are one reason.
                tally.skipped[re.sub(r"\b[a-z]\d+(_\d+)?\b", "_", outcome.reason)] += 1
                return
        if isinstance(expected, Returned):
            tally.compared["finite" if expected.is_finite() else "not finite"] += 1
        else:
            tally.compared["traps"] += 1
        function = call.function
        if agree(expected, actual, function.real):
            return
        tally.differences += 1
        if (executor, function) not in self.faulty:
            self.faulty.add((executor, function))
            print(f"DIFFERENT  {executor.name}: {shlex.join(arguments_of(call))}")
            print(f"  features {', '.join(function.features)}")
            print(f"  native   {expected}\n  ours     {actual}", flush=True)

    def add_verdict(self, subject: str, errors: str) -> None:
        self.verified += 1
        if errors:
            self.verifier_errors += 1
            print(f"NOT VERIFIED  {subject}\n{errors}", flush=True)

    def finish(self) -> bool:
        """Prints the counts, and says whether the test has passed."""
        has_passed = self.verifier_errors == 0
        print(f"verifier: {self.verified} modules, {self.verifier_errors} with errors")
        for executor, tally in self.tallies.items():
            compared = tally.compared.total()
            calls = compared + tally.skipped.total()
            kinds = ", ".join(f"{count} {kind}" for kind, count in tally.compared.most_common())
            print(
                f"{executor.name}: {compared} of {calls} calls compared ({kinds}),"
                f" {tally.differences} different"
            )
            for reason, count in tally.skipped.most_common():
                print(f"  {count:6} not compared: {reason}")
            is_enough = compared >= executor.least_compared * calls
            if not is_enough:
                print(f"  TOO FEW: at least {executor.least_compared:.0%} must be compared")
            has_passed &= is_enough and tally.differences == 0
        return has_passed
