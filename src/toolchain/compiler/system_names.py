"""Writes the names that the system's headers declare into a C file, for system_names.h.

Arguments: that file, the toolkit's include directory, and the C compiler's command.
"""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

# What nvcc includes unasked, and what the toolkit's headers go on to include.
HEADERS = """alloca assert ctype errno fenv float inttypes limits locale math pthread sched signal
stdarg stddef stdint stdio stdlib string strings sys/types time unistd wchar wctype"""


def preprocess(command: list[str], headers: Iterable[str]) -> str:
    source = "".join(f"#include <{header}.h>\n" for header in headers)
    command = [*command, "-D_GNU_SOURCE", "-E", "-dD", "-P", "-xc", "-"]
    return subprocess.run(command, input=source, text=True, check=True, capture_output=True).stdout


def define(variable: str, names: Iterable[str]) -> str:
    lines = "".join(f'    "{name} "\n' for name in sorted(set(names)))
    return f'const char {variable}[] = " "\n{lines}    "";\n'


def main(output: Path, toolkit: str, compiler: list[str]) -> None:
    system = preprocess(compiler, HEADERS.split())
    cuda = preprocess([*compiler, "-isystem", toolkit], ["cuda_runtime", "cuda"])
    output.write_text(
        '#include "toolchain/compiler/system_names.h"\n'
        + define("gp_system_macros", re.findall(r"(?m)^#define (\w+)", system + cuda))
        + define("gp_system_words", re.findall(r"\b[A-Za-z]\w+", system))
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], sys.argv[3:])
