#!/usr/bin/env python3
"""Uses the project from outside its checkout, in a folder that lasts for one test."""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77
JOBS = str(os.cpu_count() or 1)


def run(*command: str | Path, cwd: Path | None = None, status: int = 0) -> str:
    result = subprocess.run(
        command, cwd=cwd, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    if result.returncode != status:
        sys.exit(f"{shlex.join(map(str, command))} gave {result.returncode}:\n{result.stdout}")
    return result.stdout


def expect(wanted: str, output: str) -> None:
    if wanted not in output:
        sys.exit(f"expected {wanted!r} in:\n{output}")


def only(folder: Path, pattern: str) -> Path:
    [path] = folder.glob(pattern)
    return path


class Checks:
    def __init__(self, options: argparse.Namespace, scratch: Path) -> None:
        self.options = options
        self.scratch = scratch
        self.cmake = Path(options.cmake)

    def configure(self, source: Path, *settings: str, status: int = 0) -> Path:
        """Unoptimized and with one file for each target, since the build takes the time."""
        build = source.with_name(source.name + "-build")
        settings += (
            "CMAKE_BUILD_TYPE=None",
            "CMAKE_UNITY_BUILD=ON",
            "CMAKE_UNITY_BUILD_BATCH_SIZE=0",
            f"CMAKE_C_COMPILER={self.options.cc}",
            f"CMAKE_CXX_COMPILER={self.options.cxx}",
            f"CMAKE_CXX_COMPILER_LAUNCHER={self.options.launcher}",
            f"LLVM_DIR={self.options.llvm}",
        )
        flags = [f"-D{setting}" for setting in settings]
        run(self.cmake, "-S", source, "-B", build, "-G", "Ninja", *flags, status=status)
        return build

    def install(self) -> Path:
        """The prefix is moved, so that nothing can depend on where it was."""
        run(self.cmake, "--install", self.options.build, "--prefix", self.scratch / "first")
        prefix = (self.scratch / "first").rename(self.scratch / "prefix")
        os.environ["PKG_CONFIG_PATH"] = str(only(prefix, "lib*/**/pkgconfig"))
        return prefix

    def copy_checkout(self) -> Path:
        def ignore(folder: str, names: list[str]) -> list[str]:
            at_top = Path(folder) == ROOT
            return [name for name in names if at_top and name.startswith(("build", ".git"))]

        return Path(shutil.copytree(ROOT, self.scratch / "checkout", ignore=ignore))

    def run_frontends(self, *programs: Path, launcher: tuple[str, ...] = ()) -> Path:
        """Returns a folder with the modules, which all must write alike."""
        written = set()
        for program in programs:
            folder = Path(tempfile.mkdtemp(dir=self.scratch))
            expect("Gradients provides area_vjp", run(*launcher, program, cwd=folder))
            written.add(tuple(path.read_bytes() for path in sorted(folder.iterdir())))
        if len(written) != 1:
            sys.exit("the examples write different modules")
        return folder

    def installed(self) -> None:
        prefix = self.install()
        examples = Path(shutil.copytree(only(prefix, "share/doc/*/examples"), self.scratch / "ex"))
        build = self.configure(examples, f"CMAKE_PREFIX_PATH={prefix}")
        run(self.cmake, "--build", build)

        library = only(prefix, "lib*/**/libwitness.so")
        by_hand = []
        for package, compiler, source in [
            ("witness", [self.options.cc, "-std=c99"], "frontend.c"),
            ("witness-cxx", [self.options.cxx, "-std=c++20"], "frontend.cpp"),
        ]:
            flags = shlex.split(run("pkg-config", "--cflags", "--libs", package))
            by_hand.append(self.scratch / package)
            rpath = f"-Wl,-rpath,{library.parent}"
            run(*compiler, examples / source, *flags, rpath, "-o", by_hand[-1])
        modules = self.run_frontends(build / "frontend-cxx", build / "frontend-c", *by_hand)

        tool, gradients = prefix / "bin/witness-opt", modules / "Gradients.wmod"
        expect("vjp: @area_vjp", run(tool, gradients, "--strict", "--verify-roundtrip"))
        expect(run("pkg-config", "--modversion", "witness").strip(), run(tool, "--version"))
        self.check_nameless_provider(tool, gradients, build / "frontend-cxx", build / "frontend-c")
        self.check_pass(build / "pass-cxx", examples, only(prefix, "share/doc/*/passes.md"))
        self.check_manual(tool, prefix / "share/man/man1/witness-opt.1")
        self.check_exports(library, prefix)
        self.check_components(prefix)

        script: list[str | Path] = [sys.executable, examples / "check_module.py", library]
        expect("cannot read", run(*script, "absent.wmod", status=1))
        expect("valid; witnesses: 1", run(*script, gradients))
        # The library must also work beside each LLVM that the machine has.
        for llvm in {path.resolve() for path in Path("/usr/lib").glob("*/libLLVM-*.so*")}:
            expect("valid; witnesses: 1", run("env", f"LD_PRELOAD={llvm}", *script, gradients))

    def check_nameless_provider(self, tool: Path, stored: Path, *programs: Path) -> None:
        """The examples search their folder, where a text that names no module may come first."""
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        run(tool, stored, "-o", folder / "Copy.sil")
        for program in programs:
            expect(" provides area_vjp", run(program, cwd=folder))

    def check_pass(self, program: Path, examples: Path, page: Path) -> None:
        """The page must show the example's code and its whole output."""
        blocks = re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        if [text for language, text in blocks if language == "sil"] != [run(program)]:
            sys.exit(f"{page.name} does not show what the example prints")
        source = " ".join((examples / "pass.cpp").read_text().split())
        for language, text in blocks:
            if language == "cpp":
                expect(" ".join(text.split()), source)

    def check_manual(self, tool: Path, page: Path) -> None:
        """Every command that --help lists has its entry."""
        commands = run(tool, "--help").split("SUBCOMMANDS:")[1].split("OPTIONS:")[0]
        for command in re.findall(r"^  (\w+) +- ", commands, re.MULTILINE):
            expect(f"\n.B {command}", page.read_text())

    def check_exports(self, library: Path, prefix: Path) -> None:
        headers = "".join(path.read_text() for path in prefix.glob("include/witness-c/*.h"))
        declared = set(re.findall(r"\b(witness[A-Z]\w+)\(", headers))
        exported = set(run("nm", "-D", "--defined-only", "-j", library).split())
        if not declared or declared != exported:
            sys.exit(f"declared or exported, but not both: {sorted(declared ^ exported)}")
        if "LLVM" in run("readelf", "--dynamic", library):
            sys.exit("the library loads an LLVM")

    def check_components(self, prefix: Path) -> None:
        layers = " ".join(path.name for path in (ROOT / "lib").iterdir() if path.is_dir())
        for number, (languages, components, settings, status) in enumerate(
            [
                ("C CXX", layers, [], 0),
                ("C", "CAPI Runtime", ["CMAKE_DISABLE_FIND_PACKAGE_LLVM=ON"], 0),
                ("C CXX", "Absent", [], 1),
            ]
        ):
            source = self.scratch / f"components{number}"
            source.mkdir()
            (source / "CMakeLists.txt").write_text(
                f"cmake_minimum_required(VERSION 3.24)\nproject(user {languages})\n"
                f"find_package(Witness REQUIRED COMPONENTS {components})\n"
            )
            self.configure(source, f"CMAKE_PREFIX_PATH={prefix}", *settings, status=status)

    def headers(self) -> None:
        """They need only each other. tools/check-portability tries each C++ header alone."""
        include = self.install() / "include"
        headers = sorted(include.rglob("*.h"))
        for header in headers:
            if re.search(r"#include.*(flatbuffers|_generated)", header.read_text()):
                sys.exit(f"{header} includes FlatBuffers")
        flags = ["-fsyntax-only", "-Wall", "-Wextra", "-Werror", f"-I{include}", os.devnull]
        c99 = [self.options.cc, "-xc", "-std=c99", "-pedantic", "-Wstrict-prototypes"]
        for header in include.glob("witness-c/*.h"):
            run(*c99, "-include", header, *flags)
        cxx = [self.options.cxx, "-xc++", "-std=c++20", "-Wno-missing-field-initializers"]
        cxx += shlex.split(run("pkg-config", "--cflags", "witness-cxx"))
        run(*cxx, *(f"-include{header}" for header in headers), *flags)

    def packages(self) -> None:
        config = Path(self.options.build) / "CPackConfig.cmake"
        run(self.cmake.with_name("cpack"), "--config", config, "-B", self.scratch)
        run("tar", "xf", only(self.scratch, "*.tar.gz"), cwd=self.scratch)
        tools = [only(self.scratch, "witness-opt-*/bin/witness-opt")]
        if shutil.which("dpkg-shlibdeps"):
            package = only(self.scratch, "*.deb")
            expect("libc6", run("dpkg-deb", "--field", package, "Depends"))
            run("dpkg-deb", "--extract", package, self.scratch / "deb")
            tools.append(self.scratch / "deb/usr/bin/witness-opt")
        text, stored = self.scratch / "module.sil", self.scratch / "module.wmod"
        text.write_text(run(sys.executable, ROOT / "tools/make-module", "10"))
        for tool in tools:
            run(tool, text, "--strict", "--emit=binary", "-o", stored)
            expect("sil_differentiability_witness", run(tool, stored))

    def fetched(self) -> None:
        """One build serves FetchContent and ThreadSanitizer."""
        checkout = self.copy_checkout()
        identity = ["-c", "user.name=Test", "-c", "user.email=test@invalid"]
        git: list[str | Path] = ["git", "-C", checkout, *identity]
        run(*git, "init", "--initial-branch=main")
        run(*git, "add", ".")
        run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Snapshot")

        launcher = self.find_sanitizer_launcher()
        flags = "" if launcher is None else "-fsanitize=thread"
        consumer = Path(shutil.copytree(ROOT / "test/install/consumer", self.scratch / "consumer"))
        settings = [f"CMAKE_{language}_FLAGS={flags}" for language in ["C", "CXX"]]
        build = self.configure(consumer, f"WITNESS_URL={checkout.as_uri()}", *settings)
        examples = ["frontend-cxx", "frontend-c"]
        run(self.cmake, "--build", build, "-j", JOBS, "--target", "threads", *examples)
        self.run_frontends(*(build / "examples" / e for e in examples), launcher=launcher or ())
        if launcher is None:
            print("The examples passed, but ThreadSanitizer does not run here.")
            sys.exit(SKIPPED)
        run(*launcher, build / "threads", cwd=self.scratch)
        expect("data race", run(*launcher, build / "threads", "race", cwd=self.scratch, status=66))

    def find_sanitizer_launcher(self) -> tuple[str, ...] | None:
        """Older runtimes cannot start at the random addresses of newer kernels."""
        source, probe = self.scratch / "probe.cpp", self.scratch / "probe"
        source.write_text("int main() {}\n")

        def works(*command: str | Path) -> bool:
            return subprocess.run(command, capture_output=True, check=False).returncode == 0

        if not works(self.options.cxx, "-fsanitize=thread", source, "-o", probe):
            return None
        launchers = [("setarch", "-R"), ()] if shutil.which("setarch") else [()]
        return next((launcher for launcher in launchers if works(*launcher, probe)), None)

    def core(self) -> None:
        """The IR builds and passes its tests with no other layer's headers there."""
        checkout = self.copy_checkout()
        for folder in (checkout / "include/witness").iterdir():
            if folder.is_dir() and folder.name not in ("IR", "Support"):
                shutil.rmtree(folder)
        settings = ["WITNESS_LAYERS=IR", "CMAKE_DISABLE_FIND_PACKAGE_FlatBuffers=ON"]
        build = self.configure(checkout, *settings)
        run(self.cmake, "--build", build, "-j", JOBS)
        run(self.cmake.with_name("ctest"), "--no-tests=error", "--output-on-failure", cwd=build)

    def layers(self) -> None:
        """Each layer can be asked for alone, since it brings those that it uses."""
        checkout = self.copy_checkout()
        for layer in sorted(path.name for path in (ROOT / "lib").iterdir() if path.is_dir()):
            build = self.configure(checkout, f"WITNESS_LAYERS={layer}")
            expect(f"Witness{layer}", run(self.cmake, "--build", build, "--target", "help"))
        self.configure(checkout, "WITNESS_LAYERS=Absent", status=1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    tests = ["installed", "headers", "packages", "layers", "fetched", "core"]
    parser.add_argument("test", choices=tests)
    for option in ["build", "cmake", "cc", "cxx", "launcher", "llvm"]:
        parser.add_argument(f"--{option}", required=True)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="witness-") as scratch:
        getattr(Checks(options, Path(scratch)), options.test)()


if __name__ == "__main__":
    main()
