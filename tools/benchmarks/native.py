"""Lowered gradients beside those that `swiftc -O` builds from the same source.

Each side calls the VJP in a library, calls the pullback, and releases it. Swift's caller names the
VJP's symbol, since `gradient(at:of:)` would add the cost of its own closures.
"""

import math
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from .harness import ROOT, Bench
from .other_irs import find_llvm_tool

LIBRARY = """
import _Differentiation
#if canImport(Glibc)
import Glibc
#else
import Darwin
#endif

@differentiable(reverse)
public func ratio(_ x: Double, _ y: Double) -> Double { (x * y - 3) / (1 + y * y) }

@differentiable(reverse)
public func decay(_ x: Double, _ y: Double) -> Double { exp(-y * x) * cos(x) }

@differentiable(reverse)
public func huber(_ x: Double, _ y: Double) -> Double {
  if x > y { return y * (x - 0.5 * y) }
  return 0.5 * x * x
}

@differentiable(reverse)
public func swing(_ x: Double, _ y: Double) -> Double {
  var angle = x
  for _ in 0..<100 { angle -= 0.01 * y * sin(angle) }
  return angle
}
"""

SWIFT_CALLER = """
@_silgen_name("$s7Kernels5{name}yS2d_SdtFTJrSSpSr")
func vjp(_ x: Double, _ y: Double) -> (Double, (Double) -> (Double, Double))

func measure() -> Double {{
  var sum = 0.0
  for i in 0..<{calls} {{
    let (dx, dy) = vjp(Double(i & 15) / 8, 0.75).1(1)
    sum += dx + dy
  }}
  return sum
}}
print(measure())
"""

C_CALLER = """
#include "witness/Runtime/Runtime.h"
#include <stdio.h>

typedef void Pullback(double *, double, void *);
typedef struct {{ double value; Pullback *pullback; void *context; }} Result;
extern const struct {{ void *jvp; void (*vjp)(Result *, double, double); }}
    witness_native_7Kernels5{name}yS2d_SdtFWJrSSpSr;

int main(void) {{
  double sum = 0, gradient[2];
  for (int i = 0; i < {calls}; ++i) {{
    Result result;
    witness_native_7Kernels5{name}yS2d_SdtFWJrSSpSr.vjp(&result, (i & 15) / 8.0, 0.75);
    result.pullback(gradient, 1, result.context);
    witness_rt_release(result.context);
    sum += gradient[0] + gradient[1];
  }}
  printf("%.17g\\n", sum);
}}
"""


@dataclass(frozen=True)
class Kernel:
    # Five letters, as the callers' symbols say.
    name: str
    title: str
    calls: int


KERNELS = [
    Kernel("ratio", "Arithmetic", 10_000_000),
    Kernel("decay", "Maths functions", 4_000_000),
    Kernel("huber", "A branch", 4_000_000),
    Kernel("swing", "A loop of 100 steps", 20_000),
]


def run(bench: Bench) -> None:
    bench.heading("One gradient, natively", peer="swiftc -O")
    opt, llc = find_llvm_tool("opt"), find_llvm_tool("llc")
    if not (bench.swift_binaries and opt and llc):
        bench.row("swiftc, opt and llc", "", "not installed")
        return
    folder = bench.scratch / "native"
    folder.mkdir()

    def do(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=folder, text=True)

    (folder / "Kernels.swift").write_text(LIBRARY)
    library = ["swiftc", "-O", "-parse-as-library", "-module-name", "Kernels", "Kernels.swift"]
    do(*library, "-c", "-o", "theirs.o")
    do(*library, "-emit-sil", "-o", "Kernels.sil")
    do(bench.tool, "Kernels.sil", "--emit=llvm", "-o", "ours.ll")
    do(opt, "-O2", "ours.ll", "-o", "ours.bc")
    do(llc, "-O2", "-relocation-model=pic", "-filetype=obj", "ours.bc", "-o", "ours.o")

    runtime = bench.tool.parents[1] / "lib/libwitness-rt.a"
    for kernel in KERNELS:
        (folder / "main.swift").write_text(SWIFT_CALLER.format(**vars(kernel)))
        (folder / "main.c").write_text(C_CALLER.format(**vars(kernel)))
        do("swiftc", "-O", "main.swift", "theirs.o", "-o", "theirs")
        do("cc", "-O2", "-I", ROOT / "include", "main.c", "ours.o", runtime, "-lm", "-o", "ours")
        if not math.isclose(float(do("./ours")), float(do("./theirs"))):
            sys.exit(f"the gradients of {kernel.name} differ")
        ours, peer = bench.measure([folder / "ours"], [folder / "theirs"])
        times = (f"{seconds / kernel.calls * 1e9:.0f} ns" for seconds in (ours, peer))
        bench.row(kernel.title, next(times), next(times), ours / peer, at_most=1.2)
