"""Generating derivatives from SIL, beside the compiler that prints that SIL."""

import subprocess
from collections.abc import Callable
from pathlib import Path

from .harness import Bench, Command, duration, megabytes

PROGRAMS = Path(__file__).parent / "gradient-programs"
HEADER = "import Glibc\nimport _Differentiation\n"


def long_function(size: int) -> str:
    steps = (
        f"  if u > {step % 7} {{ u = sin(u) * x[{step % 5}] }} else {{ v[{step % 3}] += u }}\n"
        for step in range(size)
    )
    return (
        f"{HEADER}public func objective(_ x: [Double]) -> Double {{\n"
        f"  var u = x[0], v = x\n{''.join(steps)}  return u * v[1]\n}}\n"
    )


def deep_calls(size: int) -> str:
    levels = (
        f"func f{level + 1}(_ u: Double, _ x: [Double]) -> Double {{\n"
        f"  u > 1 ? f{level}(sin(u), x) * x[1] : cos(f{level}(u * x[0], x))\n}}\n"
        for level in range(size)
    )
    return (
        f"{HEADER}func f0(_ u: Double, _ x: [Double]) -> Double {{ u }}\n{''.join(levels)}"
        f"public func objective(_ x: [Double]) -> Double {{ f{size}(x[2], x) }}\n"
    )


def commands_for(bench: Bench, source: Path) -> tuple[Command, Command]:
    """Ours, and swiftc's, which has run."""
    module = bench.scratch / f"{source.stem}.sil"
    swiftc: Command = ["swiftc", "-parse-as-library", "-module-name", "Case", "-emit-sil", source]
    subprocess.run([*swiftc, "-suppress-warnings", "-o", module], check=True)
    ours: Command = [bench.tool, "differentiate", module, "--function=objective", "--replace"]
    bench.run_once(ours)
    return ours, swiftc


def time_growth(bench: Bench, title: str, program: Callable[[int], str], size: int) -> None:
    commands = []
    for count in 10 * size, size:
        source = bench.scratch / f"{program.__name__}{count}.swift"
        source.write_text(program(count))
        commands.append(commands_for(bench, source)[0])
    large, small = bench.measure(*commands, rounds=3)
    bench.row(f"{title}: time", duration(large), duration(small), large / small, at_most=12)
    more, less = (len(subprocess.check_output(command)) for command in commands)
    bench.row(f"{title}: output", megabytes(more), megabytes(less), more / less, at_most=12)


def run(bench: Bench) -> None:
    bench.heading("Generating derivatives", peer="swiftc -emit-sil")
    if not bench.swift_binaries:
        bench.row("swiftc", "", "not installed")
        return
    for source in sorted(PROGRAMS.glob("*.swift")):
        ours, peer = bench.measure(*commands_for(bench, source), rounds=3)
        bench.row(f"`{source.stem}`", duration(ours), duration(peer), peer / ours, at_least=10)

    bench.heading("Generating them at ten times the size", ours="Ten times", peer="As named")
    time_growth(bench, "100 branches in one function", long_function, 100)
    time_growth(bench, "100 nested calls", deep_calls, 100)
