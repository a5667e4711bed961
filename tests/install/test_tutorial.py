"""The tutorial, followed from top to bottom. Without a GPU, `gpuplug serve` is the program."""

import json
import re
import shutil
import subprocess
import time
import unittest

from cuda_program import needs_nvcc
from user import SOURCE, UserTest, code_blocks, run

PAGE = SOURCE / "docs" / "tutorial.md"
PATIENCE_SECONDS = 120


@needs_nvcc
@unittest.skipUnless(shutil.which("cmake"), "needs CMake")
class Tutorial(UserTest):
    def setUp(self) -> None:
        installation = self.install()
        self.environment = installation.environment()
        self.directory = self.new_directory()
        self.log = self.new_directory() / "log"
        self.gpus = json.loads(run(installation.program, "info", "--json"))["gpus"]

    def save(self, code: str) -> None:
        """The first line is a comment with the file's name."""
        path = self.directory / code.split()[1]
        path.parent.mkdir(exist_ok=True)
        if self.gpus:
            number = self.gpus[0]["architecture"].removeprefix("sm_")
            code = code.replace("ARCHITECTURES 90", f"ARCHITECTURES {number}")
        path.write_text(code, encoding="utf-8")

    def patch(self, diff: str) -> None:
        for hunk in re.split(r"(?m)^--- ", diff)[1:]:
            name, *lines = hunk.splitlines(keepends=True)
            before = "".join(line[1:] for line in lines if line[0] != "+")
            after = "".join(line[1:] for line in lines if line[0] != "-")
            path = self.directory / name.strip()
            text = path.read_text(encoding="utf-8")
            self.assertEqual(text.count(before), 1, hunk)
            path.write_text(text.replace(before, after), encoding="utf-8")

    def start(self, command: str) -> None:
        if not self.gpus:
            (command,) = re.findall(r"(?m)^    (gpuplug serve .*)&$", PAGE.read_text("utf-8"))
        with self.log.open("w") as log:
            program = subprocess.Popen(
                ["sh", "-c", f"exec env {command}"],
                cwd=self.directory,
                env=self.environment,
                stdout=log,
                stderr=log,
            )
        self.addCleanup(program.wait)
        self.addCleanup(program.terminate)
        self.await_log("loaded logistic")
        if self.gpus:
            self.await_log("runs inlined in advance")

    def await_log(self, words: str) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while words not in self.log.read_text():
            self.assertLess(time.monotonic(), deadline, f"no {words!r} in {self.log.read_text()}")
            time.sleep(0.05)

    def type_in(self, line: str) -> None:
        """A request is repeated until it holds, since a reader is slower than a compile."""
        command, _, shown = (part.strip() for part in line.partition("# shows:"))
        if command.endswith("&"):
            self.start(command[:-1])
            return
        deadline = time.monotonic() + (PATIENCE_SECONDS if " ctl " in command else 0)
        while True:
            try:
                output = run("sh", "-c", command, cwd=self.directory, **self.environment)
                self.assertRegex(output + "\n", rf"(?m)(^|\s){re.escape(shown)}\s")
                return
            except AssertionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    def test_each_step_does_what_it_says(self) -> None:
        for block in code_blocks(PAGE):
            if block.language == "sh":
                for line in block.code.splitlines():
                    self.type_in(line)
            elif block.language == "diff":
                self.patch(block.code)
            else:
                self.save(block.code)
        self.await_log("harvested.cu:")
        if self.gpus:
            self.await_log("\n0.50\n")


if __name__ == "__main__":
    unittest.main()
