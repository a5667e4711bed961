"""Measures CuPy or PyTorch for the group "arrays": array_peers.py cupy|torch SCRATCH_DIRECTORY.

The cases are those of groups/arrays.cpp. Each is the library's own operation, where it has one.
"""

import importlib.util
import math
import os
import sys
from collections.abc import Callable

from peers import Array, CuPy, Peer, PyTorch, send, time_on_device

SIDE = 1 << 14
COUNT = SIDE * SIDE
LOOKED_AT = 512

# The work, and what the first elements of its result should be.
Case = tuple[Callable[[], Array], list[float]]


def first(array: Array) -> list[float]:
    values: list[float] = array.reshape(-1)[:LOOKED_AT].tolist()
    return values


def silu(peer: Peer, x: Array) -> Case:
    if isinstance(peer, CuPy):
        halves = x.astype("float16")
        kernel = peer.library.ElementwiseKernel(
            "float16 given", "float16 y", "float x = given; y = x / (1 + expf(-x))", "silu"
        )
    else:
        halves = x.half()
        kernel = peer.library.nn.functional.silu
    return lambda: kernel(halves), [value / (1 + math.exp(-value)) for value in first(halves)]


def mix(peer: Peer, x: Array) -> Case:
    scaled = x[: COUNT // 4 * 3] * 1000
    if isinstance(peer, CuPy):
        a, b, c = scaled.astype("int64").reshape(3, -1)
        kernel = peer.library.ElementwiseKernel(
            "int64 c, int64 a, int64 b", "int64 y", "y = a * b + c", "mix"
        )
    else:
        a, b, c = scaled.long().reshape(3, -1)
        kernel = peer.library.addcmul
    return lambda: kernel(c, a, b), [p * q + r for p, q, r in zip(first(a), first(b), first(c))]


def add(matrix: Array, other: Array, first_row: Array) -> Case:
    return lambda: matrix + other, [p + q for p, q in zip(first(matrix), first(first_row))]


def cases_of(peer: Peer) -> dict[str, Callable[[], Case]]:
    x = peer.random(COUNT)
    matrix, other = x.reshape(SIDE, SIDE), peer.random(COUNT).reshape(SIDE, SIDE)
    part = x[: COUNT // 4]
    cases: dict[str, Callable[[], Case]] = {
        "silu": lambda: silu(peer, x),
        "mix": lambda: mix(peer, x),
        "transposed": lambda: add(matrix, other.T, other[:, 0]),
        "broadcast": lambda: add(matrix, other[0], other[0]),
    }
    if isinstance(peer, PyTorch):
        cases |= {
            "argmax": lambda: (part.argmax, first((part == part.max()).nonzero())[:1]),
            "rows": lambda: (lambda: matrix.sum(1), [sum(matrix[0].tolist())]),
            "columns": lambda: (lambda: matrix.sum(0), [sum(matrix[:, 0].tolist())]),
        }
    return cases


def main(name: str, scratch: str) -> None:
    prefix = f"arrays.{name}."
    if importlib.util.find_spec(name) is None:
        send(skip=prefix, reason=f"{name} is not installed")
        return
    os.environ.update(
        CUPY_CACHE_DIR=f"{scratch}/cupy", CUPY_CACHE_IN_MEMORY="1", USE_PYTORCH_KERNEL_CACHE="0"
    )
    peer = CuPy() if name == "cupy" else PyTorch()
    for figure, prepare in cases_of(peer).items():
        try:
            work, expected = prepare()
            for found, exact in zip(first(work()), expected):
                if not math.isclose(found, exact, rel_tol=2e-3, abs_tol=1e-5):
                    raise ValueError(f"{found} should be {exact}")
            samples = time_on_device(peer, work, 21)
            send(figure=prefix + figure, samples=samples, note=f"{name} {peer.library.__version__}")
        except Exception as problem:  # noqa: BLE001 - the other figures still count
            send(problem=f"{figure}: {problem!r}")


if __name__ == "__main__":
    main(*sys.argv[1:])
