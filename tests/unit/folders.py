"""The code under src/ keeps to the manual's table of folders, and its files form no cycle."""

import re
import sys
import unittest
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(sys.argv.pop(1))
SOURCE = ROOT / "src"
Graph = dict[str, set[str]]

# The public headers whose functions are not all in the like-named file of api/.
ELSEWHERE = {
    "control.h": "control/control.c",
    "error.h": "base/error.c",
}


def read_code(paths: Iterable[Path], base: Path) -> dict[str, str]:
    return {
        path.relative_to(base).as_posix(): re.sub(r"(?m)^\s*//.*", "", path.read_text("utf-8"))
        for path in sorted(paths)
    }


CODE = read_code(SOURCE.rglob("*.[ch]"), SOURCE)


def includes(file: str) -> set[str]:
    return set(re.findall(r'^#include "(\w+/[^"]+)"', CODE[file], re.MULTILINE))


def definitions(file: str) -> set[str]:
    """The functions with external linkage that a file defines."""
    pattern = r"^(?!static|typedef)(?:\w[\w *]*[ *])?((?:gp|plugin)_\w+)\([^;{]*\) \{$"
    return set(re.findall(pattern, CODE[file], re.MULTILINE))


HOMES = {name: file for file in CODE if file.endswith(".c") for name in definitions(file)}


def callees(file: str) -> set[str]:
    """The other files whose internal functions this one names."""
    return {HOMES[name] for name in re.findall(r"\bgp_\w+", CODE[file]) if name in HOMES} - {file}


def documented() -> Graph:
    page = (ROOT / "docs" / "how-it-works.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `src/([\w/]+)` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {
        folder: {(Path(folder).parent / name).as_posix() for name in re.findall(r"`(\w+)`", uses)}
        for folder, uses in rows
    }


def used() -> Graph:
    """For each folder, those beside it that anything inside it includes or calls."""
    found: Graph = {}
    for file in CODE:
        for folder in Path(file).parents[:-1]:
            found.setdefault(folder.as_posix(), set()).update(
                other.as_posix()
                for target in includes(file) | callees(file)
                for other in Path(target).parents[:-1]
                if other.parent == folder.parent and other != folder
            )
    return found


def cycles(graph: Graph) -> list[list[str]]:
    """The groups of nodes that can each reach all the others."""
    reach: Graph = {}
    for start, first in graph.items():
        seen = reach[start] = set()
        frontier = first
        while frontier:
            seen |= frontier
            frontier = {after for node in frontier for after in graph.get(node, ())} - seen
    groups = {frozenset(b for b in reach[a] if a in reach.get(b, ())) for a in graph}
    return sorted(sorted(group) for group in groups if group)


class Folders(unittest.TestCase):
    maxDiff = None

    def test_the_table_is_true(self) -> None:
        self.assertIn("toolchain/ptx", used())
        self.assertEqual(used(), documented())

    def test_dependencies_run_one_way(self) -> None:
        above: set[str] = set()
        for folder, uses in documented().items():
            self.assertLessEqual(uses, above, folder)
            above.add(folder)

    def test_a_cycle_would_be_found(self) -> None:
        self.assertEqual(cycles({"a": {"b"}, "b": {"c"}, "c": {"b", "d"}}), [["b", "c"]])
        self.assertIn("transaction/queue.c", callees("transaction/pipeline.c"))

    def test_no_headers_include_one_another(self) -> None:
        self.assertEqual(cycles({file: includes(file) for file in CODE}), [])

    def test_no_files_call_one_another(self) -> None:
        self.assertEqual(cycles({file: callees(file) for file in CODE if file.endswith(".c")}), [])

    def test_each_public_function_is_in_its_headers_file(self) -> None:
        public = ROOT / "include" / "gpuplug"
        for header, text in read_code(public.glob("*.h"), public).items():
            files = {f"api/{Path(header).stem}.c", ELSEWHERE.get(header)}
            for name in re.findall(r"^PLUGIN_API[^(;]*?(plugin_\w+)\(", text, re.MULTILINE):
                self.assertIn(HOMES.get(name), files, name)


if __name__ == "__main__":
    unittest.main()
