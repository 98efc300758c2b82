"""Compares `witness-opt run` with native Swift, bit for bit, with and without -O and a toolchain.

Usage: compare.py SOURCE.swift [FLAG...], in a scratch folder. A comment of the source is a case:

  // same: FUNCTION(ARGUMENT; ...) [pullback(SEED) | differential(TANGENT; ...)]
  // same or refused [at -LEVEL]: ...
  // same [trap] [with a toolchain]: ...

`A|B` as an argument stands for one case with each. Both runs must give the same numbers, or both
must trap. The second form may also be `cannot-run`, and so may one `with a toolchain` when there is
none. A `trap` must also have the first clause of Swift's message, if Swift gives one, at -Onone.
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
MESSAGE = re.compile(r"(?:Fatal error|Precondition failed): (.*?)(?:[.:;] |\.?$)", re.MULTILINE)
SWIFTC = ["swiftc", "-module-name", "Cases", "-parse-as-library", "-suppress-warnings"]


class Case(NamedTuple):
    qualifier: str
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

    def may_be_refused(self, level, has_toolchain):
        return self.qualifier in ("or refused", f"or refused at -{level}") or (
            self.qualifier.endswith("with a toolchain") and not has_toolchain
        )


def read_cases(text):
    def expand(words):
        return itertools.product(*(word.split("|") for word in words.split("; ") if word))

    return [
        Case(qualifier.strip(), function, point, linear_map, seed)
        for qualifier, function, arguments, linear_map, seeds in CASE.findall(text)
        for point in expand(arguments)
        for seed in expand(seeds)
    ]


def outcome(*command):
    """The values that a command prints, each in one spelling, or else "trap"; and its errors."""
    environment = {**os.environ, "SWIFT_BACKTRACE": "enable=no"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if command[0] == "./native" and result.returncode < 0 or "[run-failed]" in result.stderr:
        return "trap", result.stderr
    if result.returncode:
        return None, result.stderr
    words = VALUE.findall(result.stdout.replace("-nan", "nan"))
    assert words, result.stdout
    return [repr(float(word)) if re.search(r"\d[.e]", word) else word for word in words], ""


def differences(index, case):
    expected, native_errors = outcome("./native", str(index))
    is_trap = case.qualifier.startswith("trap")
    assert expected == "trap" if is_trap else expected, case
    message = is_trap and MESSAGE.search(native_errors)
    for level, flags in itertools.product(("Onone", "O"), ([], ["--toolchain=none"])):
        words = [f"{level}.wmod", *flags, *case.as_words()]
        actual, errors = outcome("witness-opt", "run", *words)
        if "[cannot-run]" in errors and case.may_be_refused(level, has_toolchain=not flags):
            continue
        if actual != expected or message and level == "Onone" and message[1] not in errors:
            yield f"{' '.join(words)}\n  {actual} {errors}\n  not {expected} {native_errors}"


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
        lists = pool.map(lambda numbered: list(differences(*numbered)), enumerate(cases))
        found = list(itertools.chain(*lists))
    print(*found, f"{len(cases)} cases, {len(found)} differences", sep="\n")
    return int(bool(found) or not cases)


sys.exit(main())
