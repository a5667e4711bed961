"""Writes the files below some directories into a C file, for src/worker/embedded.h."""

import hashlib
import sys
from pathlib import Path

NOT_SOURCE = {"meson.build", "embed.py"}


def main(output: Path, depfile: Path, roots: list[Path]) -> None:
    found = [(path, root) for root in roots for path in sorted(root.rglob("*"))]
    found = [(path, root) for path, root in found if path.name not in NOT_SOURCE]
    digest = hashlib.sha256()
    lines = ['#include "worker/embedded.h"', "const gp_embedded_file gp_embedded_files[] = {"]
    for path, root in found:
        if path.is_file():
            name, data = path.relative_to(root).as_posix(), path.read_bytes()
            digest.update(f"{name}\0{len(data)}\0".encode() + data)
            escaped = "".join(f"\\{byte:03o}" for byte in data)
            lines.append(f'{{"{name}", "{escaped}"}},')
    lines += ["{0}};", f'const char gp_embedded_digest[] = "{digest.hexdigest()}";', ""]
    output.write_text("\n".join(lines))
    paths = roots + [path for path, _ in found]
    depfile.write_text(f"{output}: " + " ".join(str(p).replace(" ", "\\ ") for p in paths) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [Path(root) for root in sys.argv[3:]])
