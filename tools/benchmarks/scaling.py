"""Time and memory at ten times the size, for the usual shape of module and for bad ones."""

from collections.abc import Callable, Iterator
from pathlib import Path

from .harness import Bench, Command, duration, megabytes

WITNESS = "sil_differentiability_witness [reverse]"


def witness(
    name: str, parameters: list[str], selected: list[int], tangents: list[str]
) -> Iterator[str]:
    inputs = ", ".join(parameters)
    original = f"@{name} : $@convention(thin) ({inputs}) -> Float"
    pullback = f"@owned @callee_guaranteed (Float) -> ({', '.join(tangents)})"
    vjp = f"@{name}_vjp : $@convention(thin) ({inputs}) -> (Float, {pullback})"
    yield f"sil {original}\nsil {vjp}"
    indices = " ".join(map(str, selected))
    yield f"{WITNESS} [parameters {indices}] [results 0] {original} {{"
    yield f"  vjp: {vjp}\n}}"


def many_blocks(count: int) -> Iterator[str]:
    """A chain in which each block also branches back, half way to the entry."""
    yield "sil @f : $@convention(thin) (Builtin.Int1, Float) -> Float {"
    yield "bb0(%0 : $Builtin.Int1, %1 : $Float):\n  br bb1"
    for block in range(1, count):
        yield f"bb{block}:\n  %{block + 1} = struct_extract %1, #Float._value"
        yield f"  cond_br %0, bb{block + 1}, bb{block // 2 + 1}"
    yield f"bb{count}:\n  return %1\n}}"


def many_lifetimes(count: int) -> Iterator[str]:
    """Each owned value and its borrow stay alive across all later branches."""
    reference = "Builtin.NativeObject"
    yield f"sil [ossa] @f : $@convention(thin) (Builtin.Int1, @guaranteed {reference}) -> () {{"
    yield f"bb0(%0 : $Builtin.Int1, %1 : @guaranteed ${reference}):\n  br bb1"
    for n in range(count):
        owned, top = 2 * n + 2, 3 * n + 1
        yield f"bb{top}:\n  %{owned} = copy_value %1\n  %{owned + 1} = begin_borrow %{owned}"
        yield f"  cond_br %0, bb{top + 1}, bb{top + 2}"
        yield f"bb{top + 1}:\n  fix_lifetime %{n // 2 * 2 + 3}\n  br bb{top + 3}"
        yield f"bb{top + 2}:\n  br bb{top + 3}"
    yield f"bb{3 * count + 1}:"
    for owned in range(2, 2 * count + 2, 2):
        yield f"  end_borrow %{owned + 1}\n  destroy_value %{owned}"
    yield f"  %{2 * count + 2} = tuple ()\n  return %{2 * count + 2}\n}}"


def many_parameters(count: int) -> Iterator[str]:
    yield from witness("f", ["Float"] * count, list(range(count)), ["Float"] * count)


def many_keys(count: int) -> Iterator[str]:
    original = f"@f : $@convention(thin) ({', '.join(['Float'] * 20)}) -> Float"
    yield f"sil {original}"
    for key in range(1, count + 1):
        indices = " ".join(str(bit) for bit in range(20) if key >> bit & 1)
        yield f"{WITNESS} [parameters {indices}] [results 0] {original}"


def alias_chain(count: int) -> Iterator[str]:
    yield "typealias A0 = Float"
    yield from (f"typealias A{n} = A{n - 1}" for n in range(1, count))
    yield from witness("f", [f"A{count - 1}"], [0], ["Float"])


def struct(name: str, fields: list[str]) -> str:
    members = "".join(f"  @_hasStorage var f{n}: {field}\n" for n, field in enumerate(fields))
    return f"struct {name} : Differentiable {{\n{members}  typealias TangentVector = {name}\n}}"


def recursive_types(count: int) -> Iterator[str]:
    for n in range(count):
        yield struct(f"R{n}", [f"[R{n}]", f"[R{(n + 1) % count}]"])
        yield from witness(f"f{n}", [f"@guaranteed R{n}"], [0], [f"@owned R{n}"])


def shared_structure(count: int) -> Iterator[str]:
    """Each struct holds the one before it twice, so the last is exponentially large."""
    yield struct("S0", ["Float"])
    for n in range(1, count):
        yield struct(f"S{n}", [f"S{n - 1}"] * 2)
        yield from witness(f"f{n}", [f"S{n}"], [0], [f"S{n}"])


def wide_struct(count: int) -> Iterator[str]:
    yield struct("W", ["Float"] * count)
    yield "sil @f : $@convention(thin) (W) -> Float {\nbb0(%0 : $W):"
    yield from (f"  %{n + 1} = struct_extract %0, #W.f{n}" for n in range(count))
    yield "  return %1\n}"


SHAPES: list[tuple[str, Callable[[int], Iterator[str]], int]] = [
    ("blocks in one function", many_blocks, 100_000),
    ("borrows across as many branches", many_lifetimes, 20_000),
    ("parameters", many_parameters, 10_000),
    ("keys on one original", many_keys, 100_000),
    ("aliases in a chain", alias_chain, 10_000),
    ("recursive types", recursive_types, 10_000),
    ("types that share structure", shared_structure, 10_000),
    ("fields in one struct", wide_struct, 10_000),
]


def compare(bench: Bench, name: str, usual: Path, large: Path) -> None:
    commands: list[Command] = [[bench.tool, "--strict", module] for module in (usual, large)]
    fast, slow = bench.measure(*commands)
    bench.row(f"{name}: time", duration(slow), duration(fast), slow / fast, at_most=12)
    small, big = map(bench.peak_bytes, commands)
    bench.row(f"{name}: memory", megabytes(big), megabytes(small), big / small, at_most=11)


def write_shape(path: Path, lines: Iterator[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.write("sil_stage canonical\n")
        file.writelines(f"{line}\n" for line in lines)
    return path


def run(bench: Bench) -> None:
    bench.heading("Ten times the size, text to text", ours="Ten times", peer="As named")
    compare(bench, "10,000 witnesses", bench.module(10_000), bench.module(100_000))
    for name, shape, count in SHAPES:
        usual = write_shape(bench.scratch / "usual.sil", shape(count))
        large = write_shape(bench.scratch / "large.sil", shape(10 * count))
        compare(bench, f"{count:,} {name}", usual, large)
