"""Checking gradients, beside building the native program that would otherwise check them."""

import shutil
import subprocess

from .harness import ROOT, Bench, Command, duration, megabytes

# The least that a harness does: call one gradient. A real one takes longer to build.
HARNESSES = {
    "scalars": "gradient(at: 1.5, of: square)",
    "physics": "gradient(at: 1.5, 0.5) { range(vx: $0, vy: $1) }",
    "network": "gradient(at: 1.5, of: leakyRelu)",
}

MANIFEST = """// swift-tools-version:5.9
import PackageDescription
let package = Package(name: "Samples", targets: {names}.map {{ .target(name: $0) }})
"""

GROWING = """import _Differentiation
@differentiable(reverse, wrt: x) public func decay(_ x: Double, _ n: Int) -> Double {
  var u = x
  for _ in 0..<n { u -= 1e-6 * u * u }
  return u
}
public func fill(_ n: Int) -> Double {
  var all = [Double](repeating: 1, count: n)
  for i in 1..<n { all[i] = all[i - 1] + 1 }
  return all[n - 1]
}
"""


def time_package(bench: Bench) -> None:
    package = bench.scratch / "package"
    names = [name.title() for name in HARNESSES]
    for name in names:
        (package / "Sources" / name).mkdir(parents=True)
        shutil.copy(ROOT / f"test/samples/swift/{name.lower()}.swift", package / "Sources" / name)
    (package / "Package.swift").write_text(MANIFEST.format(names=str(names).replace("'", '"')))
    check: Command = [bench.tool, "gradcheck", package]
    bench.run_once(check)
    (ours,) = bench.measure(check)
    peer = min(
        bench.run_once(["swift", "build", "--package-path", package, "--scratch-path", folder])
        for folder in (bench.scratch / "build1", bench.scratch / "build2")
    )
    bench.speedup("gradcheck of a package, beside swift build", ours, peer, at_least=2)


def time_growth(bench: Bench) -> None:
    bench.heading("Running ten times as long", ours="Large", peer="Small")
    source = bench.scratch / "growing.swift"
    source.write_text(GROWING)
    for title, call, count in (
        ("The gradient of a loop of 1,000,000 steps", ["decay", "--gradient", "1"], 10**6),
        ("Filling 1,000,000 elements", ["fill"], 10**6),
    ):
        start: Command = [bench.tool, "run", source, "--max-steps=2000000000", *call]
        large, small = [*start, str(count)], [*start, str(count // 10)]
        bench.run_once(small)
        times = bench.measure(large, small, rounds=3)
        bench.row(title, duration(times[0]), duration(times[1]), times[0] / times[1], at_most=12)
        sizes = [bench.peak_bytes(command) for command in (large, small)]
        ratio = sizes[0] / sizes[1]
        bench.row("Its memory", megabytes(sizes[0]), megabytes(sizes[1]), ratio, at_most=12)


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
        bench.run_once([bench.tool, "gradcheck", module])
        (ours,) = bench.measure([bench.tool, "gradcheck", module])
        (peer,) = bench.measure([*swiftc, harness, "-o", bench.scratch / "harness"])
        bench.speedup(f"gradcheck of {name}.swift", ours, peer, at_least=10)
    time_package(bench)
    time_growth(bench)
