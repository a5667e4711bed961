"""The steps that a user takes: installing, building a program, and running it."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(os.environ["GPUPLUG_TEST_SOURCE"])
BUILD = Path(os.environ["GPUPLUG_TEST_BUILD"])
VERSION = os.environ["GPUPLUG_TEST_VERSION"]
CUDA = Path(os.environ["GPUPLUG_TEST_CUDA"])
STRICT = ("-Wall", "-Wextra", "-Werror")

# Meson adds the build tree to this, whose library would stand in for the installed one.
os.environ["LD_LIBRARY_PATH"] = ":".join(
    directory
    for directory in os.environ.get("LD_LIBRARY_PATH", "").split(":")
    if directory and not Path(directory).is_relative_to(BUILD)
)


def run(*command: str | Path, cwd: Path | None = None, **environment: str) -> str:
    """Returns the command's standard output, and fails with all it printed unless it succeeds."""
    result = subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )
    if result.returncode:
        shown = shlex.join(map(str, command))
        raise AssertionError(f"{shown} gave {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


class Block(NamedTuple):
    """A fenced block of a page, and the anchor of the heading above it."""

    section: str
    language: str
    code: str


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def code_blocks(page: Path, *languages: str) -> list[Block]:
    """Returns those in these languages, or all if none is named."""
    text = page.read_text(encoding="utf-8")
    blocks, section = [], ""
    for heading, language, code in re.findall(r"(?ms)^#+ ([^\n]*)|^```(\w*)\n(.*?)^```", text):
        if heading:
            section = anchor(heading)
        elif not languages or language in languages:
            blocks.append(Block(section, language, code))
    return blocks


def first_example() -> str:
    return code_blocks(SOURCE / "docs" / "embedding.md", "c")[0].code


class Installation:
    """An installed gpuplug, somewhere below `root`."""

    def __init__(self, root: Path) -> None:
        (description,) = root.rglob("gpuplug.pc")
        (self.program,) = root.rglob("bin/gpuplug")
        self.prefix = self.program.parent.parent
        self.libraries = description.parent.parent

    def pkg_config(self, *options: str, package: str = "gpuplug") -> list[str]:
        path = str(self.libraries / "pkgconfig")
        return shlex.split(run("pkg-config", *options, package, PKG_CONFIG_PATH=path))

    def environment(self) -> dict[str, str]:
        """What the shell of a user who has installed it here would have."""
        programs = [str(self.program.parent), str(CUDA / "bin"), os.environ["PATH"]]
        return os.environ | {
            "PATH": os.pathsep.join(programs),
            "PKG_CONFIG_PATH": str(self.libraries / "pkgconfig"),
            "CUDA_HOME": str(CUDA),
        }

    def compile(self, source: Path) -> Path:
        compiler = ["cc"] if source.suffix == ".c" else ["c++", "-std=c++17"]
        program = source.with_suffix("")
        run(*compiler, *STRICT, source, "-o", program, *self.pkg_config("--cflags", "--libs"))
        return program

    def build(self, code: str, directory: Path) -> Path:
        source = directory / "example.c"
        source.write_text(code, encoding="utf-8")
        return self.compile(source)


class UserTest(unittest.TestCase):
    def new_directory(self) -> Path:
        directory = tempfile.TemporaryDirectory(prefix="gpuplug-install-")
        self.addCleanup(directory.cleanup)
        return Path(directory.name)

    def directory_with_plugins(self) -> Path:
        directory = self.new_directory()
        shutil.copytree(SOURCE / "plugins", directory / "plugins")
        return directory

    def install(self) -> Installation:
        """Installs the build under test, away from the prefix that it was configured for."""
        root = self.new_directory()
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
        return Installation(root)

    def check_first_example(self, program: Path) -> None:
        """Runs it with an empty cache, so that it must find its compilers."""
        directory = self.directory_with_plugins()
        output = run(program, cwd=directory, GPUPLUG_CACHE_DIR=str(directory / "cache"))
        self.assertIn("0.841", output, "GELU(1) is missing")
