"""The manual's links lead somewhere, and the tests that reliability.md names exist."""

import re
import unittest
from pathlib import Path

from user import SOURCE, anchor

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").rglob("*.md"))]


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


class Links(unittest.TestCase):
    def test_files_and_headings_exist(self) -> None:
        count = 0
        for page in PAGES:
            for file, section in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", prose(page)):
                count += 1
                target = page.parent / file if file else page
                with self.subTest(page=page.name, file=file, section=section):
                    self.assertTrue(target.exists())
                    if section:
                        headings = re.findall(r"(?m)^#+ (.*)", prose(target))
                        self.assertIn(section, [anchor(heading) for heading in headings])
        self.assertGreater(count, 0)

    def test_named_tests_exist(self) -> None:
        page = SOURCE / "docs" / "reliability.md"
        named = re.findall(r"\]\((\.\./tests/[\w./]+)\)((?:,? `\w+`)+)", prose(page))
        self.assertTrue(named)
        for file, names in named:
            defined = re.findall(r"(?:void|def) (\w+)\(", (page.parent / file).read_text())
            with self.subTest(file=file):
                self.assertLessEqual(set(re.findall(r"\w+", names)), set(defined))


if __name__ == "__main__":
    unittest.main()
