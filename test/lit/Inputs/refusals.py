"""Checks what the tool says to the benchmark's inputs past each limit: FOLDER [capped]."""

import subprocess
import sys
from pathlib import Path

from benchmarks.limits import CAPPED, refusals

for refusal in refusals(Path(sys.argv[1])):
    command = [*(CAPPED if sys.argv[2:] else []), "witness-opt", *refusal.arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    said = result.stderr if refusal.status else result.stdout
    if result.returncode != refusal.status or refusal.words not in said:
        sys.exit(f"{refusal.limit}: status {result.returncode}, {said[:500]}")
