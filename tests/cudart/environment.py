"""GPUPLUG_WATCH and GPUPLUG_SOCKET, on a program whose source knows nothing of gpuplug."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

GPUPLUG, PROGRAM, WITHOUT_RDC, WITHOUT_PTX = (Path(sys.argv.pop(1)).resolve() for _ in range(4))


class Environment(unittest.TestCase):
    def setUp(self) -> None:
        self.directory = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.directory)
        self.write(2)

    def write(self, factor: int) -> None:
        source = f"__device__ float scale(float x) {{ return {factor} * x; }}\n"
        (self.directory / "scale.cu").write_text(source)

    def start(self, program: Path = PROGRAM, **variables: str) -> subprocess.Popen[str]:
        process = subprocess.Popen(
            [program],
            cwd=self.directory,
            env=os.environ | variables,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def ask(self, process: subprocess.Popen[str]) -> str:
        assert process.stdout
        print(file=process.stdin, flush=True)
        return process.stdout.readline().strip()

    def finish(self, process: subprocess.Popen[str]) -> str:
        log = process.communicate(timeout=30)[1]
        self.assertEqual(process.returncode, 0, log)
        return log

    def log_of(self, program: Path, **variables: str) -> str:
        process = self.start(program, **variables)
        self.assertEqual(self.ask(process), "3")
        return self.finish(process)

    def test_it_is_silent_without_the_variables(self) -> None:
        self.assertEqual(self.log_of(PROGRAM), "")

    def test_the_log_can_be_turned_on_and_off(self) -> None:
        self.assertIn("-rdc=true", self.log_of(WITHOUT_RDC, GPUPLUG_LOG="1"))
        self.assertEqual(self.log_of(WITHOUT_RDC, GPUPLUG_WATCH=".", GPUPLUG_LOG="0"), "")

    def test_a_manifest_points_a_variable_at_a_plugin(self) -> None:
        manifest = "version: 1\nplugins: [scale.cu]\nvariables: {filter: scale}\n"
        (self.directory / "plugins.yaml").write_text(manifest)
        process = self.start(GPUPLUG_WATCH="plugins.yaml")
        self.assertEqual(self.ask(process), "6")
        self.write(5)
        deadline = time.monotonic() + 30
        while self.ask(process) != "15":
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)
        self.assertIn("gpuplug: loaded scale version 2\n", self.finish(process))

    def test_the_socket_sets_it(self) -> None:
        socket = self.directory / "socket"
        process = self.start(GPUPLUG_WATCH=".", GPUPLUG_SOCKET=str(socket))
        self.assertEqual(self.ask(process), "3")
        subprocess.run([GPUPLUG, "ctl", "--socket", socket, "set", "filter", "scale"], check=True)
        self.assertEqual(self.ask(process), "6")
        self.finish(process)
        self.assertFalse(socket.exists())

    def test_what_is_missing_is_named(self) -> None:
        for program, watched, named in [
            (PROGRAM, "absent", "absent"),
            (WITHOUT_RDC, ".", "-rdc=true"),
            (WITHOUT_PTX, ".", "code=compute_90"),
        ]:
            with self.subTest(named):
                self.assertIn(named, self.log_of(program, GPUPLUG_WATCH=watched))


if __name__ == "__main__":
    unittest.main()
