import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
table = (root / "include/witness/Support/Diagnostics.def").read_text(encoding="utf-8")
names = set(re.findall(r'^DIAGNOSTIC\(\w+,\s*"([\w-]+)"', table, re.MULTILINE))
docs = (root / "docs/diagnostics.md").read_text(encoding="utf-8")
documented = set(re.findall(r"^\| `([\w-]+)` \|", docs, re.MULTILINE))
tests = [*root.glob("test/lit/**/*.sil"), *root.glob("test/lit/**/*.test")]
text = "".join(path.read_text(encoding="utf-8") for path in tests)
tested = {name for name in names if f"[{name}]" in text}

assert names
assert names == documented, f"not in both table and docs: {names ^ documented}"
assert names == tested, f"without a file test: {names - tested}"
