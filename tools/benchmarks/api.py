"""Building, verifying, saving and looking up through the C++ and the C API, in CPU time."""

import filecmp
import json
import subprocess
import sys

from .harness import Bench, Command, duration

WITNESSES = 10_000


def run(bench: Bench) -> None:
    program = bench.tool.with_name("api-benchmark")
    command: Command = [program, str(WITNESSES), str(bench.seed), bench.scratch]
    times: dict[str, float] = json.loads(subprocess.check_output(command))
    if not filecmp.cmp(bench.scratch / "cxx.wmod", bench.scratch / "c.wmod", shallow=False):
        sys.exit("the C++ and the C API built different modules")

    bench.heading(f"Making a module of {WITNESSES:,} witnesses", ours="API", peer="Parser")
    for language in ["C++", "C"]:
        built, parsed = times[f"build/{language.lower()}"], times["parse"]
        name = f"Build in {language}"
        bench.row(name, duration(built), duration(parsed), parsed / built, at_least=1)

    bench.heading("The cost of the C API", ours="C", peer="C++")
    for job, name in [
        ("build", "Build"),
        ("verify", "Verify"),
        ("save", "Save"),
        ("lookup", "Look up every witness in the saved file"),
    ]:
        c, cxx = times[f"{job}/c"], times[f"{job}/c++"]
        bench.row(name, duration(c), duration(cxx), c / cxx, at_most=1.1)
