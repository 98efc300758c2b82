"""Looking up one witness among many, and linking many modules."""

import subprocess
from pathlib import Path

from .harness import Bench, Command, duration

SCALAR = "$@convention(thin) (Float) -> Float"
VJP = "$@convention(thin) (Float) -> (Float, @owned @callee_guaranteed (Float) -> Float)"
KEY = "[reverse] [parameters 0] [results 0]"
WITNESSES_PER_MODULE = 20


def lookup_command(bench: Bench, witnesses: int) -> list[str | Path]:
    """Looks up the first function of a stored module."""
    text = bench.module(witnesses)
    stored = text.with_suffix(".wmod")
    subprocess.run([bench.tool, text, "--emit=binary", "-o", stored], check=True)
    with text.open(encoding="utf-8") as file:
        symbol = next(line.split()[1] for line in file if line.startswith("sil @"))
    return [bench.tool, "lookup", stored, symbol]


def symbol_of(module: int, function: int) -> str:
    return f"@$s6M{module:05}4f{function:03}yS2fF"


def module_text(number: int) -> str:
    """Each module needs the witnesses of the one before, and all have the same private name."""
    lines = [
        "sil_stage canonical",
        f"struct S{number} {{\n  @_hasStorage var x: Float\n}}",
        f"sil private @helper : {SCALAR} {{\nbb0(%0 : $Float):\n  return %0\n}}",
    ]
    for function in range(WITNESSES_PER_MODULE):
        own, use = symbol_of(number, function), ""
        if number:
            needed = f"{symbol_of(number - 1, function)} : {SCALAR}"
            lines += [f"sil {needed}", f"sil_differentiability_witness {KEY} {needed}"]
            use = f"  %2 = differentiability_witness_function [vjp] {KEY} {needed}\n"
        vjp = f"{own}TJrSpSr : {VJP}"
        lines += [
            f"sil {own} : {SCALAR} {{\nbb0(%0 : $Float):",
            f"  %1 = function_ref @helper : {SCALAR}\n{use}  return %0\n}}",
            f"sil {vjp}",
            f"sil_differentiability_witness {KEY} {own} : {SCALAR} {{\n  vjp: {vjp}\n}}",
        ]
    return "\n".join(lines) + "\n"


def compare(bench: Bench, name: str, large: Command, small: Command, at_most: float) -> None:
    slow, fast = bench.measure(large, small)
    bench.row(name, duration(slow), duration(fast), slow / fast, at_most=at_most)


def run(bench: Bench) -> None:
    bench.heading("Across modules", ours="Large", peer="Small")
    many, one = lookup_command(bench, 100_000), lookup_command(bench, 1)
    compare(bench, "`lookup` among 100,000 stored witnesses, and among 1", many, one, 2)

    files = [bench.scratch / f"link-{number}.sil" for number in range(1000)]
    for number, file in enumerate(files):
        file.write_text(module_text(number), encoding="utf-8")
    link: Command = [bench.tool, "link"]
    compare(
        bench, "`link` of 1,000 modules, and of 100", [*link, *files], [*link, *files[:100]], 12
    )
