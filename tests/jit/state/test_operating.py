"""What an operator can learn from a running server, with no state directory."""

import json
import os
import re
import signal
import socket
import subprocess
import unittest

from server import GPUPLUG, PATIENCE, ServerTest, scale

TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z"


class Operating(ServerTest):
    def serve(self, *arguments: str, **environment: str) -> None:
        self.write("live/scale.cu", scale(2))
        self.launch(*(arguments or ["live"]), **environment)
        self.await_log("serving on ")

    def test_history_rollback_source_and_export(self) -> None:
        self.serve("live", "--versions", "3")
        for version in (2, 3, 4):
            self.write("live/scale.cu", scale(version + 1))
            self.await_log(f"version {version}\n    from {self.directory}/live/scale.cu\n")
        self.assertRegex(self.ctl("history", "scale"), rf"FROM\n2 +{TIME} .*\n3 .*\n4 +live ")
        self.assertIn("kept: 2, 3, 4", self.ctl("rollback", "scale", "1", status=1))
        for bad in ("0", "two", "2.0", "4294967298"):
            self.assertIn("a version is a number", self.ctl("rollback", "scale", bad, status=2))
        for wrong in (0, -1, "2", 2**32 + 2):
            self.assertFalse(self.ask("rollback", name="scale", version=wrong)["ok"])
        self.ctl("rollback", "scale", "2")
        self.assertEqual(self.gives("scale"), 3)
        self.assertEqual(self.ctl("source", "scale"), scale(3))
        self.assertEqual(self.ctl("source", "scale", "4"), scale(5))

        self.ctl("bind", "rule", "scale")
        self.ctl("set", "gain", "0.5")
        self.write("exported.yaml", self.ctl("export"))
        live = self.ask("status")["plugins"][0]["hash"]
        self.stop()
        self.launch("exported.yaml")
        self.await_log("serving on ")
        self.assertEqual(self.gives("rule"), 1.5)
        self.assertEqual(self.ask("status")["plugins"][0]["hash"], live)
        self.stop()

    def test_events_health_and_metrics_follow_an_error_and_its_end(self) -> None:
        self.serve()
        command = [str(GPUPLUG), "ctl", "--socket", "control", "events", "--json"]
        with subprocess.Popen(command, cwd=self.directory, stdout=subprocess.PIPE) as follower:
            self.addCleanup(follower.kill)
            assert follower.stdout
            self.assertEqual(json.loads(follower.stdout.readline()), {"ok": True})
            try:
                self.break_and_mend()
            finally:
                self.stop()
            events = [json.loads(line) for line in follower.stdout]
        self.assertEqual(follower.returncode, 0)
        kinds = [event["event"] for event in events]
        self.assertEqual(kinds, ["changed", "committed", "error", "loaded", "mended", "committed"])
        origin = f"client pid {os.getpid()}"
        self.assertEqual(events[0]["origin"], origin)
        self.assertRegex(events[0]["time"], TIME)
        self.assertIn(f"gpuplug: set scale/gain to 1.5\n    from {origin}\n", self.log())

    def break_and_mend(self) -> None:
        self.assertTrue(self.ask("set", name="gain", value=1.5)["ok"])
        self.write("live/scale.cu", scale("oops"))
        self.await_log("oops")
        self.assertRegex(self.ctl("health", status=1), rf"failed +scale, since {TIME}\n.*oops")
        self.assertNotIn("mended", self.ctl("status"))
        metrics = self.ctl("metrics")
        self.assertIn('gpuplug_problems{kind="failed"} 1\n', metrics)
        self.assertIn("gpuplug_failed_changes_total 1\n", metrics)
        for line in metrics.splitlines():
            self.assertRegex(line, r'^(# (HELP|TYPE) gpuplug_\w+ .+|\w+(\{\w+=".*"\})? [-+.e\d]+)$')
        self.write("live/scale.cu", scale(3))
        self.eventually(lambda: self.log().count("is live") == 3)
        self.assertEqual(self.ctl("health"), "healthy\n")
        self.assertRegex(self.ctl("status"), rf"at {TIME}, mended at {TIME}")
        self.assertIn('gpuplug_plugin_version{plugin="scale"} 2\n', self.ctl("metrics"))

    def test_a_slow_follower_is_dropped_and_stalls_nobody(self) -> None:
        self.serve()
        slow = self.connect()
        slow.sendall(b'{"command": "events"}\n')
        slow.shutdown(socket.SHUT_WR)
        with slow.makefile() as lines, self.connect() as busy, busy.makefile() as replies:
            self.assertTrue(json.loads(lines.readline())["ok"])
            request = json.dumps({"command": "set", "name": "gain", "value": "0" * 300}) + "\n"
            for _ in range(6000):
                busy.sendall(request.encode())
                self.assertIn("true", replies.readline())
            self.assertIn("has missed events", json.loads(lines.readlines()[-1])["error"])
        self.stop()

    def test_a_manifest_that_is_put_back_is_healthy_again(self) -> None:
        manifest = "version: 1\nplugins: [{source: live/scale.cu%s}]\n"
        self.write("all.yaml", manifest % "")
        self.serve("all.yaml")
        for bad in (", defines: {gain: 1}", "}"):
            self.write("all.yaml", manifest % bad)
            self.eventually(lambda: not self.is_healthy())
            self.write("all.yaml", manifest % "")
            self.eventually(self.is_healthy)
        self.assertIn("all.yaml is mended", self.log())
        self.stop()

    def test_it_tells_systemd_and_rescans_on_a_hangup(self) -> None:
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
            name = self.directory.name
            systemd.bind("\0" + name)
            systemd.settimeout(PATIENCE)
            self.serve(NOTIFY_SOCKET="@" + name)
            self.assertEqual(systemd.recv(100), b"READY=1")
        # A write through another name is not reported to the directory's watch.
        os.link(self.directory / "live/scale.cu", self.directory / "alias")
        (self.directory / "alias").write_text(scale(3))
        self.server.send_signal(signal.SIGHUP)
        self.await_log("rescanning")
        self.await_log("loaded scale version 2")
        self.stop()

    def test_a_value_that_fails_an_edit_is_named_and_clearing_it_retries(self) -> None:
        checks = "checks: [{with: 0, expect: 0}, {with: 1, expect: 2, tolerance: 0.5}]"
        self.write("all.yaml", f"version: 1\nplugins: [{{source: live/scale.cu, {checks}}}]\n")
        self.serve("all.yaml")
        self.ctl("set", "gain", "100")
        self.write("live/scale.cu", scale(3))
        self.await_log("the checks ran with 'scale/gain' set to 100")
        self.ctl("set", "gain", "--clear")
        self.await_log("loaded scale version 2")
        self.assertEqual(self.gives("scale"), 3)
        self.stop()

    def test_run_takes_more_values_than_one_request_holds(self) -> None:
        self.serve()
        inputs = range(1000000, 1150000)
        results = self.ctl("run", "scale", feed="".join(f"{x}\n" for x in inputs))
        self.assertEqual([float(y) for y in results.split()], [2.0 * x for x in inputs])
        refusal = self.ctl("run", "scale", feed="1000000\n" * 150000 + "1e39\n", status=1)
        self.assertTrue(re.search("value 150001: '1e39'", refusal), refusal)
        self.stop()


if __name__ == "__main__":
    unittest.main()
