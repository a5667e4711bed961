"""Puts today's library under the release's programs, and proves that it is the one they get."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

from released import HELPERS, LIBRARY, SONAME, output


def exports(library: Path) -> set[str]:
    """Returns each symbol with its version, whether or not that is the default one."""
    listing = output("nm", "--dynamic", "--defined-only", "--format=posix", library)
    return {line.split()[0].replace("@@", "@") for line in listing.splitlines()}


def check_exports(build: Path, today: Path) -> None:
    released = exports(build / "src" / LIBRARY)
    lost = released - exports(today / "src" / SONAME)
    if lost:
        raise SystemExit(f"error: today's library does not export {', '.join(sorted(lost))}")
    print(f"all {len(released)} released symbols are exported")


def replace_library(build: Path, today: Path) -> None:
    """Deletes the release's library and helpers, so that no search path can lead to them.

    A link to today's library takes the place of the first. It looks for helpers by its real path.
    """
    for name in [LIBRARY, *HELPERS]:
        (build / "src" / name).unlink()
    (build / "src" / LIBRARY).symlink_to(today / "src" / SONAME)


def check_loaded(build: Path, today: Path, files: Iterable[Path]) -> None:
    """Asks the dynamic loader about each program among `files`, and the library about itself."""
    # This is the search path that meson gives a test.
    path = os.pathsep.join(filter(None, [str(build / "src"), os.environ.get("LD_LIBRARY_PATH")]))
    environment = os.environ | {"LD_LIBRARY_PATH": path}
    library = (today / "src" / SONAME).resolve()
    programs = sorted(file for file in set(files) if os.access(file, os.X_OK))
    for program in programs:
        found = re.findall(r"libgpuplug\S* => (.*) \(", output("ldd", program, env=environment))
        if [Path(name).resolve() for name in found] != [library]:
            raise SystemExit(f"error: {program} loads {found or 'no gpuplug'}, not {library}")

    info = json.loads(output(build / "src" / "gpuplug", "info", "--json", env=environment))
    worker = info["toolkit"]["worker"]
    if worker != str(library.with_name(HELPERS[0])):
        raise SystemExit(f"error: the worker is {worker}, which is not beside {library}")
    if LIBRARY.endswith(f".so.{info['version']}"):
        raise SystemExit(
            "error: today's version is the release's, so it would serve the release's cache entries"
        )
    print(f"{len(programs)} released programs load {library}, which starts {worker}")
