"""Every subcommand, on a small module, a large generated one and a large real one."""

import re
from pathlib import Path

from .core import dump_toolchain_module
from .harness import Bench, Command, duration


def jobs(module: Path, stored: Path, original: str | None) -> dict[str, Command | None]:
    """None stands for a job that the module gives no work."""
    witness = f"{original[2:]}WJrSpSr" if original else ""
    return {
        "Text to text": [module],
        "`--emit=binary`": [module, "--emit=binary"],
        "Binary to text": [stored],
        "`--emit=json`": [module, "--emit=json"],
        "`--emit=llvm`": [module, "--emit=llvm"] if original else None,
        "`--strip-bodies`": [module, "--strip-bodies"],
        "`--extract`": [module, f"--extract={original}"] if original else None,
        "`--verify-roundtrip`": [module, "--verify-roundtrip"],
        "`list`": ["list", module],
        "`lookup`, stored": ["lookup", stored, original] if original else None,
        "`link`": ["link", module],
        "`explain`, stored": ["explain", witness, "-I", stored] if original else None,
        "`diff` with itself": ["diff", module, module],
        "`run`": ["run", module, original, "1.5"] if original else None,
    }


def find_unary_original(module: Path) -> str | None:
    pattern = re.compile(r"^sil_diff.*\] @(\S+) : \S+ \((Float|Double)\) ->", re.MULTILINE)
    found = pattern.search(module.read_text(encoding="utf-8"))
    return found[1] if found else None


def run(bench: Bench) -> None:
    modules = {"100 witnesses": bench.module(100), "10,000 witnesses": bench.module(10_000)}
    if bench.swift_binaries and (
        real := dump_toolchain_module(bench, bench.swift_binaries, "Swift")
    ):
        modules["Module `Swift`"] = real

    rows: dict[str, list[str]] = {}
    for module in modules.values():
        stored = module.with_suffix(".wmod")
        bench.run_once([bench.tool, module, "--emit=binary", "-o", stored])
        for name, arguments in jobs(module, stored, find_unary_original(module)).items():
            taken = bench.measure([bench.tool, *arguments], rounds=1) if arguments else []
            rows.setdefault(name, []).append(duration(taken[0]) if taken else "")
    print(f"\n### Every command\n\n| | {' | '.join(modules)} |\n|---|{'--:|' * len(modules)}")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
