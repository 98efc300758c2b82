"""The gradients that `witness-opt compile` makes beside swiftc's, from one Swift client.

Ours come from the plain programs in gradient-programs. swiftc gets the faster of the plain one and
the one in `tuned`, which works around its faults. If ENZYME_PYTHON names a Python that has
`enzyme-ad` 0.0.16, Enzyme is timed too, on the same mathematics in C.
"""

import csv
import math
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from . import _enzyme
from .harness import Bench, Command, duration

PROGRAMS = Path(__file__).parent / "gradient-programs"
SWIFTC = ["swiftc", "-parse-as-library", "-wmo", "-module-name", "Bench", "-suppress-warnings"]

# The plain program has its JVP only once that is compiled.
JVP_CLIENT = """
public func slope(_ x: [Double], _ n: Int) -> Double { objectiveJVP(x, n).differential(.init(x)) }
"""


@dataclass(frozen=True)
class Timing:
    inputs: int
    value: float
    checksum: float
    primal: float
    gradient: float
    peak: float


@dataclass(frozen=True)
class Result:
    """Of one program, at its large size."""

    name: str
    ours: Timing
    theirs: Timing
    tenfold: Timing
    jvp: float
    enzyme: float | None
    compiling: list[float]


def output(*command: str | Path) -> str:
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def time_client(client: Path, size: int) -> Timing:
    # A process starts with its parent's peak memory, so a small parent runs it.
    printed = output("sh", "-c", '"$@"; exit', "sh", client, str(size))
    _, inputs, value, checksum, _, *measured = map(float, printed.split())
    return Timing(int(inputs), value, checksum, *measured)


class Builder:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.folder = bench.scratch / "gradients"
        self.folder.mkdir()
        # All programs have the same interface.
        interface = self.folder / "interface.swift"
        interface.write_text("public func slope(_ x: [Double], _ n: Int) -> Double { 0 }")
        module = self.folder / "Bench.swiftmodule"
        output(*SWIFTC, "-emit-module", PROGRAMS / "lse.swift", interface, "-o", module)
        client: Command = ["swiftc", "-O", "-I", self.folder, "-c", PROGRAMS / "client/main.swift"]
        output(*client, "-o", self.folder / "main.o")
        output(*client, "-DJVP", "-o", self.folder / "jvp.o")
        (self.folder / "slope.swift").write_text(JVP_CLIENT)

    def compiler(self, source: Path) -> Command:
        options = ["--module-name=Bench", "--function=objective", "--wrt=x"]
        return [self.bench.tool, "compile", source, *options, "-o", self.folder / source.stem]

    def link(self, name: str, main: str, sources: list[Path], *objects: Path) -> Path:
        library, client = self.folder / f"{name}.o", self.folder / f"{name}-{main}"
        output(*SWIFTC, "-O", "-c", *sources, "-o", library)
        inputs = [self.folder / f"{main}.o", library, *objects]
        output("swiftc", *inputs, "-lswift_Differentiation", "-lm", "-o", client)
        return client

    def ours(self, source: Path, main: str) -> Path:
        self.bench.run_once(self.compiler(source))
        made = self.folder / source.stem
        sources = [source, made / "Derivatives.swift", self.folder / "slope.swift"]
        return self.link(source.stem, main, sources, made / "Derivatives.o")


def time_enzyme(builder: Builder, name: str, size: int, ours: Timing) -> float | None:
    python, binaries = os.environ.get("ENZYME_PYTHON"), builder.bench.swift_binaries
    if not python or not binaries:
        return None
    objectives = PROGRAMS / "objectives.inc"
    program = _enzyme.build(python, binaries / "clang", objectives, name, builder.folder)
    checksum, seconds = map(float, output(program, str(size), str(ours.inputs)).split())
    if not math.isclose(checksum, ours.checksum, rel_tol=1e-3):
        sys.exit(f"Enzyme's gradient of {name} differs")
    return seconds


