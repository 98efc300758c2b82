# Tests of the tool as a whole. `%samples` is the folder of compiler output, and `%root` the
# checkout. A test that needs the Swift compiler says `REQUIRES: swift`.
# ruff: noqa: F821

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

here = Path(__file__).resolve().parent
config.name = "witness-opt"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".sil", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(here)
config.test_exec_root = lit_config.params["output"]

tool = Path(lit_config.params["tool"]).resolve()
config.environment["PATH"] = os.pathsep.join(
    [str(tool.parent), lit_config.params["llvm"], os.environ["PATH"]]
)
config.environment["HOME"] = os.environ.get("HOME", "/")
config.environment["XDG_CACHE_HOME"] = str(Path(config.test_exec_root).resolve() / "cache")
config.substitutions += [
    ("%samples", str(here.parent / "samples")),
    ("%root", str(here.parent.parent)),
    ("%python", sys.executable),
    ("%tool", str(tool)),
    ("%flatc", lit_config.params["flatc"]),
    # `%exits 2 COMMAND` passes if the command has that exit status.
    ("%exits", str(here / "Inputs" / "exits")),
    # LLVM's YAML parser, which reads SwiftPM's plans, is not instrumented. It shares our code for
    # new slabs of an arena, which poisons them, but not the code that unpoisons what is allocated.
    ("%{allow-yaml}", "export ASAN_OPTIONS=allow_user_poisoning=0"),
]

if shutil.which("swiftc"):
    config.available_features.add("swift")
    version = subprocess.run(["swiftc", "-version"], capture_output=True, check=False).stdout
    if version == (here.parent.parent / "lib/Eval/Library/Stored/compiler.txt").read_bytes():
        config.available_features.add("prelude-swift")
    else:
        lit_config.note(
            "another swiftc made the stored prelude: it is not checked against this one"
        )
else:
    lit_config.note("no swiftc on PATH: the tests that need Swift are skipped")
# Under the sanitizers these take many minutes, or only repeat swiftc's work.
if lit_config.params["sanitized"] == "OFF" or "long-tests" in lit_config.params:
    config.available_features.add("long-tests")
if platform.machine() == "x86_64":
    config.available_features.add("x86")
if shutil.which("git"):
    config.available_features.add("git")
if sys.platform == "linux":
    config.available_features.add("linux")
    # The sanitizers reserve terabytes of address space.
    if lit_config.params["sanitized"] == "OFF":
        config.available_features.add("can-cap")
if Path("/dev/full").exists():
    config.available_features.add("dev-full")
