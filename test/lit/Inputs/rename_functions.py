"""Checks that the names of a module's functions do not change which diagnostics it gets."""

import re
import subprocess
import sys
from pathlib import Path

MANGLED_FUNCTION = """
sil @$s4main5extrayyF : $@convention(thin) () -> () {
bb0:
  unreachable
}
"""


def diagnostics(tool, text):
    result = subprocess.run(
        [tool, "--emit=none"], input=text, capture_output=True, encoding="utf-8", check=False
    )
    return result.returncode, re.findall(r":(\d+):\d+: (error|warning).*(\[.*\])", result.stderr)


def mangle(text):
    for name in set(re.findall(r"^sil\b[^@\n]*@(\w+)", text, re.MULTILINE)):
        text = re.sub(rf"@{name}\b", f"@$s4main{len(name)}{name}yyFTJrSpSr", text)
    return text


tool, *paths = sys.argv[1:]
parts = [(path, part) for path in paths for part in Path(path).read_text().split("// -----")]
refused = 0
for path, text in parts:
    usual = diagnostics(tool, text)
    refused += usual[0]
    for variant in [mangle(text), text + MANGLED_FUNCTION]:
        if (found := diagnostics(tool, variant)) != usual:
            sys.exit(f"{path}: {found} for {usual}")
assert refused > 50, refused
