"""An exemption names one test case of the release, and gives a reason."""

import tempfile
import unittest
from pathlib import Path

import exemptions

KNOWN = {("api/limit", "cpu"), ("api/limit", "gpu"), ("graphs/replay", "gpu")}


def read(text: str) -> dict[tuple[str, str], str]:
    with tempfile.NamedTemporaryFile("w") as file:
        print(text, file=file, flush=True)
        return exemptions.read(Path(file.name), KNOWN)


class Exemptions(unittest.TestCase):
    def test_each_device_has_its_own(self) -> None:
        self.assertEqual(
            read("# a comment\n\napi/limit gpu it moved"), {("api/limit", "gpu"): "it moved"}
        )
        self.assertEqual(set(read("api/limit both why\ngraphs/replay gpu why")), KNOWN)

    def test_mistakes_are_errors(self) -> None:
        for text, words in {
            "api/limits cpu why": ":1: error: the release has no test case api/limits",
            "api cpu a whole program": "no test case api ",
            "graphs/replay both why": "no test case graphs/replay on the cpu",
            "api/limit gpu": "the reason",
            "api/limit it moved": "cpu, gpu or both",
            "api/limit both why\napi/limit gpu why": ":2: error: api/limit is listed twice",
        }.items():
            with self.subTest(text=text), self.assertRaisesRegex(SystemExit, words):
                read(text)


if __name__ == "__main__":
    unittest.main()
