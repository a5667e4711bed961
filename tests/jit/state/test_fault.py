"""A faulting plugin is dropped in, and the restarted server serves the version before."""

import signal
import unittest

from server import ON_GPU, PATIENCE, ServerTest, scale

FAULTING = """
__device__ float gain = 1;
__device__ float *nowhere;
__device__ float scale(float x) { *nowhere = gain; return x; }
"""

LOOK_UP = """
__device__ long place = 1;
__device__ float table[2] = {5, 6};
__device__ float look_up(float x) { return x * table[place]; }
"""


class Faults(ServerTest):
    def fault_in(self, name: str) -> None:
        """On the twin, a plugin's fault is the server's crash."""
        self.ctl("run", name, "--values", "1", status=1)
        self.assertEqual(self.server.wait(PATIENCE), 1 if ON_GPU else -signal.SIGSEGV, self.log())

    def test_the_earlier_version_serves_with_the_operators_changes(self) -> None:
        self.write("live/scale.cu", scale(2))
        self.write("live/other.cu", scale(5, "other"))
        self.start()
        self.ctl("bind", "rule", "scale")
        self.write("live/scale.cu", FAULTING)
        self.await_log("loaded scale version 2")
        self.ctl("set", "scale/gain", "10")
        self.write("live/other.cu", scale(6, "other"))
        self.await_log("loaded other version 2")
        self.fault_in("rule")

        for _ in range(2):
            self.start()
            self.assertIn("scale version 2 is held back", self.log())
            self.assertEqual(self.gives("rule"), 20)
            self.assertEqual(self.gives("other"), 6)
            self.assertIn("version 1 serves", self.ctl("health", status=1))
            self.ctl("load", "live/scale.cu")
            self.assertEqual(self.gives("rule"), 20)
            self.stop()

        self.start()
        self.ctl("release", "scale")
        self.assertEqual(self.ctl("health"), "healthy\n")
        self.fault_in("rule")
        self.start()
        self.assertEqual(self.gives("rule"), 20)
        self.write("live/scale.cu", scale(3))
        self.await_log("loaded scale version 3")
        self.assertEqual(self.gives("rule"), 30)
        self.assertEqual(self.ctl("health"), "healthy\n")
        self.assertRegex(self.ctl("history", "scale"), r"\n2 +faulted .*\n3 +live ")
        self.stop()

    def test_a_value_is_held_back(self) -> None:
        self.write("live/look_up.cu", LOOK_UP)
        self.start()
        self.ctl("set", "place", "0")
        self.ctl("set", "place", str(2**42))
        self.fault_in("look_up")
        self.start()
        self.assertEqual(self.gives("look_up"), 5)
        self.assertIn(f"look_up/place to {2**42} is held back", self.ctl("health", status=1))
        self.ctl("release")
        self.assertEqual(self.ctl("get", "place"), f"{2**42}\n")
        self.assertTrue(self.is_healthy())
        self.stop()

    def test_a_first_version_is_held_back_and_its_settings_wait(self) -> None:
        self.write("scale.cu", FAULTING)
        self.write(
            "all.yaml",
            "version: 1\nplugins: [scale.cu]\nslots: {rule: scale}\nvariables: {gain: 4}\n",
        )
        self.start("all.yaml")
        self.fault_in("rule")
        self.start("all.yaml")
        self.assertIn("no version serves", self.ctl("health", status=1))
        self.write("scale.cu", scale(2))
        self.await_log("loaded scale version 2")
        self.assertEqual(self.gives("rule"), 8)
        self.assertTrue(self.is_healthy())
        self.stop()


if __name__ == "__main__":
    unittest.main()
