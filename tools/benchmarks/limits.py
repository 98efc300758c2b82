"""Input past each limit, under a cap of 1 GB of memory and with a small stack."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .harness import Bench, Command, duration

CAPPED = ["sh", "-c", 'ulimit -v 1000000; ulimit -s 512; exec "$@"', "sh"]

LOOP = """class Storage {{}}
sil @f : $@convention(thin) () -> () {{
bb0:
  br bb1
bb1:
  {}
  br bb1
}}
"""
RECURSE = """%1 = function_ref @f : $@convention(thin) () -> ()
  %2 = apply %1() : $@convention(thin) () -> ()"""
ALLOCATE = """%1 = integer_literal $Builtin.Word, 8000
  %2 = alloc_ref [tail_elems $Int * %1] $Storage"""


@dataclass(frozen=True)
class Refusal:
    limit: str
    arguments: Command
    status: int
    # What standard error says, or for `demangle` standard output.
    words: str


def refusals(folder: Path) -> Iterator[Refusal]:
    def file(name: str, contents: bytes | str, size: int | None = None) -> Path:
        with (folder / name).open("wb") as out:
            out.write(contents.encode() if isinstance(contents, str) else contents)
            out.truncate(size)
        return folder / name

    many = 1_000_000
    results = ", ".join(f"%{n}" for n in range(70_000))
    for limit, text in [
        ("Nesting of a type", "sil_global @g : $" + "(" * many),
        ("Suffixes of a type", "sil_global @g : $Int" + "?" * many),
        ("Attributes of a type", "sil_global @g : $" + "@thin " * many + "Int"),
        ("Nodes of a type", "sil_global @g : $(" + "A," * 5 * many + "A)"),
        ("Depths of a signature", "sil @f : $" + "<T>" * many + " () -> ()"),
        ("Nesting of declarations", "sil_stage raw\n" + "struct S {\n" * many),
        ("Results", f"sil @f : $() -> () {{\n({results}) = destructure_tuple undef\n}}"),
    ]:
        yield Refusal(limit, [file("text.sil", text)], 1, "[limit-exceeded]")

    for limit, name, start in [
        ("Size of a text", "large.sil", b"sil_stage raw\n"),
        ("Size of a stored module", "large.wmod", b"\x89WMOD\r\n\x1a"),
    ]:
        yield Refusal(limit, [file(name, start, 3 << 30)], 2, "exceeds the limit of 2 GiB")

    # An unreadable symbol is passed on as it is.
    doubled = "".join(f"SDyA{chr(65 + n)}A{chr(65 + n)}G" for n in range(25))
    for limit, symbol in [
        ("Depth of a symbol", "$sSi" + "Sg" * 10_000 + "D"),
        ("Length of a symbol's text", f"$sSaySiG_{doubled}tD"),
    ]:
        yield Refusal(limit, ["demangle", symbol], 0, symbol)

    for limit, body, words in [
        ("Steps of a run", "", "steps"),
        ("Depth of calls", RECURSE, "deep"),
        ("Memory of a run", ALLOCATE, "memory"),
    ]:
        yield Refusal(limit, ["run", file("run.sil", LOOP.format(body)), "f"], 1, words)


def run(bench: Bench) -> None:
    bench.heading("Refusing input past a limit, in 1 GB and a 512 KB stack", peer="Allowed")
    for refusal in refusals(bench.scratch):
        command: Command = [*CAPPED, bench.tool, *refusal.arguments]
        (taken,) = bench.measure(command, rounds=1, status=refusal.status)
        bench.row(refusal.limit, duration(taken), duration(1), taken, at_most=1)
