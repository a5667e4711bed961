"""What `serve --state` comes back to."""

import json
import os
import resource
import shutil
import signal
import time
import unittest
from pathlib import Path

from server import PATIENCE, ServerTest, scale

SOURCE = Path(os.environ["GPUPLUG_TEST_SOURCE"])
WITH_HEADER = '#include "parts/factor.h"\n' + scale("FACTOR")


class Restarts(ServerTest):
    def test_every_kind_of_change_outlasts_a_kill_and_the_cache(self) -> None:
        self.write("live/scale.cu", WITH_HEADER)
        self.write("live/parts/factor.h", "#define FACTOR 2\n")
        self.write("live/other.cu", scale(5, "other"))
        self.write("extra.cu", scale("AMOUNT", "extra"))
        self.start()
        self.write("live/parts/factor.h", "#define FACTOR 3\n")
        self.await_log("loaded scale version 2")
        self.ctl("rollback", "scale")
        self.ctl("load", "extra.cu", "-DAMOUNT=7")
        self.ctl("load", str(SOURCE / "plugins" / "leaky_relu.cu"))
        self.ctl("instantiate", "half", "leaky_relu", "slope=0.5")
        self.ctl("bind", "rule", "half")
        self.ctl("bind", "spare", "scale")
        self.ctl("bind", "spare", "--clear")
        self.ctl("set", "scale/gain", "10")
        self.ctl("unload", "other")
        listed = self.ctl("list")
        self.kill()

        (self.directory / "extra.cu").unlink()
        self.start(GPUPLUG_CACHE_DIR="")
        self.assertEqual(self.ctl("list"), listed)
        results = [self.gives(name, -1) for name in ("scale", "extra", "rule")]
        self.assertEqual(results, [-20, -7, -0.5])
        self.assertTrue(self.is_healthy())
        self.ctl("rollback", "scale")
        self.assertEqual(self.gives("scale"), 30)
        self.ctl("load", "live/other.cu")
        self.assertIn("loaded other version 2", self.log())
        self.stop()

    def test_what_changed_meanwhile_is_applied_and_a_broken_file_is_not(self) -> None:
        for name in ("scale", "other", "third"):
            self.write(f"live/{name}.cu", scale(2, name))
        manifest = "version: 1\ndirectories: [live]\nslots: {rule: scale, spare: scale%s}\n"
        self.write("all.yaml", manifest % ", old: other" + "variables: {scale/gain: 4}\n")
        self.start("all.yaml")
        self.ctl("bind", "spare", "other")
        self.ctl("set", "scale/gain", "5")
        self.stop()

        self.write("live/scale.cu", scale("oops"))
        self.write("live/other.cu", scale(6, "other"))
        (self.directory / "live/third.cu").unlink()
        self.write("all.yaml", manifest % ", new: other" + "variables: {scale/gain: 4}\n")
        self.start("all.yaml")
        self.assertEqual([self.gives(name) for name in ("rule", "spare", "new")], [10, 6, 6])
        self.assertIn("empty", self.ctl("run", "old", "--values", "1", status=1))
        self.assertNotIn("third", self.ctl("list"))
        self.assertIn("oops", self.ctl("health", status=1))
        self.stop()

        self.write("all.yaml", "version: [\n")
        self.start("all.yaml")
        self.assertEqual(self.gives("rule"), 10)
        self.write("live/scale.cu", scale(3))
        self.await_log("loaded scale version 2")
        self.assertEqual(self.gives("rule"), 15)
        self.assertIn("all.yaml", self.ctl("health", status=1))
        self.stop()

    def test_a_directory_that_has_gone_keeps_serving_for_another_gpu(self) -> None:
        self.write("live/scale.cu", scale(2))
        self.start()
        self.stop()
        shutil.rmtree(self.directory / "live")
        self.start("live", "--arch", "sm_80")
        self.assertEqual(self.gives("scale"), 2)
        self.assertIn("missing", self.ctl("health", status=1))
        self.stop()

    def test_a_kill_among_changes_loses_none_that_was_acknowledged(self) -> None:
        self.write("live/scale.cu", scale(2))
        self.start()
        for attempt in range(8):
            client = self.connect()
            first = 1000 * attempt
            for value in range(first, first + 200):
                request = {"command": "set", "name": "gain", "value": value}
                client.sendall(json.dumps(request).encode() + b"\n")
            with client.makefile() as replies:
                acknowledged = 1 + 7 * attempt
                for _ in range(acknowledged):
                    self.assertTrue(json.loads(replies.readline())["ok"])
                time.sleep(attempt / 10000)
                self.kill()
            self.start()
            found = int(self.ask("get", name="gain")["value"])
            self.assertIn(found, range(first + acknowledged - 1, first + 200))
            self.assertTrue(self.is_healthy())
        self.stop()

    def test_a_change_that_cannot_be_written_fails_and_an_edit_is_tried_again(self) -> None:
        self.write("live/scale.cu", scale(2))
        self.start()
        self.ctl("set", "gain", "0" * 100000 + "3")  # so that the log is far below the limit
        journal = self.directory / "state" / "journal"
        self.eventually(lambda: journal.read_text().count("\n") == 2)
        before = journal.read_bytes()
        limits = resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, (len(before) + 20, limits[1]))
        self.assertIn("cannot be recorded", self.ctl("set", "gain", "4", status=1))
        self.write("live/scale.cu", scale(3))
        self.eventually(lambda: "cannot be recorded" in str(self.ask("health")))
        self.assertEqual(self.gives("scale"), 6)
        resource.prlimit(self.server.pid, resource.RLIMIT_FSIZE, limits)
        self.await_log("loaded scale version 2")
        self.eventually(self.is_healthy)
        self.kill()
        self.start()
        self.assertEqual(self.gives("scale"), 9)
        self.stop()

    def test_a_manifests_dispatcher_is_read_again_only_if_it_has_changed(self) -> None:
        self.write("all.yaml", "version: 1\ndispatcher: [kernels.cu]\n")
        self.write("kernels.cu", "__device__ int count = 1;\n")
        self.start("all.yaml")
        self.stop()
        self.write("kernels.cu", "__device__ int count = 2;\n")
        self.start("all.yaml")
        self.assertEqual(self.ctl("get", "count"), "2\n")
        self.ctl("rollback", "kernels")
        self.stop()
        self.start("all.yaml")
        self.assertEqual(self.ctl("get", "count"), "1\n")
        self.stop()

    def test_a_second_server_is_refused(self) -> None:
        self.write("live/scale.cu", scale(2))
        self.start()
        first = self.server
        self.launch("live", "--state", "state")
        self.assertEqual(self.server.wait(PATIENCE), 1)
        self.assertIn("this state directory is in use", self.log())
        self.assertEqual(self.gives("scale"), 2)
        first.send_signal(signal.SIGINT)
        self.assertEqual(first.wait(PATIENCE), 0)

    def test_the_sample_of_format_1_opens(self) -> None:
        """Its files are long gone, and it has entries and members that no release knows."""
        state = self.directory / "state"
        state.mkdir(mode=0o700)
        for file in (SOURCE / "tests/jit/state/format-1").iterdir():
            (state / file.name).write_bytes(file.read_bytes())
            (state / file.name).chmod(0o600)
        (self.directory / "live").mkdir()
        self.start()
        self.assertEqual([self.gives(name, -1) for name in ("rule", "half")], [-20, -0.5])
        self.assertIn("scale version 2 is held back", self.ctl("health", status=1))
        # Holds and rollbacks are recognised by this hash, so no release may compute another.
        recorded = self.ask("history", name="scale")["versions"][0]["hash"]
        self.assertEqual(self.ask("status")["plugins"][1]["hash"], recorded)
        self.assertEqual(self.ctl("source", "scale", "1", "factor.h"), "#define FACTOR 2\n")
        self.ctl("set", "scale/gain", "0" * 100000 + "3")
        self.eventually(lambda: (state / "journal").read_text().count("\n") == 2)
        self.assertIn("from/a later release", (state / "journal").read_text())
        self.stop()


if __name__ == "__main__":
    unittest.main()