def measure(bench: Bench, builder: Builder, row: dict[str, str]) -> Result:
    name = row["name"]
    plain, tuned = PROGRAMS / f"{name}.swift", PROGRAMS / f"tuned/{name}.swift"
    client = builder.ours(plain, "main")
    peers = {builder.link(f"{name}-plain", "main", [plain]): float(row["plain_large"])}
    if tuned.exists():
        peers[builder.link(f"{name}-tuned", "main", [tuned])] = math.inf

    small, large = int(row["small"]), int(row["large"])
    for size in small, large:
        timings = [time_client(peer, size) for peer, largest in peers.items() if size <= largest]
        theirs, ours = min(timings, key=lambda timing: timing.gradient), time_client(client, size)
        if not (
            math.isclose(ours.value, theirs.value, rel_tol=1e-6)
            and math.isclose(ours.checksum, theirs.checksum, rel_tol=1e-3)
        ):
            sys.exit(f"{name} at {size} gives {ours}, not {theirs}")
        times = duration(ours.gradient), duration(theirs.gradient)
        bench.row(f"`{name}`, n = {size:,}", *times, theirs.gradient / ours.gradient, at_least=10)
    bench.speedups.append((f"Gradient of {name}", theirs.gradient / ours.gradient))

    swiftc: Command = [*SWIFTC, "-O", "-c", plain, "-o", builder.folder / "timed.o"]
    # Each run must start from the source, as it does after an edit.
    edited = builder.folder / plain.name
    edited.write_bytes(plain.read_bytes())
    touching: Command = ["sh", "-c", 'touch "$0" && exec "$@"', edited, *builder.compiler(edited)]
    return Result(
        name,
        ours,
        theirs,
        time_client(client, 10 * large),
        time_client(builder.ours(plain, "jvp"), large).gradient,
        time_enzyme(builder, name, large, ours),
        bench.measure(touching, swiftc, rounds=3),
    )


def run(bench: Bench) -> None:
    def compare(name: str, ours: float, peer: float, at_most: float | None = None) -> None:
        bench.row(name, duration(ours), duration(peer), ours / peer, at_most=at_most)

    bench.heading("Gradients, from Swift", peer="swiftc -O")
    if not bench.swift_binaries:
        bench.row("swiftc", "", "not installed")
        return
    builder = Builder(bench)
    with (PROGRAMS / "sizes.tsv").open() as table:
        results = [measure(bench, builder, row) for row in csv.DictReader(table, delimiter="\t")]
    speedup = geometric_mean(each.theirs.gradient / each.ours.gradient for each in results)
    bench.row("Geometric mean at the large size", "", "", speedup, at_least=50)
    memory = geometric_mean(each.ours.peak / each.theirs.peak for each in results)
    bench.row("Peak memory, in the same mean", "", "", memory, at_most=1 / 3)

    bench.heading("Gradients beside Enzyme's", peer="Enzyme")
    timed = [(each.name, each.ours.gradient, each.enzyme) for each in results if each.enzyme]
    for name, ours, enzyme in timed:
        compare(f"`{name}`", ours, enzyme)
    if timed:
        mean = geometric_mean(ours / enzyme for _, ours, enzyme in timed)
        bench.row("Geometric mean of the time beside Enzyme's", "", "", mean, at_most=1.5)
    else:
        bench.row("Enzyme", "", "not installed")

    bench.heading("Gradients at ten times the size", ours="Tenfold", peer="Large")
    for each in results:
        compare(f"`{each.name}` tenfold", each.tenfold.gradient, each.ours.gradient, at_most=20)

    bench.heading("A JVP and its differential", peer="The function")
    for each in results:
        compare(f"JVP of `{each.name}`", each.jvp, each.ours.primal, at_most=3)

    bench.heading("Compiling", peer="swiftc -O")
    for each in results:
        compare(f"Compiling `{each.name}`", each.compiling[0], each.compiling[1], at_most=3)
