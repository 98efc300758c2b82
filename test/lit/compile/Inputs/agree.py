"""Compiles a file's public functions, and compares both derivatives with the interpreter's.

Usage: agree.py SCRATCH SOURCE [FUNCTION_TO_LEAVE_OUT...]

One program calls them all, under AddressSanitizer and LeakSanitizer. Each pullback is given what
the differential gave, which has the shape that it needs. Generic functions are left out.
"""

import math
import os
import random
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# A value and a tangent of each type. `#` is a number, and `?` marks an optional's tangent.
LAYER = ("(weights: [#, #], bias: #, width: 2)", "(weights: [#, #], bias: #)")
NETWORK = "(layers: [{0}, {0}], gain: [#, #], extra: {1})"
SAMPLES = {
    "Double": ("#", "#"),
    "Float": ("#", "#"),
    "Double?": ("#", "?#"),
    "[Double]": ("[#, #, #, #]",) * 2,
    "[Float]": ("[#, #, #]",) * 2,
    "[[Double]]": ("[[#, #], [#, #, #]]",) * 2,
    "Angle": ("(degrees: #)", "#"),
    "Layer": LAYER,
    "Network": (NETWORK.format(LAYER[0], "#"), NETWORK.format(LAYER[1], "?#")),
}
POINTS_PER_FUNCTION = 2


@dataclass
class Call:
    function: str
    types: list[str]
    point: list[str]
    direction: list[str]


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def numbers(text: str) -> list[float]:
    pattern = r"(?<![\w.])-?(?:\d[\d.]*(?:e[-+]?\d+)?|nan\b|inf\b)"
    return [float(number) for number in re.findall(pattern, text)]


def draw_call(function: str, types: list[str], generator: random.Random) -> Call:
    def draw(template: str) -> str:
        return re.sub("#", lambda _: f"{generator.uniform(-2, 2):.3f}", template)

    samples = [SAMPLES[name.removeprefix("inout ")] for name in types]
    return Call(function, types, [draw(s[0]) for s in samples], [draw(s[1]) for s in samples])


def as_swift(value: str) -> str:
    return re.sub(r"\?([-\d.]+)", r"(\1)", value).replace("(", ".init(")


def write_call(call: Call) -> str:
    """Prints one line, with the numbers of `interpret`."""
    values, tangents, lines = [], [], []
    for index, name in enumerate(call.types):
        plain = name.removeprefix("inout ")
        lines += [
            f"let x{index}: {plain} = {as_swift(call.point[index])}",
            f"let d{index}: {plain}.TangentVector = {as_swift(call.direction[index])}",
        ]
        values.append(f"x{index}")
        tangents.append(f"d{index}")
    name, point, direction = call.function, ", ".join(values), ", ".join(tangents)
    if call.types[0].startswith("inout "):
        point, direction = point.replace("x0", "&x"), direction.replace("d0", "&d")
        lines += [
            f"var x = x0; {name}({point}); let original = x",
            f"x = x0; var d = d0; {name}JVP({point}).differential({direction})",
            "let (value, slope) = (x, d)",
            f"x = x0; let pullback = {name}VJP({point}).pullback",
            "func gradient() -> Any { d = slope; let rest = pullback(&d); return (d, rest) }",
            "print(original, value, slope, x, gradient(), gradient())",
        ]
    else:
        lines += [
            f"let jvp = {name}JVP({point}), vjp = {name}VJP({point})",
            f"let slope = jvp.differential({direction})",
            "let gradients = (0..<2).map { _ in vjp.pullback(slope) }",
            f"print({name}({point}), jvp.value, slope, vjp.value, gradients)",
        ]
    return "run {\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def interpret(module: Path, call: Call) -> list[float]:
    """The value twice, the slope, the value again, and the gradient twice."""

    def run(mode: str, seeds: list[str]) -> list[str]:
        flags = [f"--seed={seed.replace('?', '')}" for seed in seeds]
        text = output("witness-opt", "run", module, call.function, *call.point, mode, *flags)
        return [line.partition(" = ")[2] for line in text.splitlines()]

    value, slope = run("--differential", call.direction)
    again, *gradient = run("--gradient", [slope])
    return numbers(" ".join([value, value, slope, again, *gradient, *gradient]))


def agree(ours: list[float], theirs: list[float]) -> bool:
    return len(ours) == len(theirs) and all(
        math.isclose(a, b, rel_tol=1e-12, abs_tol=1e-14) for a, b in zip(ours, theirs, strict=True)
    )


def main(scratch: str, source: str, *left_out: str) -> None:
    text = Path(source).read_text(encoding="utf-8")
    functions = {
        name: re.findall(r"_ \w+: ([^,]+)", parameters)
        for name, parameters in re.findall(r"^public func (\w+)\(([^)]*)\)", text, re.MULTILINE)
        if name not in left_out
    }
    generator = random.Random(1)
    calls = [
        draw_call(name, types, generator)
        for name, types in functions.items()
        for _ in range(POINTS_PER_FUNCTION)
    ]

    Path(scratch).mkdir(parents=True, exist_ok=True)
    os.chdir(scratch)
    chosen = [source, *(f"--function={name}" for name in functions)]
    output("witness-opt", "differentiate", *chosen, "--emit=binary", "-o", "module.wmod")
    # Clang is 15 times as fast at -O0, and removes no access that the sanitizer should see.
    flags = ["-Xcc", "-O0", "-Xcc", "-fsanitize=address"]
    output("witness-opt", "compile", *chosen, "-o", ".", "--save-llvm", *flags)
    output("opt", "-passes=verify", "-disable-output", "Derivatives.ll")
    Path("main.swift").write_text(
        "import _Differentiation\nfunc run(_ call: () -> Void) { call() }\n"
        + "".join(map(write_call, calls)),
        encoding="utf-8",
    )
    files = [source, "main.swift", "Derivatives.swift", "Derivatives.o", "-o", "main"]
    output("swiftc", "-wmo", "-sanitize=address", "-use-ld=lld", "-suppress-warnings", *files)

    faults = []
    for call, line in zip(calls, output("./main").splitlines(), strict=True):
        expected = interpret(Path("module.wmod"), call)
        if not agree(numbers(line), expected):
            faults.append(f"{call}:\n  {numbers(line)} natively\n  {expected} interpreted")
    if faults:
        sys.exit("\n".join(faults))
    print(len(functions), "functions agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
