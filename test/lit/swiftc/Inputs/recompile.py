"""Compiles Swift files from their source and from their rewritten SIL, and compares the two.

A file with a line `// program` is run too; the others are libraries.
"""

import os
import subprocess
import sys
from pathlib import Path

FLAGS = ["-module-name", "Demo", "-package-name", "demo", "-suppress-warnings"]


def output(*command: str | Path) -> str:
    environment = {**os.environ, "SWIFT_DETERMINISTIC_HASHING": "1"}
    return subprocess.check_output(command, encoding="utf-8", env=environment)


def exported(file: str) -> set[str]:
    lines = output("llvm-readelf", "--symbols", file).splitlines()
    symbols = [line.split() for line in lines if " GLOBAL " in line]
    return {words[-1] for words in symbols if "HIDDEN" not in words and "UND" not in words}


def run(file: str) -> str:
    output("swiftc", file, "-lm", "-o", "program")
    return output("./program")


for source in map(Path, sys.argv[1:]):
    print(source.name, flush=True)
    is_program = "\n// program\n" in source.read_text(encoding="utf-8")
    compiler = ["swiftc", *FLAGS, *([] if is_program else ["-parse-as-library"]), str(source)]
    output(*compiler, "-c", "-o", "native.o")
    output(*compiler, "-emit-sil", "-o", "printed.sil")
    output("witness-opt", "printed.sil", "--for-swiftc", "-o", "rewritten.sil")
    output("witness-opt", "rewritten.sil", "--emit=none")
    expected = run("native.o") if is_program else ""
    for level in ("-O", "-Onone"):
        output("swiftc", "-frontend", "-c", *FLAGS, level, "rewritten.sil", "-o", "again.o")
        if is_program:
            assert (actual := run("again.o")) == expected, f"{level}: {actual} is not {expected}"
    differing = exported("native.o") ^ exported("again.o")
    assert not differing, f"only one exports {differing}"
