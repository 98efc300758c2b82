"""Starting programs, and reading how they ended."""

import os
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from .program import Broke, Outcome, Returned, Trapped

ROOT = Path(__file__).resolve().parents[2]
TRAP_SIGNALS = (signal.SIGILL, signal.SIGTRAP, signal.SIGABRT)
# Generous, since a busy machine must not turn into a difference.
TIMEOUT_SECONDS = 900
# Swift's crash handler takes seconds to print a backtrace.
ENVIRONMENT = os.environ | {"SWIFT_BACKTRACE": "enable=no"}


@dataclass(frozen=True)
class Finished:
    status: int
    output: str
    errors: str

    def first_error(self) -> str:
        """Without its location."""
        _, found, rest = self.errors.partition("error: ")
        return rest.partition("\n")[0] if found else f"exit status {self.status}"


def execute(folder: Path, *command: str | Path) -> Finished:
    try:
        # swiftc leaves a temporary folder behind each time.
        with tempfile.TemporaryDirectory() as temporary:
            result = subprocess.run(
                command,
                cwd=folder,
                env=ENVIRONMENT | {"TMPDIR": temporary},
                capture_output=True,
                errors="replace",
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
    except subprocess.TimeoutExpired:
        return Finished(-signal.SIGKILL, "", "error: it timed out")
    return Finished(result.returncode, result.stdout, result.stderr)


def outcome_of_compiled(finished: Finished, real: str) -> Outcome:
    if finished.status == 0:
        return Returned.parse(finished.output, real)
    return Trapped() if -finished.status in TRAP_SIGNALS else Broke(finished.first_error())
