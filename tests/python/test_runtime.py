"""Loading, watching, parameters, holds, errors and threads."""

import copy
import os
import pickle
import re
import subprocess
import sys
import threading
import time
import unittest
import warnings
from pathlib import Path

import numpy as np
from support import ROOT, RuntimeTest, adder, at_zero, has_gpu, need, need_gpu

import gpuplug

LINE = """
struct Line { float slope = 2; long offset = 1; };
PLUGIN_PARAMETERS(Line, slope, offset);
__constant__ int table[3] = {1, 2, 3};
__device__ float line(const Line &p, float x) { return p.slope * x + p.offset + 100 * table[0]; }
"""


class Loading(RuntimeTest):
    def test_a_file_and_its_next_version(self) -> None:
        f = self.runtime.load(self.write("f.cu", "\ufeff" + adder(1).replace("\n", "\r\n")))
        self.assertEqual((f.name, f.interface, f.version), ("f/f", "float(float)", 1))
        self.assertEqual(at_zero(f), 1)
        self.runtime.load(str(self.write("f.cu", adder(2))))
        self.assertEqual((f.version, at_zero(f)), (2, 2))
        self.assertIs(copy.deepcopy([f])[0], f)

    def test_a_function_follows_a_new_interface(self) -> None:
        f = self.runtime.load_source("f", adder(1))
        self.assertEqual(at_zero(f), 1)
        self.runtime.load_source(
            "f", "__device__ int f(int x) { return -x; }", interface="int(int)"
        )
        self.assertEqual(f(np.array([3], np.int32)).tolist(), [-3])

    def test_options_reach_the_compiler(self) -> None:
        header = self.write("headers/offset.h", "#define OFFSET 100\n")
        g = self.runtime.load_source(
            "several",
            "#include <offset.h>\nstatic_assert(__cplusplus > 201703L);\n"
            + adder("OFFSET + GAIN + ONE", "g")
            + adder(0),
            functions=["g", "f"],
            defines={"GAIN": 0.5, "ONE": None},
            include_paths=[header.parent],
            standard="c++20",
        )
        self.assertEqual(at_zero(g), 101.5)
        self.assertEqual(self.runtime.names(), ["several/f", "several/g"])

    def test_bad_options_are_refused(self) -> None:
        with self.assertRaisesRegex(TypeError, "fastmath"):
            self.runtime.load_source("f", "", fastmath=True)  # type: ignore[call-arg]
        with self.assertRaisesRegex(gpuplug.ArgumentError, "'flags' takes a list"):
            self.runtime.load_source("f", "", flags="-O3")
        with self.assertRaisesRegex(gpuplug.ArgumentError, "negative"):
            self.runtime.load_source("f", "", stack=-1)
        with self.assertRaisesRegex(gpuplug.ArgumentError, "watch"):
            self.runtime.load(self.directory)
        with self.assertRaisesRegex(gpuplug.ArgumentError, "'cuda'"):
            gpuplug.Runtime("cuda")  # type: ignore[arg-type]
        with self.assertRaises(gpuplug.Error) as caught:
            gpuplug.Runtime(9999)
        self.assertEqual(caught.exception.status, "no-device")

    def test_an_error_has_its_diagnostics_and_the_old_version_serves(self) -> None:
        f = self.runtime.load(self.write("f.cu", adder(1)))
        self.assertEqual(at_zero(f), 1)
        with self.assertRaisesRegex(gpuplug.SourceError, "f.cu:2.*missing") as caught:
            self.runtime.load(self.write("f.cu", "\n" + adder("missing")))
        error = pickle.loads(pickle.dumps(caught.exception))
        first = error.diagnostics[0]
        self.assertEqual((error.status, first.severity, first.line), ("source", "error", 2))
        self.assertEqual(Path(first.file).name, "f.cu")
        self.assertEqual(at_zero(f), 1)
        with self.assertRaisesRegex(gpuplug.NotFoundError, "absent.cu"):
            self.runtime.load(self.directory / "absent.cu")

    def test_a_compilers_warning_names_the_caller(self) -> None:
        with self.assertWarnsRegex(gpuplug.PluginWarning, "idle") as caught:
            self.runtime.load_source("f", "__device__ float f(float x) { int idle; return x; }")
        self.assertEqual(caught.filename, __file__)

    def test_unloading_and_closing(self) -> None:
        f = self.runtime.load_source("f", adder(1))
        self.assertEqual(at_zero(f), 1)
        self.runtime.unload("f")
        with self.assertRaises(gpuplug.NotFoundError):
            at_zero(f)
        self.runtime.load_source("f", adder(2))
        self.assertEqual(at_zero(f), 2)
        self.runtime.close()
        with self.assertRaisesRegex(gpuplug.ArgumentError, "closed"):
            at_zero(f)


