"""Checking gradients, beside building the native program that would otherwise check them."""

import subprocess

from .harness import ROOT, Bench, Command

# The least that a harness does: call one gradient. A real one takes longer to build.
HARNESSES = {
    "scalars": "gradient(at: 1.5, of: square)",
    "physics": "gradient(at: 1.5, 0.5) { range(vx: $0, vy: $1) }",
    "network": "gradient(at: 1.5, of: leakyRelu)",
}


def run(bench: Bench) -> None:
    bench.heading("Checking every gradient of a module", peer="Building a harness")
    if not bench.swift_binaries:
        bench.row("gradcheck", "", "not installed")
        return
    for name, call in HARNESSES.items():
        source = ROOT / f"test/samples/swift/{name}.swift"
        harness, module = bench.scratch / "harness.swift", bench.scratch / f"{name}.sil"
        harness.write_text(
            "import _Differentiation\n"
            f"@main struct Harness {{ static func main() {{ print({call}) }} }}\n"
        )
        swiftc: Command = ["swiftc", "-parse-as-library", "-module-name", "Case", source]
        subprocess.run([*swiftc, "-emit-sil", "-o", module], check=True)
        (ours,) = bench.measure([bench.tool, "gradcheck", module])
        (peer,) = bench.measure([*swiftc, harness, "-o", bench.scratch / "harness"])
        bench.speedup(f"gradcheck of {name}.swift", ours, peer, at_least=10)
