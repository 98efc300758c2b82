"""The main job beside sil-opt, with every check and comment on."""

import subprocess
from pathlib import Path

from .harness import Bench, Command, duration, megabytes


def beside_sil_opt(bench: Bench) -> float:
    """Returns our bytes per second from text to text."""
    text, small = bench.module(10_000), bench.module(1)
    stored, sib = bench.scratch / "module.wmod", bench.scratch / "module.sib"
    peer: Command = ["sil-opt", "-module-name", "Bench"]
    jobs: list[tuple[str, Command, Command, float]] = [
        ("Text to text", [text], [text], 75),
        (
            "Text to binary",
            [text, "--emit=binary", "-o", stored],
            [text, "-emit-sib", "-o", sib],
            70,
        ),
        ("Binary to text", [stored], [sib], 30),
        ("One witness, text to text", [small], [small], 20),
    ]

    bench.heading(
        f"A generated module of 10,000 witnesses ({megabytes(text.stat().st_size)})", peer="sil-opt"
    )
    results = []
    for name, ours, theirs, target in jobs:
        if bench.swift_binaries:
            results.append(bench.measure([bench.tool, *ours], [*peer, *theirs]))
            bench.speedup(name, results[-1][0], results[-1][1], target)
        else:
            results.append(bench.measure([bench.tool, *ours]))
            bench.row(name, duration(results[-1][0]), "not installed")
    if bench.swift_binaries:
        peak, peer_peak = bench.peak_bytes([bench.tool, text]), bench.peak_bytes([*peer, text])
        for name, size, peer_size, most in [
            ("Peak memory, text to text", peak, peer_peak, 1 / 6),
            ("Size of the binary", stored.stat().st_size, sib.stat().st_size, 0.5),
        ]:
            bench.row(name, megabytes(size), megabytes(peer_size), size / peer_size, at_most=most)
    return text.stat().st_size / results[0][0]


def json_beside_text(bench: Bench) -> None:
    command: Command = [bench.tool, bench.module(10_000)]
    json, text = bench.measure([*command, "--emit=json"], command)
    bench.heading("JSON beside text", ours="JSON", peer="Text")
    bench.row("10,000 witnesses", duration(json), duration(text), json / text, at_most=2)


def dump_toolchain_module(bench: Bench, binaries: Path, name: str) -> Path | None:
    module = next(
        (binaries.parent / "lib/swift").glob(f"linux/{name}.swiftmodule/*.swiftmodule"), None
    )
    path = bench.scratch / f"{name}.sil"
    if module:
        bench.run_once(["sil-opt", module, "-module-name", name, "-o", path])
    return path if module else None


def real_output(bench: Bench, binaries: Path, generated_rate: float) -> None:
    bench.heading("Real compiler output, text to text", ours="Real", peer="Generated")
    for name in ["Swift", "_Differentiation"]:
        if path := dump_toolchain_module(bench, binaries, name):
            rate = path.stat().st_size / bench.measure([bench.tool, path])[0]
            bench.row(
                f"Module `{name}` ({megabytes(path.stat().st_size)})",
                f"{megabytes(rate)}/s",
                f"{megabytes(generated_rate)}/s",
                rate / generated_rate,
                at_least=0.5,
            )


def demangling(bench: Bench, binaries: Path) -> None:
    libraries = sorted((binaries.parent / "lib/swift/linux").glob("lib*.so"))
    if not libraries:
        return
    command: Command = ["nm", "-D", "--defined-only", "--format=just-symbols", *libraries]
    listed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    symbols = sorted({name for name in listed.split() if name.startswith("$s")})
    path = bench.scratch / "symbols.txt"
    path.write_text("\n".join(symbols) + "\n", encoding="utf-8")
    ours, peer = bench.measure(
        [bench.tool, "demangle"],
        [binaries / "swift-demangle", "--simplified", "--compact"],
        stdin=path,
    )
    bench.heading("The symbols of the toolchain's libraries", peer="swift-demangle")
    bench.speedup(f"Demangle {len(symbols):,} symbols", ours, peer, 2)


def run(bench: Bench) -> None:
    rate = beside_sil_opt(bench)
    json_beside_text(bench)
    if bench.swift_binaries:
        real_output(bench, bench.swift_binaries, rate)
        demangling(bench, bench.swift_binaries)