class Values(RuntimeTest):
    def test_parameters_and_instances(self) -> None:
        line = self.runtime.load_source("line", LINE)
        self.assertEqual(line.parameters, {"slope": 2, "offset": 1})
        line.set(slope=0.1, offset=2**62 + 1)
        self.assertEqual(line.parameters, {"slope": 0.1, "offset": 2**62 + 1})
        line.set(offset=None)
        other = line.instance("other", offset=7)
        self.assertEqual((at_zero(line), at_zero(other)), (101, 107))
        with self.assertRaisesRegex(gpuplug.Error, "offset"):
            other.set(slope=9, offset=0.5)
        self.assertEqual(other.parameters, {"slope": 2, "offset": 7})
        other.set(offset=8)
        self.assertEqual((at_zero(line), at_zero(other)), (101, 108))

    def test_variables_outlast_an_edit(self) -> None:
        line = self.runtime.load_source("line", LINE)
        self.runtime.set("line/table", [4, 5, 6])
        self.runtime.load_source("line", LINE.replace("100", "1000"))
        self.assertEqual(at_zero(line), 4001)
        self.assertEqual(self.runtime.get("line/table"), (4, 5, 6))


class Inlining(RuntimeTest):
    def test_results_follow_edits_and_parameters_in_either_form(self) -> None:
        zero = need("cupy" if has_gpu() else "numpy").zeros(1, np.float32)
        for on, weight in ((True, 100), (True, 200), (False, 300)):
            self.runtime.auto_inline(on)
            line = self.runtime.load_source("line", LINE.replace("100", str(weight)))
            for offset in (1, 2):
                line.set(offset=offset)
                self.assertEqual(line(zero).tolist(), [weight + offset])
                self.runtime.wait_inlined()
                self.assertEqual(line(zero).tolist(), [weight + offset])


class Watching(RuntimeTest):
    def test_edits_go_live_and_a_bad_one_warns(self) -> None:
        f = self.runtime.load(self.write("f.cu", adder(1)), watch=True)
        self.assertEqual(at_zero(f), 1)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            self.write("f.cu", adder("missing"))
            self.wait_until(lambda: at_zero(f) != 1 or caught)
            self.assertEqual(at_zero(f), 1)
            self.write("f.cu", adder(2))
            self.wait_until(lambda: at_zero(f) == 2)
        self.assertIs(caught[0].category, gpuplug.PluginWarning)
        self.assertRegex(str(caught[0].message), "f.cu:1.*missing")

    def test_a_manifest_may_be_watched_again(self) -> None:
        self.write("f.cu", adder(1))
        manifest = self.write("p.yaml", "version: 1\nplugins: [f.cu]\nslots: {rule: {bind: f}}\n")
        self.runtime.watch(manifest)
        self.runtime.watch(manifest)
        self.assertEqual(at_zero(self.runtime.find("rule")), 1)
        with self.assertRaisesRegex(gpuplug.ArgumentError, "watched already"):
            self.runtime.watch(manifest, defines={"N": 1})

    def test_a_hold_keeps_an_edit_off_but_not_a_first_call(self) -> None:
        total = self.runtime.load_source(
            "total",
            "__device__ int total(int a, int b) { return a + b; }",
            interface="int(int, int)",
        )
        self.runtime.load(self.write("f.cu", adder(2)))  # so that the edit has nothing to compile
        at_zero(self.runtime.find("f"))
        f = self.runtime.load(self.write("f.cu", adder(1)), watch=True)
        self.wait_until(lambda: at_zero(f) == 1)
        sums = []
        with self.assertRaises(ZeroDivisionError), self.runtime.hold():
            self.write("f.cu", adder(2))
            time.sleep(1)  # a slow machine cannot make the test fail by this
            backward = threading.Thread(target=lambda: sums.append(int(total(1, 2))))
            backward.start()
            backward.join()
            self.assertEqual((at_zero(f), sums), (1, [3]))
            raise ZeroDivisionError
        self.wait_until(lambda: at_zero(f) == 2)


