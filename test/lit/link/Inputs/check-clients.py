"""Runs an old client against both releases of a library, and holds `diff` to what happens.

Usage: check-clients.py FOLDER plain|evolution CLIENT.swift

FOLDER has `client`, `diff.json`, and the library in `old/` and `new/`. Each case of the client says
with which builds it breaks, and is named after the types that it uses.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

CASE = re.compile(r'^case "(\w+)": // breaks: (.*)$', re.MULTILINE)


def run(folder: Path, release: str, case: str) -> str | None:
    result = subprocess.run(
        [folder / "client", case],
        env={
            **os.environ,
            "LD_LIBRARY_PATH": str(folder / release),
            "SWIFT_BACKTRACE": "enable=no",
        },
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    return result.stdout if result.returncode == 0 else None


def main() -> None:
    folder, build = Path(sys.argv[1]).resolve(), sys.argv[2]
    changes = json.loads((folder / "diff.json").read_text(encoding="utf-8"))["changes"]
    broken = [
        change["type"]["name"] if "type" in change else change["old"]["original"]["name"]
        for change in changes
        if change["breaking"]
    ]
    cases = CASE.findall(Path(sys.argv[3]).read_text(encoding="utf-8"))
    faults = [] if cases else ["the client has no cases"]
    for case, builds in cases:
        expected = build in builds
        before = run(folder, "old", case)
        if not before:
            faults.append(f"{case}: it fails with the old release")
        elif (run(folder, "new", case) != before) != expected:
            faults.append(f"{case}: the client {'works' if expected else 'breaks'}")
        if any(name.startswith(case) for name in broken) != expected:
            faults.append(f"{case}: diff calls it {'harmless' if expected else 'breaking'}")
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
