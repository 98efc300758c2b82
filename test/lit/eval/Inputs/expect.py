"""Fails unless a JSON report has just the verdicts that the comments of a Swift file give."""

import json
import re
import sys
from pathlib import Path

source = Path(sys.argv[1]).read_text(encoding="utf-8")
expected = {name: verdict for verdict, name in re.findall(r"/\* (\S+) \*/.*?func (\w+)", source)}
actual = {}
for witness in json.load(sys.stdin)["witnesses"]:
    verdict = witness["fault"]["kind"] if "fault" in witness else witness.get("obstacle", "passed")
    actual[re.findall(r"(\w+)(?:<\w+>)?\(", witness["name"])[0]] = verdict
if actual != expected:
    sys.exit(f"unexpected: {sorted(actual.items() - expected.items())} of {len(actual)}")
