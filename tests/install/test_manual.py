"""The code that the manual shows works.

A block whose first line is a comment holding a file's name is saved under that name. Each such .cu
file must pass `gpuplug check`, and each C block with a main() must build and run beside them.
"""

import re
import unittest
from pathlib import Path

from user import SOURCE, UserTest, code_blocks, run

PAGES = [SOURCE / "README.md", *sorted((SOURCE / "docs").glob("*.md"))]
FILE_NAME = re.compile(r"(?://|#) (\w[\w/-]*\.(?:cu|cuh|h|yaml))\n")


def save_files(page: Path, directory: Path) -> list[Path]:
    """Returns the .cu files among them."""
    saved = []
    for code in code_blocks(page):
        if name := FILE_NAME.match(code):
            path = directory / name[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(code, encoding="utf-8")
            saved.append(path)
    return [path for path in saved if path.suffix == ".cu"]


class Manual(UserTest):
    def test_plugins_pass_the_check(self) -> None:
        program = self.install().program
        count = 0
        for page in PAGES:
            for plugin in save_files(page, self.new_directory()):
                count += 1
                with self.subTest(page=page.name, plugin=plugin.name):
                    run(program, "check", plugin)
        self.assertGreater(count, 0)

    def test_programs_build_and_run(self) -> None:
        installation = self.install()
        count = 0
        for page in PAGES:
            for index, code in enumerate(code_blocks(page, "c")):
                if re.search(r"\bmain\(", code):
                    count += 1
                    directory = self.directory_with_plugins()
                    save_files(page, directory)
                    with self.subTest(page=page.name, block=index):
                        run(installation.build(code, directory), cwd=directory)
        self.assertGreater(count, 0)


if __name__ == "__main__":
    unittest.main()
