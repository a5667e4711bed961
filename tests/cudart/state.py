"""GPUPLUG_STATE, on a program whose source knows nothing of gpuplug."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GPUPLUG, PROGRAM = (Path(sys.argv.pop(1)).resolve() for _ in range(2))
GOOD = "__device__ float scale(float x) { return 2 * x; }\n"
FAULTING = "__device__ float *nowhere;\n__device__ float scale(float x) { return *nowhere = x; }\n"


class State(unittest.TestCase):
    def run_program(self, directory: Path, *request: str) -> tuple[int, str, str]:
        """One launch, then the request, if any, and another. Gives its status, output and log."""
        variables = {"GPUPLUG_WATCH": "live", "GPUPLUG_SOCKET": "socket", "GPUPLUG_STATE": "state"}
        pipe = subprocess.PIPE
        with subprocess.Popen(
            [PROGRAM],
            cwd=directory,
            env=os.environ | variables,
            text=True,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        ) as process:
            if request:
                assert process.stdout
                print(file=process.stdin, flush=True)
                process.stdout.readline()
                command = [str(GPUPLUG), "ctl", "--socket", "socket", *request]
                subprocess.run(command, cwd=directory, check=True)
            output, log = process.communicate("\n", timeout=60)
        return process.returncode, output, log

    def test_a_faulting_edit_is_held_back_and_the_pointer_stays_set(self) -> None:
        with tempfile.TemporaryDirectory() as name:
            directory = Path(name)
            source = directory / "live" / "scale.cu"
            source.parent.mkdir()
            source.write_text(GOOD)
            status, output, log = self.run_program(directory, "set", "filter", "scale")
            self.assertEqual((status, output), (0, "6\n"), log)

            source.write_text(FAULTING)
            status, output, log = self.run_program(directory)
            self.assertEqual((status, output), (1, ""), log)

            status, output, log = self.run_program(directory)
            self.assertEqual((status, output), (0, "6\n"), log)
            self.assertIn("scale version 2 is held back", log)


if __name__ == "__main__":
    unittest.main()
