"""Differentiates each public function of a Swift file, and checks both modes."""

import json
import re
import subprocess
import sys
from pathlib import Path

source, output = sys.argv[1:]
names = re.findall(r"^public func (\w+)", Path(source).read_text(), re.MULTILINE)
command = ["witness-opt", "differentiate", source, *(f"--function={name}" for name in names)]
text = subprocess.check_output(command)
assert subprocess.check_output(command) == text, "two runs differ"
Path(output).write_bytes(text)
subprocess.run(["witness-opt", output, "--strict", "--verify-roundtrip", "--emit=none"], check=True)

checked = subprocess.run(
    ["witness-opt", "gradcheck", output, "--json", *(f"--filter={name}" for name in names)],
    stdout=subprocess.PIPE,
    check=False,
)
witnesses = json.loads(checked.stdout)["witnesses"]
wrong = [w for w in witnesses if w["status"] != "passed" or len(w["derivatives"]) != 2]
assert not wrong, wrong
assert len(witnesses) == len(names)
