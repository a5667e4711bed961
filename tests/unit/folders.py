"""Each folder under src/ includes only what the manual's table of folders allows it."""

import re
import sys
import unittest
from pathlib import Path

SOURCE = Path(sys.argv.pop(1))


def documented() -> dict[str, set[str]]:
    page = (SOURCE / "docs" / "how-it-works.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `src/(\w+)` \|.*\|(.*)\|$", page, re.MULTILINE)
    return {folder: set(re.findall(r"`(\w+)`", uses)) for folder, uses in rows}


def included() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for path in SOURCE.glob("src/*/*.[ch]"):
        folders = re.findall(r'^#include "(\w+)/', path.read_text(encoding="utf-8"), re.MULTILINE)
        found.setdefault(path.parent.name, set()).update(set(folders) - {path.parent.name})
    return found


class Folders(unittest.TestCase):
    def test_the_table_is_true(self) -> None:
        self.assertIn("runtime", included())
        self.assertEqual(included(), documented())

    def test_dependencies_run_one_way(self) -> None:
        above: set[str] = set()
        for folder, uses in documented().items():
            self.assertLessEqual(uses, above, folder)
            above.add(folder)


if __name__ == "__main__":
    unittest.main()
