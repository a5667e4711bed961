"""Runs the release's tests and examples, as the release built them, on today's library."""

import argparse
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from fnmatch import fnmatchcase
from pathlib import Path

import exemptions
import released
import substitute
from released import Test

HERE = Path(__file__).resolve().parent

# These say nothing about today's library. Nor do the suites unit, install and packaging, which link
# the release's internals statically or build the release again.
LEFT_OUT = {
    "socket-corpus": "links the release's internals statically",
    "example-errors-nvcc": "only compiles the release's headers",
    "bench-device-code": "is a benchmark, and asserts no result",
    "driver-failures": "has a fake driver with only the functions that the release called",
    "driver-manners": "has that fake driver",
    "driver-threads": "has that fake driver",
    "toolchain-cache_store": "asserts the layout of the cache, which is private",
    "toolchain-workers": "asserts how workers are run, which is private",
}

# The release builds these only with nvcc.
NEED_NVCC = {"api-nvcc_dispatcher", "example-particles-gpu"}

# These run once more with today's command in place of the release's, to hold its flags and output.
COMMAND_TESTS = {"cli-run", "cli-run-gpu", "cli-serve", "cli-serve-gpu", "cli-check"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./run release", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--gpu", action="store_true", help="run the suite gpu, and not jit")
    parser.add_argument(
        "--source", type=Path, help="the release as a tar file or a directory, instead of from git"
    )
    parser.add_argument("tests", nargs="*", metavar="TEST", help="only these; * is a wildcard")
    return parser.parse_args()


def choose(tests: list[Test], patterns: list[str]) -> list[Test]:
    for pattern in patterns:
        if not any(fnmatchcase(test.name, pattern) for test in tests):
            raise SystemExit(f"error: none of the tests to run is called {pattern}")
    return [test for test in tests if any(fnmatchcase(test.name, p) for p in patterns or ["*"])]


def run_tests(build: Path, tests: list[Test], log: str, variables: dict[str, str]) -> list[str]:
    """Returns a line for each failure. Meson's own environment for a test yields to `variables`."""
    if not tests:
        return []
    device = tests[0].device
    wrapper = shlex.join(["env", *(f"{name}={value}" for name, value in variables.items())])
    command = ["meson", "test", "-C", str(build), "--no-rebuild", "--print-errorlogs"]
    command += [f"--suite={released.SUITES[device]}", f"--logbase={log}", f"--wrapper={wrapper}"]
    record = build / "meson-logs" / f"{log}-env.json"  # meson adds the wrapper's name
    record.unlink(missing_ok=True)
    subprocess.run([*command, *(test.name for test in tests)], check=False)

    results = [json.loads(line) for line in record.read_text(encoding="utf-8").splitlines()]
    failures = [] if len(results) == len(tests) else [f"{len(results)} of {len(tests)} tests ran"]
    no_skips = device == "gpu" and "GPUPLUG_REQUIRE_GPU" in os.environ
    bad = "FAILED|SKIPPED" if no_skips else "FAILED"
    for result in results:
        printed = result.get("stdout", "") + result.get("stderr", "")
        program = Path(result["command"][1 + len(variables)]).name
        for outcome, case in sorted(set(re.findall(rf"(?m)^\[ +({bad}) +\] (\w+)$", printed))):
            failures.append(f"{program}/{case} {device} {outcome}")
        if result["result"] != "OK" and (result["result"] != "SKIP" or no_skips):
            failures.append(f"{result['name'].split()[-1].split(':')[-1]}: {result['result']}")
    return failures


def main() -> int:
    arguments = parse_arguments()
    today = arguments.build.resolve()
    device = "gpu" if arguments.gpu else "cpu"
    source, build = today / "released" / "source", today / "released" / "build"
    os.environ.pop("GPUPLUG_PROGRAM_DIR", None)

    source.parent.mkdir(exist_ok=True)
    released.unpack(arguments.source, HERE.parent.parent, source)
    options = {item["name"]: item["value"] for item in released.introspect(today, "buildoptions")}
    released.configure(source, build, options["cuda"])
    held = [test for test in released.list_tests(build) if test.name not in LEFT_OUT]
    if not {test.name for test in held} >= NEED_NVCC:
        raise SystemExit("error: the release's objects need a toolkit with nvcc")

    known = {(case, test.device) for test in held for case in test.cases}
    reasons = exemptions.read(HERE / "exemptions.txt", known)
    exempt = [case for case, where in reasons if where == device]
    tests = choose(
        [t for t in held if t.device == device and t.name not in exempt], arguments.tests
    )
    print("left out: the suites unit, install and packaging, which use the release's own code")
    for name, reason in LEFT_OUT.items():
        print(f"left out: {name} {reason}")
    for case in exempt:
        print(f"exempt: {case}: {reasons[case, device]}")

    print(f"building {released.COMMIT[:7]} in {build}")
    files = [build / "src" / "gpuplug", *(file for test in tests for file in test.needs)]
    released.compile_targets(build, files)
    substitute.check_exports(build, today)
    substitute.replace_library(build, today)
    substitute.check_loaded(build, today, files)

    # A cache entry from before today's last edit would stand in for today's compiler.
    shutil.rmtree(build / "tests" / "cache", ignore_errors=True)
    variables = {
        "LD_PRELOAD": str(today / "tests" / "release" / "libexempt.so"),
        "GPUPLUG_TEST_EXEMPT": " ".join(exempt),
    }
    failures = run_tests(build, tests, "library", variables)
    again = [test for test in tests if test.name in COMMAND_TESTS]
    variables["GPUPLUG_TEST_BUILD"] = str(today)
    for failure in run_tests(build, again, "command", variables):
        failures.append(f"{failure}, with today's command")
    print("\n".join(failures) or "none of the release's tests failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
