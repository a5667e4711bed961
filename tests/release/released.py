"""The released version: its source, its build tree, and the tests in it."""

import hashlib
import json
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

COMMIT = "649fdbcb82a4d932fdf74c3697b5112f0a395620"
FILES_DIGEST = "5f3581b48b0f7afd225608898bc09c4376c9ff805e842becc6e520eae9869427"
LIBRARY = "libgpuplug.so.1.0.0"
SONAME = "libgpuplug.so.1"
HELPERS = ["gpuplug-worker", "gpuplug-trial"]
SUITES = {"cpu": "jit", "gpu": "gpu"}


class Test(NamedTuple):
    """One of meson's tests. `cases` are cmocka's, as PROGRAM/CASE, or else the test's own name."""

    name: str
    device: str
    cases: list[str]
    needs: list[Path]


def output(*command: str | Path, env: dict[str, str] | None = None) -> str:
    """Returns what the command prints, and shows that only if it fails."""
    result = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=False)
    if result.returncode:
        raise SystemExit(f"{result.stdout}error: {command[0]} gave {result.returncode}")
    return result.stdout


def introspect(build: Path, topic: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{topic}.json").read_text(encoding="utf-8"))


def digest_of_files(tree: Path) -> str:
    digest = hashlib.sha256()
    for name in sorted(str(path.relative_to(tree)) for path in tree.rglob("*") if path.is_file()):
        digest.update(name.encode() + b"\0" + hashlib.sha256((tree / name).read_bytes()).digest())
    return digest.hexdigest()


def unpack(origin: Path | None, checkout: Path, source: Path) -> None:
    """Fills `source` from a tar file, from a directory, or if `origin` is None from git."""
    if origin is None:
        if not (checkout / ".git").exists():
            raise SystemExit(
                f"error: {checkout} is no git checkout; give --source the file from "
                f"`git archive -o release.tar {COMMIT[:7]}`"
            )
        origin = source.with_suffix(".tar")
        output("git", "-C", checkout, "archive", "--output", origin, COMMIT)
    if source.is_relative_to(origin.resolve()) or origin.resolve().is_relative_to(source):
        raise SystemExit(f"error: {origin} overlaps {source}, where it would be copied to")
    shutil.rmtree(source, ignore_errors=True)
    if origin.is_dir():
        shutil.copytree(origin, source, ignore=shutil.ignore_patterns(".git"))
    else:
        source.mkdir()
        output("tar", "-xf", origin, "-C", source)
    if digest_of_files(source) != FILES_DIGEST:
        raise SystemExit(f"error: {origin} does not hold exactly the files of {COMMIT[:7]}")


def configure(source: Path, build: Path, toolkit: str) -> None:
    options = [f"-Dcuda={toolkit}", "-Dtests=enabled", "-Doptimization=1", "-Ddebug=false"]
    again = ["--reconfigure"] if (build / "build.ninja").exists() else []
    output("meson", "setup", *again, *options, build, source)


def cases_in(sources: Iterable[str]) -> list[str]:
    text = "".join(Path(name).read_text(encoding="utf-8") for name in sources)
    tables = re.findall(r"(?s)struct CMUnitTest \w+\[\] = \{(.*?)\};", text)
    return re.findall(r"\((\w+)", "".join(tables))


def list_tests(build: Path) -> list[Test]:
    """Returns those of the suites jit and gpu."""
    targets = {target["id"]: target for target in introspect(build, "targets")}
    sources = {
        target["filename"][0]: [
            name for group in target["target_sources"] for name in group.get("sources", [])
        ]
        for target in targets.values()
    }
    tests = []
    for test in introspect(build, "tests"):
        program = test["cmd"][0]
        cases = [f"{Path(program).name}/{case}" for case in cases_in(sources.get(program, []))]
        needs = [Path(name) for target in test["depends"] for name in targets[target]["filename"]]
        tests += [
            Test(test["name"], device, cases or [test["name"]], needs)
            for device, suite in SUITES.items()
            if f"gpuplug:{suite}" in test["suite"]
        ]
    return tests


def compile_targets(build: Path, targets: Iterable[Path]) -> None:
    """Builds against the release's own library, even if an earlier run left a link to another."""
    library = build / "src" / LIBRARY
    if library.is_symlink():
        library.unlink()
    output("ninja", "-C", build, *sorted({target.relative_to(build) for target in targets}))
