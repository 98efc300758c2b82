"""Lines per second beside the readers of MLIR and LLVM IR, on modules of like shape."""

import random
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import Bench, Command

FUNCTIONS = 10_000


def steps(rng: random.Random) -> Iterator[tuple[int, str, int]]:
    """As in tools/make-module: a value, its operation, and the earlier value that it also uses."""
    for value in range(1, rng.randint(2, 17)):
        yield value, rng.choice(["add", "sub", "mul", "div"]), rng.randrange(value)


def mlir_entry(rng: random.Random, name: str) -> Iterator[str]:
    yield f"func.func @{name}(%v0: f32, %b: f64, %c: i64) -> f32 {{"
    last = 0
    for last, operation, other in steps(rng):
        yield f"  %v{last} = arith.{operation}f %v{last - 1}, %v{other} : f32"
    yield f"  return %v{last} : f32\n}}"
    for kind in ["jvp", "vjp"]:
        yield f"func.func private @{name}_{kind}(f32, f64, i64) -> (f32, (f32, f64) -> f32)"


def llvm_entry(rng: random.Random, name: str) -> Iterator[str]:
    yield f"define float @{name}(float %v0, double %b, i64 %c) {{"
    last = 0
    for last, operation, other in steps(rng):
        yield f"  %v{last} = f{operation} float %v{last - 1}, %v{other}"
    yield f"  ret float %v{last}\n}}"
    for kind in ["jvp", "vjp"]:
        yield f"declare {{ float, ptr, ptr }} @{name}_{kind}(float, double, i64)"
    yield f"@{name}_witness = global {{ ptr, ptr }} {{ ptr @{name}_jvp, ptr @{name}_vjp }}"


def write_module(
    path: Path, entry: Callable[[random.Random, str], Iterator[str]], seed: int
) -> Path:
    rng = random.Random(seed)
    names = (f"s5Bench12flowNorm{number}ySfSf_SdSitF" for number in range(FUNCTIONS))
    path.write_text("".join(f"{line}\n" for name in names for line in entry(rng, name)))
    return path


def lines_of(path: Path) -> int:
    with path.open("rb") as file:
        return sum(1 for line in file if line.strip())


def find_llvm_tool(name: str) -> str | None:
    return next(
        filter(None, (shutil.which(f"{name}-{version}") for version in range(19, 30))),
        shutil.which(name),
    )


def run(bench: Bench) -> None:
    text = bench.module(FUNCTIONS)
    bench.heading("Lines per second, without blank ones, each in its own text")
    for name, flags, suffix, entry in [
        ("mlir-opt", [], "mlir", mlir_entry),
        ("opt", ["-S"], "ll", llvm_entry),
    ]:
        title, tool = " ".join([name, *flags]), find_llvm_tool(name)
        if not tool:
            bench.row(title, "", "not installed")
            continue
        theirs = write_module(bench.scratch / f"like.{suffix}", entry, bench.seed)
        command: Command = [tool, *flags, theirs]
        ours, peer = bench.measure([bench.tool, text], command)
        rate, peer_rate = lines_of(text) / ours, lines_of(theirs) / peer
        bench.speedups.append((f"Lines per second, beside {title}", rate / peer_rate))
        bench.row(title, f"{rate:,.0f}", f"{peer_rate:,.0f}", rate / peer_rate, at_least=2)
