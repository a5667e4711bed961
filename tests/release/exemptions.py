"""Reads the list of the release's test cases that today's library need not pass."""

from collections.abc import Collection
from pathlib import Path

DEVICES = {"cpu": ["cpu"], "gpu": ["gpu"], "both": ["cpu", "gpu"]}


def read(path: Path, known: Collection[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """Returns the reason for each exempt (case, device), which must be among `known`."""
    reasons = {}
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        columns = line.split(maxsplit=2)
        if not columns or columns[0].startswith("#"):
            continue
        place = f"{path}:{number}: error:"
        if len(columns) != 3 or columns[1] not in DEVICES:
            raise SystemExit(f"{place} expected a case, then cpu, gpu or both, then the reason")
        case, devices, reason = columns
        for device in DEVICES[devices]:
            if (case, device) not in known:
                raise SystemExit(f"{place} the release has no test case {case} on the {device}")
            if (case, device) in reasons:
                raise SystemExit(f"{place} {case} is listed twice")
            reasons[case, device] = reason
    return reasons
