"""Compares `witness-opt run` with native Swift, with and without -O, bit for bit.

Usage: compare.py SOURCE.swift [FLAG...], in a scratch folder. A comment of the source is a case:

  // same: FUNCTION(ARGUMENT; ...) [pullback(SEED) | differential(TANGENT; ...)]
  // same or refused [at -LEVEL]: ...

`A|B` as an argument stands for one case with each. Both runs must give the same numbers, or both
must trap. The second form may also be `cannot-run`.
"""

import itertools
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CASE = re.compile(r"^// same(.*?): (\w+)\((.*?)\)(?: (\w+)\((.*)\))?$", re.MULTILINE)
VALUE = re.compile(r"(?<![\w.])(?:-?\d+\.?\d*(?:e[-+]?\d+)?|-?inf\b|nan\b|nil\b|true\b|false\b)")
SWIFTC = ["swiftc", "-module-name", "Cases", "-parse-as-library", "-suppress-warnings"]


class Case(NamedTuple):
    refusal: str
    function: str
    arguments: tuple
    linear_map: str
    seeds: tuple

    def as_swift(self):
        arguments, seeds = (
            re.sub(r"\bnan\b", ".nan", re.sub(r"\binf\b", ".infinity", ", ".join(words)))
            for words in (self.arguments, self.seeds)
        )
        if not self.linear_map:
            return f"print({self.function}({arguments}))"
        return (
            f"let (y, f) = valueWith{self.linear_map.title()}(at: {arguments}, of: {self.function})"
            f"; print(y, f({seeds}))"
        )

    def as_words(self):
        flag = {"": [], "pullback": ["--gradient"], "differential": ["--differential"]}
        seeds = [f"--seed={seed}" for seed in self.seeds]
        return [self.function, *self.arguments, *flag[self.linear_map], *seeds]


def read_cases(text):
    def expand(words):
        return itertools.product(*(word.split("|") for word in words.split("; ") if word))

    return [
        Case(refusal.strip(), function, point, linear_map, seed)
        for refusal, function, arguments, linear_map, seeds in CASE.findall(text)
        for point in expand(arguments)
        for seed in expand(seeds)
    ]


def outcome(*command):
    """The values that a command prints, each in one spelling, or else why there are none."""
    environment = {**os.environ, "SWIFT_BACKTRACE": "enable=no"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if command[0] == "./native" and result.returncode < 0 or "[run-failed]" in result.stderr:
        return "trap"
    if result.returncode:
        return result.stderr
    words = VALUE.findall(result.stdout.replace("-nan", "nan"))
    assert words, result.stdout
    return [repr(float(word)) if re.search(r"\d[.e]", word) else word for word in words]


def differences(index, case):
    expected = outcome("./native", str(index))
    found = []
    for level in ("Onone", "O"):
        actual = outcome("witness-opt", "run", f"{level}.wmod", *case.as_words())
        may_be_refused = case.refusal in ("or refused", f"or refused at -{level}")
        if actual != expected and not (may_be_refused and "[cannot-run]" in actual):
            found.append(f"-{level} {' '.join(case.as_words())}\n  {actual}\n  not {expected}")
    return found


def main():
    source = Path(sys.argv[1])
    cases = read_cases(source.read_text())
    functions = "".join(f"func case{n}() {{ {c.as_swift()} }}\n" for n, c in enumerate(cases))
    names = ", ".join(f"case{n}" for n in range(len(cases)))
    Path("Driver.swift").write_text(
        f"import _Differentiation\n{functions}@main enum Driver {{ static func main() {{\n"
        f"let all: [() -> Void] = [{names}]; all[Int(CommandLine.arguments[1])!]() }} }}\n"
    )
    swiftc = SWIFTC + sys.argv[2:]
    subprocess.run([*swiftc, "-wmo", source, "Driver.swift", "-o", "native"], check=True)
    for level in ("Onone", "O"):
        subprocess.run(
            [*swiftc, f"-{level}", "-emit-sil", source, "-o", f"{level}.sil"], check=True
        )
        subprocess.run(
            ["witness-opt", f"{level}.sil", "--emit=binary", "-o", f"{level}.wmod"], check=True
        )
    with ThreadPoolExecutor(2) as pool:
        found = list(itertools.chain(*pool.map(differences, itertools.count(), cases)))
    print(*found, f"{len(cases)} cases, {len(found)} differences", sep="\n")
    return int(bool(found) or not cases)


sys.exit(main())
