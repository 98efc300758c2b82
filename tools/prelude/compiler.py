"""Compiles the modules of lib/Eval/Library to SIL."""

import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .tables import tables
from .templates import expand

LIBRARY = Path(__file__).resolve().parents[2] / "lib/Eval/Library"
# The interpreter has this target's layouts, on whatever machine it runs.
TARGET = "x86_64-unknown-linux-gnu"
# Modules of the prelude find each other in their folder, before the toolchain's.
PRELUDE = ["-parse-stdlib", "-I", ".", "-nostdlibimport", "-O"]
# Unoptimized code calls the library where optimized code would copy it.
SUPPLEMENT = ["-disable-access-control", "-enable-builtin-module", "-assert-config", "Release"]


@dataclass(frozen=True)
class Module:
    name: str
    folders: Sequence[str]
    flags: Sequence[str]

    def is_copy(self, symbol: str) -> bool:
        """Whether a shared function is the real library's. Reabstraction thunks are no one's."""
        return self.flags is SUPPLEMENT and self.name not in symbol and not symbol.endswith("TR")


MODULES = [
    # As in the real library, clients then pass what is not frozen by address.
    Module("Swift", ["Common", "Prelude/Swift"], [*PRELUDE, "-enable-library-evolution"]),
    Module("Glibc", ["Prelude/Glibc"], PRELUDE),
    Module("Foundation", ["Prelude/Foundation"], PRELUDE),
    Module("_Differentiation", ["Prelude/_Differentiation"], PRELUDE),
    Module("Supplement", ["Common", "Supplement"], SUPPLEMENT),
]


def compiler_version() -> bytes:
    return subprocess.run(["swiftc", "-version"], capture_output=True, check=True).stdout


def write_sources(module: Module, scratch: Path) -> list[str]:
    """Gives the paths of the Swift files from `scratch`, so that no SIL names a machine's."""
    (scratch / module.name).mkdir(exist_ok=True)
    scope, paths = tables(), []
    for folder in module.folders:
        for source in sorted((LIBRARY / folder).glob("*")):
            lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
            path = f"{module.name}/{source.name.removesuffix('.in')}"
            text = "".join(expand(lines, scope) if source.suffix == ".in" else lines)
            (scratch / path).write_text(text, encoding="utf-8")
            paths.append(path)
    return [path for path in paths if path.endswith(".swift")]


def compile_module(module: Module, scratch: Path) -> str:
    """The modules that it imports must have been compiled in `scratch` before."""
    name = module.name
    command = [
        *["swiftc", "-frontend", *write_sources(module, scratch), *module.flags],
        *["-module-name", name, "-target", TARGET, "-module-cache-path", "cache"],
        *["-parse-as-library", "-enforce-exclusivity=unchecked", "-warnings-as-errors"],
        *["-disable-implicit-concurrency-module-import"],
        *["-disable-implicit-string-processing-module-import"],
        *["-emit-sil", "-o", f"{name}.sil", "-emit-module-path", f"{name}.swiftmodule"],
    ]
    subprocess.run(command, cwd=scratch, check=True)
    return (scratch / f"{name}.sil").read_text(encoding="utf-8")
