"""Compiles a function's VJP, and compares it with the interpreter.

Usage: compare.py SCRATCH INPUT FUNCTION POINT...

A point is the function's scalars with commas between them. All results and gradients must have the
type of the first scalar.
"""

import ctypes
import math
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
TYPES: dict[str, Any] = {"float": ctypes.c_float, "double": ctypes.c_double, "i64": ctypes.c_int64}
SEED = 2


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"(?<![\w.])-?\d[\d.]*(?:e[-+]?\d+)?", text)]


def compile_module(scratch: Path, source: str) -> tuple[str, ctypes.CDLL]:
    ir, bitcode, code, library = (scratch.with_suffix(s) for s in [".ll", ".bc", ".o", ".so"])
    output("witness-opt", source, "--emit=llvm", "-o", ir)
    output("opt", "-O2", ir, "-o", bitcode)
    output("llc", "-relocation-model=pic", "-filetype=obj", bitcode, "-o", code)
    runtime = [f"-I{HERE.parents[3] / 'include'}", str(HERE / "counted-runtime.c")]
    output("cc", "-shared", "-fPIC", code, *runtime, "-lm", "-o", library)
    return ir.read_text(encoding="utf-8"), ctypes.CDLL(str(library))


def main(scratch: str, source: str, function: str, *points: str) -> None:
    ir, library = compile_module(Path(scratch), source)
    own = output("witness-opt", source, "--emit=llvm", f"--extract={function}")
    table, vjp = re.findall(r'@"(.*)" = constant .* ptr (@".*") }', own)[0]
    parameters = re.findall(re.escape(vjp) + r"\(ptr %v0, (.*)\) nounwind", ir)[0]
    types = [TYPES[parameter.split()[0]] for parameter in parameters.split(", ")]
    real, pointer = types[0], ctypes.c_void_p
    native = ctypes.CFUNCTYPE(None, pointer, *types)((pointer * 2).in_dll(library, table)[1])

    for point in points:
        words = point.split(",")
        run = ["witness-opt", "run", source, function, *words]
        value = numbers(output(*run))
        seeds = [SEED + index for index in range(len(value))]
        seed = str(tuple(seeds)) if len(seeds) > 1 else str(SEED)
        lines = output(*run, "--gradient", f"--seed={seed}").splitlines()
        gradient = [n for line in lines[1:] for n in numbers(line.partition("=")[2])]

        fields = [("value", real * len(value)), ("pullback", pointer), ("context", pointer)]
        result = type("Result", (ctypes.Structure,), {"_fields_": fields})()
        native(ctypes.byref(result), *(int(w) if w.isdigit() else float(w) for w in words))
        found = (real * len(gradient))()
        rest = [*(real for _ in seeds), pointer]
        if len(gradient) == 1:
            found[0] = ctypes.CFUNCTYPE(real, *rest)(result.pullback)(*seeds, result.context)
        else:
            ctypes.CFUNCTYPE(None, pointer, *rest)(result.pullback)(found, *seeds, result.context)
        library.witness_rt_release(pointer(result.context))

        for ours, theirs in zip([*result.value, *found], value + gradient, strict=True):
            if not math.isclose(ours, real(theirs).value, rel_tol=1e-14):
                sys.exit(f"{function} at {point}: {ours} natively, {theirs} interpreted")
        if leaked := ctypes.c_int.in_dll(library, "liveAllocations").value:
            sys.exit(f"{function} at {point}: {leaked} allocations are left")


if __name__ == "__main__":
    main(*sys.argv[1:])
