"""Checks the prelude and the supplement against the toolchain's modules.

Usage: interface.py FOLDER, which has their SIL. Each public symbol must be one of the real
library's, and be called in the same way. Each witness and stored property must be the same too.
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

BINARIES = Path(shutil.which("swiftc")).resolve().parent
LIBRARIES = BINARIES.parent / "lib/swift/linux"
PRELUDE = ["Swift", "_Differentiation", "Glibc", "Foundation"]

FUNCTION = re.compile(r"^sil (\w+ )?(?:\[.*?\] )*@(\$\S+) : (.*?)(?: \{)?$(\nbb0)?", re.MULTILINE)
WITNESS = re.compile(r"^sil_differentiability_witness .*?(\[reverse\] .*? @\S+) : ", re.MULTILINE)
CONVENTION = re.compile(r"@(?:in|in_guaranteed|inout|out|owned|guaranteed|yields|error\w*)\b|[(),]")
TYPE = re.compile(r"^( *)(?:\S+ )*?(?:struct|class|enum|extension) ([\w.]+)")
MEMBER = re.compile(r"^ (?!.*static ).*@_hasStorage .*?(?:var|let) (\w+)|^ *case (.*)")
# Our own: helpers, and the derivatives that witnesses call.
HELPER = re.compile(r"8_require|10Supplement|\d[jv][vj]p[A-Z]")


def print_real(name):
    module = next(LIBRARIES.glob(f"{name}.swiftmodule/*.swiftmodule"))
    command = [BINARIES / "sil-opt", module, "-module-name", name]
    return subprocess.check_output(command, executable=BINARIES / "swift-frontend", text=True)


def conventions(function_type):
    # Generic signatures and substitutions are spelled in several ways.
    text = re.sub(r"@lifetime\(.*?\)", "", function_type.replace("->", ""))
    while "<" in text:
        text = re.sub(r"<[^<>]*>", "", text)
    return CONVENTION.findall(text)


def stored_members(text):
    """The names of each type's stored properties or cases, in order."""
    members, paths = {}, []
    for line in text[: text.index("\nsil ")].splitlines():
        if header := TYPE.match(line):
            paths[len(header[1]) // 2 :] = [header[2]]
        elif member := MEMBER.search(line):
            owner = ".".join(paths[: (len(line) - len(line.lstrip())) // 2])
            names = member[1] or re.sub(r"\(.*?\)", "", member[2])
            members.setdefault(owner, []).extend(names.split(", "))
    return members


def faults(ours, real):
    types = {match[2]: match[3] for text in real for match in FUNCTION.finditer(text)}
    witnesses = {key for text in real for key in WITNESS.findall(text)}
    members = {owner: names for text in real for owner, names in stored_members(text).items()}
    libraries = [LIBRARIES / f"libswift{name}.so" for name in ("Core", "_Differentiation", "Glibc")]
    libraries.append(LIBRARIES / "libFoundation.so")
    exported = set(subprocess.check_output(["nm", "-D", *libraries], text=True).split())

    for name, text in ours.items():
        defined = [match.groups() for match in FUNCTION.finditer(text) if match[4]]
        assert defined, name
        for linkage, symbol, function_type, _ in defined:
            if symbol in types:
                if conventions(function_type) != conventions(types[symbol]):
                    yield f"{symbol} has the type\n  {function_type}, not\n  {types[symbol]}"
            elif not (linkage or symbol in exported or HELPER.search(symbol)):
                yield f"the library has no {symbol}"
        for key in set(WITNESS.findall(text)) - witnesses:
            yield f"the library has no witness {key}"
        for owner, names in stored_members(text).items() if name in PRELUDE else ():
            if names != members.get(owner):
                yield f"{owner} stores {names}, not {members.get(owner)}"


def main():
    ours = {name: Path(sys.argv[1], f"{name}.sil").read_text() for name in [*PRELUDE, "Supplement"]}
    found = list(faults(ours, [print_real(name) for name in PRELUDE]))
    print(*found, f"{len(found)} faults", sep="\n")
    return int(bool(found))


sys.exit(main())
