"""The code that the manual shows works, on a GPU if there is one and otherwise on the twin.

Each page's blocks are used in one directory. It holds plugins/, the page's folder in inputs/, and
each block whose first line is a comment with a file's name, saved under that name.
"""

import json
import re
import shutil
import socket
import subprocess
import time
import unittest
from pathlib import Path

from user import CUDA, SOURCE, UserTest, code_blocks, run

DOCS = SOURCE / "docs"
PAGES = [
    SOURCE / "README.md",
    *(
        DOCS / f"{name}.md"
        for name in (
            "plugins",
            "source",
            "embedding",
            "manifest",
            "command-line",
            "debugging",
            "operating",
            "production",
        )
    ),
]
INPUTS = Path(__file__).parent / "inputs"
FILE_NAME = re.compile(r"// (\w[\w/-]*\.(?:cu|h))\n")
SOCKET = "gpuplug.sock"
SERVER_SECONDS = 300


class Manual(UserTest):
    def setUp(self) -> None:
        self.installation = self.install()
        self.program = self.installation.program

    def directory_for(self, page: Path) -> Path:
        directory = self.directory_with_plugins()
        if (INPUTS / page.stem).exists():
            shutil.copytree(INPUTS / page.stem, directory, dirs_exist_ok=True)
        for block in code_blocks(page, "cuda"):
            name = FILE_NAME.match(block.code)
            assert name, f"{page.name}#{block.section}: a block does not begin with its file's name"
            path = directory / name[1]
            path.parent.mkdir(exist_ok=True)
            path.write_text(block.code, encoding="utf-8")
        return directory

    def serve(self, command: str, directory: Path) -> None:
        """Returns when the server answers on SOCKET. It runs until the test ends."""
        server = subprocess.Popen(
            ["sh", "-c", f"exec {command}"], cwd=directory, env=self.installation.environment()
        )
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        deadline = time.monotonic() + SERVER_SECONDS
        while not (directory / SOCKET).exists():
            self.assertIsNone(server.poll(), f"{command} ended")
            self.assertLess(time.monotonic(), deadline, f"{command} made no socket")
            time.sleep(0.05)

    def has_gpu(self) -> bool:
        return bool(json.loads(run(self.program, "info", "--json"))["gpus"])

    def type_in(self, commands: str, directory: Path) -> None:
        """A command that starts with ./ runs a CUDA program, and is left out without a GPU."""
        for line in commands.replace("\\\n", "").splitlines():
            command = line.split(" # ")[0].strip()
            if command.startswith("nvcc") and not (CUDA / "bin" / "nvcc").exists():
                self.skipTest("needs nvcc")
            if re.match(r"(\w+=\S+ )*\./", command) and not self.has_gpu():
                continue
            if command.endswith("&"):
                self.serve(command[:-1], directory)
            else:
                run("sh", "-c", command, cwd=directory, **self.installation.environment())

    def test_no_block_is_of_a_kind_that_nothing_tries(self) -> None:
        for page in PAGES:
            tried = {"cuda", "yaml", "c", "cpp", "sh"}
            if page.stem == "command-line":
                tried.add("json")
            self.assertLessEqual({block.language for block in code_blocks(page)}, tried, page.name)

    def test_plugins_pass_the_check(self) -> None:
        """Those in models/ are left to the manifest that gives them their header, and programs to
        the commands that build them."""
        count = 0
        for page in PAGES:
            directory = self.directory_for(page)
            for block in code_blocks(page, "cuda"):
                name = block.code.split()[1]
                is_plugin = name.endswith(".cu") and "main(" not in block.code
                if is_plugin and not name.startswith("models/"):
                    count += 1
                    with self.subTest(page=page.name, plugin=name):
                        run(self.program, "check", name, cwd=directory)
        self.assertGreater(count, 0)

    def test_manifests_pass_the_check(self) -> None:
        listed = ""
        for page in PAGES:
            directory = self.directory_for(page)
            for block in code_blocks(page, "yaml"):
                (directory / "shown.yaml").write_text(block.code, encoding="utf-8")
                with self.subTest(page=page.name, section=block.section):
                    listed += run(self.program, "check", "shown.yaml", cwd=directory)
        self.assertIn("perfect/perfect", listed)

    def test_programs_build_and_run(self) -> None:
        count = 0
        for page in PAGES:
            for block in code_blocks(page, "c"):
                if "main(" in block.code:
                    count += 1
                    directory = self.directory_for(page)
                    with self.subTest(page=page.name, section=block.section):
                        run(self.installation.build(block.code, directory), cwd=directory)
        self.assertGreater(count, 0)

    def test_fragments_build_and_run(self) -> None:
        """A page's fragments.c or fragments.cpp includes each as SECTION.inc, and checks it."""
        count = 0
        for page in PAGES:
            for language in ("c", "cpp"):
                fragments = [b for b in code_blocks(page, language) if "main(" not in b.code]
                if not fragments:
                    continue
                directory = self.directory_for(page)
                source = directory / f"fragments.{language}"
                for block in fragments:
                    count += 1
                    self.assertIn(f'#include "{block.section}.inc"', source.read_text())
                    with (directory / f"{block.section}.inc").open("x", encoding="utf-8") as file:
                        file.write(block.code)
                with self.subTest(page=page.name, language=language):
                    run(self.installation.compile(source), cwd=directory)
        self.assertGreater(count, 0)

    def test_commands_run(self) -> None:
        count = 0
        for page in PAGES:
            for block in code_blocks(page, "sh"):
                count += 1
                with self.subTest(page=page.name, section=block.section):
                    self.type_in(block.code, self.directory_for(page))
        self.assertGreater(count, 0)

    def test_the_man_pages_examples_run(self) -> None:
        text = (DOCS / "gpuplug.1").read_text(encoding="utf-8")
        (examples,) = re.findall(r"(?s)\.SH EXAMPLES\n\.nf\n(.+?)\.fi", text)
        self.type_in(examples.replace("\\-", "-"), self.directory_with_plugins())

    def test_requests_get_the_replies_shown(self) -> None:
        page = DOCS / "command-line.md"
        directory = self.directory_for(page)
        self.serve(f"gpuplug serve plugins --device cpu --socket {SOCKET}", directory)
        blocks = code_blocks(page, "json")
        self.assertTrue(blocks)
        with socket.socket(socket.AF_UNIX) as client, client.makefile("r") as replies:
            client.connect(str(directory / SOCKET))
            for block in blocks:
                request, shown = block.code.splitlines()
                client.sendall(f"{request}\n".encode())
                self.assertEqual(json.loads(replies.readline()), json.loads(shown))

    def test_the_neuron_examples_model_compiles(self) -> None:
        example = self.new_directory() / "neurons"
        shutil.copytree(DOCS / "examples" / "neurons", example)
        (block,) = code_blocks(example / "README.md", "cpp", "cuda")
        (example / "models" / "low_threshold.cu").write_text(block.code, encoding="utf-8")
        self.assertIn("low_threshold", run(self.program, "check", example / "plugins.yaml"))

    def test_the_readme_shows_the_demos_program(self) -> None:
        program = (DOCS / "examples" / "demo" / "program.cu").read_text(encoding="utf-8")
        self.assertIn(program, [block.code for block in code_blocks(SOURCE / "README.md", "cuda")])

    def test_the_particle_example_builds_as_shown(self) -> None:
        example = self.new_directory() / "examples" / "particles"
        shutil.copytree(DOCS / "examples", example.parent)
        (block,) = code_blocks(example / "README.md", "sh")
        self.type_in(block.code, example)


if __name__ == "__main__":
    unittest.main()