class Threads(RuntimeTest):
    def test_a_call_releases_the_gil(self) -> None:
        """The function ends early only if this thread can run while it does."""
        meet = self.runtime.load_source(
            "meet",
            """__device__ bool meet(volatile int *flags) {
                flags[0] = 1;
                for (long i = 0; i < 50000000000 && !flags[1]; i++) {}
                return flags[1];
            }""",
            interface="bool(volatile int *)",
        )
        flags, met = np.zeros(2, np.int32), []
        thread = threading.Thread(target=lambda: met.append(bool(meet(flags.ctypes.data))))
        thread.start()
        self.wait_until(lambda: flags[0] or not thread.is_alive())
        flags[1] = 1
        thread.join()
        self.assertEqual(met, [True])

    def test_a_load_releases_the_gil(self) -> None:
        """It waits for this thread's hold, and would give up if this thread could not end that."""
        f = self.runtime.load_source("f", adder(1))
        thread = threading.Thread(target=self.runtime.load_source, args=["f", adder(2)])
        with self.runtime.hold():
            thread.start()
            time.sleep(0.5)
            self.assertEqual(f.version, 1)
        thread.join()
        self.assertEqual(at_zero(f), 2)


class TwoDevices(RuntimeTest):
    """The home is a GPU, so the twin gets the plugins at its first call."""

    def setUp(self) -> None:
        need_gpu()
        super().setUp()

    def test_both_see_every_change(self) -> None:
        zero = need("torch").zeros(1, device="cuda")
        line = self.runtime.load_source("line", LINE)
        for offset in (5, 6):
            line.set(offset=offset)
            self.assertEqual((float(line(zero)), at_zero(line)), (100 + offset, 100 + offset))

    def test_a_file_that_has_changed_meanwhile_is_refused(self) -> None:
        f = self.runtime.load(self.write("f.cu", adder(1)))
        path = self.write("f.cu", adder(2))
        with self.assertRaisesRegex(gpuplug.Error, "has changed since it was loaded"):
            at_zero(f)
        self.runtime.load(path)
        self.assertEqual(at_zero(f), 2)

    def test_a_watched_file_that_was_broken_at_first_is_tried_again(self) -> None:
        f = self.runtime.load(self.write("f.cu", adder(1)), watch=True)
        warnings.simplefilter("ignore", gpuplug.PluginWarning)
        self.write("f.cu", adder("missing"))
        with self.assertRaisesRegex(gpuplug.SourceError, "missing"):
            at_zero(f)
        self.write("f.cu", adder(2))
        self.assertEqual(at_zero(f), 2)

    def test_an_unloaded_plugin_keeps_no_value(self) -> None:
        line = self.runtime.load_source("line", LINE)
        self.runtime.set("table", [4, 5, 6])
        self.runtime.unload("line")
        self.runtime.load_source("line", LINE)
        self.assertEqual(at_zero(line), 101)

    def test_a_plugin_for_the_gpu_only_spoils_no_other(self) -> None:
        lane = self.runtime.load_source("lane", adder("__shfl_sync(__activemask(), 3, 0)", "lane"))
        self.assertEqual(at_zero(self.runtime.load_source("f", adder(1))), 1)
        with self.assertRaisesRegex(gpuplug.Error, "CPU"):
            at_zero(lane)


class Programs(RuntimeTest):
    def run_python(self, *arguments: str) -> str:
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.directory,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_the_manuals_code_prints_what_it_says(self) -> None:
        page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
        for name, code in re.findall(r"(?s)```cuda\n// (\S+)\n(.*?)```", page):
            self.write(name, code)
        script = "".join(re.findall(r"(?s)```python\n(.*?)```", page))
        shown = re.findall(r"(?m)^ *print\(.*\) +# (.*)$", script)
        self.assertTrue(shown)
        self.assertEqual(self.run_python("-c", script).splitlines(), shown)

    def test_the_training_example(self) -> None:
        need("torch")
        self.assertIn("the loss fell", self.run_python(str(ROOT / "docs/examples/python/train.py")))


if __name__ == "__main__":
    unittest.main()
