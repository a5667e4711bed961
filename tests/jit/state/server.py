"""A `gpuplug serve` in a scratch directory, and an operator's commands for it."""

import json
import os
import resource
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

GPUPLUG = Path(os.environ["GPUPLUG_TEST_BUILD"], "src", "gpuplug")
ON_GPU = os.environ.get("GPUPLUG_TEST_DEVICE") == "gpu"
PATIENCE = 100


def scale(factor: object, name: str = "scale") -> str:
    """A plugin that multiplies by `factor` and by its variable `gain`."""
    return (
        "__device__ float gain = 1;\n"
        f"__device__ float {name}(float x) {{ return {factor} * gain * x; }}\n"
    )


class ServerTest(unittest.TestCase):
    def setUp(self) -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.directory = Path(tempfile.mkdtemp(prefix="gpuplug-state-"))
        self.addCleanup(shutil.rmtree, self.directory)

    def write(self, name: str, text: str) -> None:
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (self.directory / "saving").write_text(text)
        (self.directory / "saving").rename(path)

    def log(self) -> str:
        return (self.directory / "log").read_text()

    def eventually(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE
        while not condition():
            if self.server.poll() is not None or time.monotonic() > deadline:
                self.fail(f"waited in vain; the log is:\n{self.log()}")
            time.sleep(0.01)

    def await_log(self, words: str) -> None:
        self.eventually(lambda: words in self.log())

    def launch(self, *arguments: str, **environment: str) -> None:
        device = "0" if ON_GPU else "cpu"
        with (self.directory / "log").open("w") as log:
            self.server = subprocess.Popen(
                [str(GPUPLUG), "serve", "--socket", "control", "--device", device, *arguments],
                cwd=self.directory,
                stderr=log,
                env=os.environ | environment,
            )
        self.addCleanup(self.server.wait)
        self.addCleanup(self.server.kill)

    def start(self, path: str = "live", *arguments: str, **environment: str) -> None:
        self.launch(path, "--state", "state", *arguments, **environment)
        self.await_log("serving on ")

    def stop(self) -> None:
        self.server.terminate()
        self.assertEqual(self.server.wait(PATIENCE), 0, self.log())

    def kill(self) -> None:
        self.server.kill()
        self.assertEqual(self.server.wait(PATIENCE), -signal.SIGKILL, self.log())

    def ctl(self, *words: str, status: int = 0, feed: str = "") -> str:
        """What it prints, on either stream if it fails."""
        done = subprocess.run(
            [str(GPUPLUG), "ctl", "--socket", "control", *words],
            cwd=self.directory,
            input=feed,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr + self.log())
        return done.stdout + done.stderr if status else done.stdout

    def connect(self) -> socket.socket:
        client = socket.socket(socket.AF_UNIX)
        self.addCleanup(client.close)
        client.settimeout(PATIENCE)
        place = os.open(self.directory, os.O_PATH)  # its path may be too long for a socket
        client.connect(f"/proc/self/fd/{place}/control")
        os.close(place)
        return client

    def ask(self, command: str, **members: object) -> dict[str, Any]:
        with self.connect() as client, client.makefile() as lines:
            client.sendall(json.dumps({"command": command, **members}).encode() + b"\n")
            reply: dict[str, Any] = json.loads(lines.readline())
        return reply

    def gives(self, name: str, x: float = 1) -> float:
        reply = self.ask("run", name=name, values=[x])
        self.assertTrue(reply["ok"], f"{reply}\n{self.log()}")
        return float(reply["values"][0])

    def is_healthy(self) -> bool:
        return bool(self.ask("health")["healthy"])
