"""Runs a command until a test hangs, interrupts it, and checks that the test has gone too."""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


def wait_for(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def has_ended(process: str) -> bool:
    try:
        return "zombie" in Path("/proc", process, "status").read_text(encoding="utf-8")
    except OSError:
        return True


sleepers = Path("sleepers")
with subprocess.Popen(sys.argv[1:]) as tool:
    wait_for(lambda: sleepers.exists() and sleepers.stat().st_size > 0)
    tool.terminate()
    assert tool.wait() == -signal.SIGTERM
wait_for(lambda: all(map(has_ended, sleepers.read_text(encoding="utf-8").split())))
