"""What the package's tests share. They run on the installed package:

    python -m unittest discover -s tests/python

GPUPLUG_REQUIRE_GPU=1 fails the tests that need a GPU if there is none, instead of skipping them.
"""

import functools
import importlib
import importlib.util
import os
import tempfile
import time
import unittest
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import gpuplug

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

HERE = Path(__file__).parent
ROOT = HERE.parent.parent


@functools.cache
def has_gpu() -> bool:
    try:
        gpuplug.Runtime(0).close()
    except gpuplug.Error as error:
        if error.status != "no-device" or os.environ.get("GPUPLUG_REQUIRE_GPU") == "1":
            raise
        return False
    return True


def need_gpu() -> None:
    if not has_gpu():
        raise unittest.SkipTest("needs a GPU")


def need(module: str) -> Any:
    if importlib.util.find_spec(module) is None:
        raise unittest.SkipTest(f"needs {module}")
    return importlib.import_module(module)


def new_runtime() -> gpuplug.Runtime:
    return gpuplug.Runtime(0 if has_gpu() else "cpu")


@functools.cache
def _shared_runtime() -> gpuplug.Runtime:
    runtime = new_runtime()
    runtime.load(HERE / "functions.cu")
    return runtime


def function(name: str) -> gpuplug.Function:
    """One of functions.cu."""
    return _shared_runtime().find(name)


def adder(amount: object, name: str = "f") -> str:
    return f"__device__ float {name}(float x) {{ return x + {amount}; }}\n"


def at_zero(f: gpuplug.Function) -> float:
    """Its result on the twin."""
    return float(f(np.zeros(1, np.float32))[0])


class RuntimeTest(unittest.TestCase):
    """Each test has a runtime and a directory. A warning that it does not expect fails it."""

    def setUp(self) -> None:
        catcher = warnings.catch_warnings()
        catcher.__enter__()
        self.addCleanup(catcher.__exit__, None, None, None)
        warnings.simplefilter("error", gpuplug.PluginWarning)
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        self.runtime = new_runtime()
        self.addCleanup(self.runtime.close)

    def write(self, name: str, text: str) -> Path:
        """A watcher never sees the file half written."""
        path, draft = self.directory / name, self.directory / "draft"
        path.parent.mkdir(exist_ok=True)
        draft.write_bytes(text.encode())
        return draft.replace(path)

    def wait_until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, "it never happened")
            time.sleep(0.01)
