"""The page on existing programs works as shown. Its programs run only where there is a GPU."""

import json
import unittest

from user import CUDA, SOURCE, UserTest, code_blocks, run

PAGE = SOURCE / "docs" / "existing-programs.md"


@unittest.skipUnless((CUDA / "bin" / "nvcc").exists(), "needs nvcc")
class ExistingPrograms(UserTest):
    def test_its_commands_run(self) -> None:
        installation = self.install()
        directory = self.directory_with_plugins()
        for block in code_blocks(PAGE, "cuda"):
            (directory / block.code.split()[1]).write_text(block.code, encoding="utf-8")
        (manifest,) = code_blocks(PAGE, "yaml")
        (directory / "plugins.yaml").write_text(manifest.code, encoding="utf-8")
        has_gpu = json.loads(run(installation.program, "info", "--json"))["gpus"]

        def type_in(command: str) -> str:
            return run("sh", "-c", command, cwd=directory, **installation.environment())

        for block in code_blocks(PAGE, "sh"):
            build, check, start = block.code.splitlines()
            type_in(build)
            self.assertIn("leaky_relu", type_in(check))
            if has_gpu:
                self.assertIn("-0.02\n", type_in(start))


if __name__ == "__main__":
    unittest.main()
