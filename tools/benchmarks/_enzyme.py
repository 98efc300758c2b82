"""Builds Enzyme's gradients of the benchmarks in C, with the package `enzyme-ad` 0.0.16."""

import re
import struct
import subprocess
from pathlib import Path

# The package has its own Clang and Enzyme, and writes IR whose `entry` is the gradient.
GENERATE = """
import sys
from enzyme_ad.jax import enzyme_call, primitives

objectives, name, output = sys.argv[1:]
source = open(objectives).read() + '''
extern int enzyme_dup, enzyme_const;
extern "C" void __enzyme_autodiff(...);
static void store(const double *__restrict x, long n, double *__restrict value) {
  *value = %s(x, n);
}
template <class A, class B> void f(A &gradient, A &value, const A &x, const B &n) {
  double seed = 1;
  __enzyme_autodiff(store, enzyme_dup, (const double *)&x, (double *)&gradient,
                    enzyme_const, *(const long *)&n, enzyme_dup, (double *)&value, &seed);
}''' % name
one = ("double", [1])
flags = ("-resource-dir", primitives.resource_dir()) + primitives.cflags()
enzyme_call.compile_to_llvm(
    output, source, "f", [one, one], [one, ("int64_t", [1])], flags, primitives.LANG_CPP, False, "")
"""

# As client/main.swift does, with the same inputs and checksum.
CLIENT = """
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void entry(void **outputs, void **inputs);

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(int argc, char **argv) {
  long n = atol(argv[1]), count = atol(argv[2]);
  double *x = malloc(8 * count), *slopes = malloc(8 * count), value, best = INFINITY, checksum = 0;
  for (long i = 0; i < count; i++)
    x[i] = 0.5 + 0.25 * sin(1.7 * i + 0.3);
  void *outputs[] = {slopes, &value}, *inputs[] = {x, &n};
  double start = now();
  for (int samples = 0; samples < 5 || now() - start < 0.4; samples++) {
    double before = now();
    memset(slopes, 0, 8 * count);
    entry(outputs, inputs);
    best = fmin(best, now() - before);
  }
  for (long i = 0; i < count; i++)
    checksum += slopes[i] * (1 + 0.5 * cos(0.9 * i));
  printf("%.17g %g\\n", checksum, best);
}
"""

# That IR is for a newer LLVM than the toolchain's.
DOWNGRADES = [
    (r".*llvm\.lifetime.*|, target_mem\d*: [a-z]+| nocreateundeforpoison", ""),
    (r"(distinct !\{!\d+), i1 (true|false),", r"\1,"),
    (r" -inf\b", " 0xFFF0000000000000"),
    (r" \+inf\b", " 0x7FF0000000000000"),
]


def hexadecimal(value: float) -> str:
    return "0x" + struct.pack(">d", value).hex().upper()


def downgrade(line: str) -> str:
    def from_bits(match: re.Match[str]) -> str:
        raw = bytes.fromhex(match[1])
        return hexadecimal(struct.unpack(">d" if len(raw) == 8 else ">f", raw)[0])

    def from_single(match: re.Match[str]) -> str:
        return hexadecimal(struct.unpack("f", struct.pack("f", float(match[0])))[0])

    for pattern, replacement in DOWNGRADES:
        line = re.sub(pattern, replacement, line)
    line = re.sub(r"\bf0x([0-9A-F]+)", from_bits, line)
    if re.search(r"\bfloat\b", line) and "double" not in line:
        line = re.sub(r"-?\d\.\d+e[+-]\d+", from_single, line)
    return line


def build(python: str, clang: Path, objectives: Path, name: str, folder: Path) -> Path:
    """A program that takes `n` and the number of inputs, and prints a checksum and seconds."""
    ir, client, program = folder / "enzyme.ll", folder / "enzyme.c", folder / "enzyme"
    subprocess.run([python, "-c", GENERATE, objectives, name, ir], capture_output=True, check=True)
    ir.write_text("\n".join(map(downgrade, ir.read_text().splitlines())))
    client.write_text(CLIENT)
    subprocess.run([clang, "-O2", "-w", ir, client, "-lm", "-o", program], check=True)
    return program
