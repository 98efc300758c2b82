"""Measures whole processes, and reports ratios against their targets."""

import html
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
Command = Sequence[str | Path]

REPORT_PEAK = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, file, os.devnull, os.O_WRONLY, 0) for file in (1, 2)]
child = os.posix_spawn(sys.argv[1], sys.argv[2:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(status != 0)
"""


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def megabytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB"


class Bench:
    """What suites measure and report with. Its `scratch` folder lasts for the run."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.tool = ROOT / "build/bin/witness-opt"
        self.scratch = Path(tempfile.mkdtemp(prefix="witness-bench-"))
        self.missed: list[str] = []
        self.speedups: list[tuple[str, float]] = []
        swiftc = shutil.which("swiftc")
        self.swift_binaries = Path(swiftc).resolve().parent if swiftc else None

    def __enter__(self) -> "Bench":
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self.scratch)

    def module(self, witnesses: int) -> Path:
        """A generated module with this many witnesses."""
        path = self.scratch / f"generated-{witnesses}.sil"
        if not path.exists():
            with path.open("wb") as file:
                command: Command = [ROOT / "tools/make-module", str(witnesses)]
                subprocess.run([*command, f"--seed={self.seed}"], stdout=file, check=True)
        return path

    def _resolve(self, command: Command) -> tuple[str | Path, Command]:
        """A command named `sil-opt` runs the one inside the toolchain."""
        if command[0] == "sil-opt" and self.swift_binaries:
            arguments = [self.swift_binaries / "sil-opt", *command[1:]]
            return self.swift_binaries / "swift-frontend", arguments
        return command[0], command

    def run_once(self, command: Command, stdin: Path | None = None, status: int = 0) -> float:
        """Discards the output, and returns the seconds taken."""
        executable, arguments = self._resolve(command)
        with open(stdin or os.devnull, "rb") as source, tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            result = subprocess.call(
                arguments,
                executable=executable,
                stdin=source,
                stdout=subprocess.DEVNULL,
                stderr=errors,
            )
            seconds = time.perf_counter() - start
            if result != status:
                errors.seek(0)
                sys.exit(f"{command} gave status {result}:\n{errors.read(2000)!r}")
        return seconds

    def peak_bytes(self, command: Command) -> int:
        """A process starts with its parent's peak, so a small parent runs it."""
        executable, arguments = self._resolve(command)
        launcher: Command = [sys.executable, "-ISc", REPORT_PEAK, executable, *arguments]
        peak = int(subprocess.run(launcher, stdout=subprocess.PIPE, check=True).stdout)
        return peak * (1 if sys.platform == "darwin" else 1024)

    def _median(self, command: Command, stdin: Path | None, status: int) -> float:
        end = time.perf_counter() + 0.5
        taken = [self.run_once(command, stdin, status)]
        while time.perf_counter() < end:
            taken.append(self.run_once(command, stdin, status))
        return statistics.median(taken)

    def measure(
        self, *commands: Command, rounds: int = 7, stdin: Path | None = None, status: int = 0
    ) -> list[float]:
        """The seconds of one command, or of two that are to be compared.

        A machine's speed can change within seconds, so two take turns, and both times are from
        the round with the median ratio.
        """
        taken = [[self._median(each, stdin, status) for each in commands] for _ in range(rounds)]
        taken.sort(key=lambda times: times[0] / times[1] if times[1:] else times[0])
        return taken[rounds // 2]

    def heading(self, title: str, ours: str = "witness-opt", peer: str = "Peer") -> None:
        print(f"\n### {title}\n\n| | {ours} | {peer} | Ratio | Target |\n|---|--:|--:|--:|--:|")

    def row(
        self,
        name: str,
        ours: str,
        peer: str = "",
        ratio: float | None = None,
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        target = f"≥ {at_least:g}" if at_least else f"≤ {at_most:.3g}" if at_most else ""
        if ratio is not None and not (at_least or 0) <= ratio <= (at_most or ratio):
            self.missed.append(name)
            target += " (missed)"
        shown = "" if ratio is None else f"{ratio:.3g}"
        print(f"| {name} | {ours} | {peer} | {shown} | {target} |", flush=True)

    def speedup(self, name: str, ours: float, peer: float, at_least: float | None = None) -> None:
        """A row of two times, whose ratio also goes into the chart."""
        self.speedups.append((name, peer / ours))
        self.row(name, duration(ours), duration(peer), peer / ours, at_least=at_least)

    def chart(self) -> str:
        longest = max((ratio for _, ratio in self.speedups), default=1)
        parts = ['<text x="10" y="22" font-weight="bold">Times as fast as the peer</text>']
        for row, (name, ratio) in enumerate(self.speedups):
            y, width = 36 + 24 * row, 340 * ratio / longest
            parts += [
                f'<text x="300" y="{y + 14}" text-anchor="end">{html.escape(name)}</text>',
                f'<rect x="310" y="{y}" width="{width:.0f}" height="18" fill="#2a6fb0"/>',
                f'<text x="{316 + width:.0f}" y="{y + 14}">{ratio:.3g}</text>',
            ]
        return (
            '<svg xmlns="http://www.w3.org/2000/svg" width="700" '
            f'height="{46 + 24 * len(self.speedups)}" font-family="sans-serif" font-size="13">\n'
            '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(parts) + "\n</svg>\n"
        )
