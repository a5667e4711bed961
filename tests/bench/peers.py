"""Measures CuPy or PyTorch for the benchmark: peers.py cupy|torch SCRATCH_DIRECTORY.

It gets ready, waits for its input to close, and then sends figures as harness/measure.hpp does.
"""

import importlib
import importlib.util
import itertools
import json
import math
import os
import random
import sys
import time
from collections.abc import Callable
from typing import Any

COUNT = 1 << 28
GELU = "0.5f * x * (1.0f + erff(x * 0.70710678f))"

Array = Any
Kernel = Callable[..., Array]


class CuPy:
    def __init__(self) -> None:
        self.library = importlib.import_module("cupy")

    def random(self, count: int) -> Array:
        return self.library.random.random(count, dtype="float32") * 8 - 3

    def elementwise(self, name: str, inputs: str, expression: str) -> Kernel:
        parameters = ", ".join(f"float32 {letter}" for letter in inputs)
        kernel: Kernel = self.library.ElementwiseKernel(
            parameters, "float32 result", f"result = {expression}", name
        )
        return kernel

    def reduction(self) -> Kernel | None:
        kernel: Kernel = self.library.ReductionKernel(
            "float32 x", "float32 result", "x", "a + b", "result = a", "0", "total"
        )
        return kernel

    def event(self) -> Any:
        return self.library.cuda.Event()

    def elapsed_ms(self, start: Any, end: Any) -> float:
        return float(self.library.cuda.get_elapsed_time(start, end))


class PyTorch:
    def __init__(self) -> None:
        self.library = importlib.import_module("torch")
        self.jiterator = importlib.import_module("torch.cuda.jiterator")

    def random(self, count: int) -> Array:
        return self.library.empty(count, device="cuda").uniform_(-3, 5)

    def elementwise(self, name: str, inputs: str, expression: str) -> Kernel:
        parameters = ", ".join(f"T {letter}" for letter in inputs)
        kernel: Kernel = self.jiterator._create_jit_fn(
            f"template <typename T> T {name}({parameters}) {{ return {expression}; }}"
        )
        return kernel

    def reduction(self) -> Kernel | None:
        """The jiterator has none."""
        return None

    def event(self) -> Any:
        return self.library.cuda.Event(enable_timing=True)

    def elapsed_ms(self, start: Any, end: Any) -> float:
        return float(start.elapsed_time(end))


Peer = CuPy | PyTorch


def send(**message: object) -> None:
    print(json.dumps(message), flush=True)


def gelu(x: float) -> float:
    return 0.5 * x * (1 + math.erf(x / math.sqrt(2)))


def check(found: Array, exact: Callable[..., float], *inputs: Array) -> None:
    """Compares both ends of an output with the host's results."""
    for part in (slice(None, 512), slice(-512, None)):
        for value, *arguments in zip(found[part].tolist(), *(x[part].tolist() for x in inputs)):
            if not abs(value - exact(*arguments)) < 5e-5:
                raise ValueError(f"{value} should be {exact(*arguments)}")


def time_on_device(peer: Peer, work: Callable[[], object], rounds: int) -> list[float]:
    """The calls are queued with no wait between them, which hides Python's own time."""
    marks = [peer.event() for _ in range(rounds + 1)]
    for mark in marks:
        work()
        mark.record()
    marks[-1].synchronize()
    return [peer.elapsed_ms(start, end) for start, end in itertools.pairwise(marks)]


def time_elementwise(
    peer: Peer, kernel: Kernel, exact: Callable[..., float], inputs: int, count: int
) -> list[float]:
    arrays = [peer.random(count) for _ in range(inputs)]
    check(kernel(*arrays), exact, *arrays)
    return time_on_device(peer, lambda: kernel(*arrays), 21)


def time_reduction(peer: Peer, kernel: Kernel, count: int) -> list[float]:
    x = peer.random(count)
    found, expected = float(kernel(x)), float(x.sum())
    if not math.isclose(found, expected, rel_tol=1e-3):
        raise ValueError(f"the sum {found} should be {expected}")
    return time_on_device(peer, lambda: kernel(x), 5)


def time_first_result(peer: Peer, x: Array) -> float:
    offset = round(random.uniform(-100, 100), 6)
    start = time.perf_counter()
    kernel = peer.elementwise(f"fresh{random.getrandbits(32)}", "x", f"{GELU} + {offset:.6f}f")
    found = kernel(x)
    found.tolist()
    ms = (time.perf_counter() - start) * 1000
    check(found, lambda value: gelu(value) + offset, x)
    return ms


def measures_of(peer: Peer) -> dict[str, Callable[[int], list[float]]]:
    """Each takes a count of elements. A small one only warms it up."""
    mapped = peer.elementwise("mapped", "x", GELU)
    zipped = peer.elementwise("zipped", "xy", f"{GELU} * y")
    measures: dict[str, Callable[[int], list[float]]] = {
        "first_result": lambda count: [
            time_first_result(peer, peer.random(1024)) for _ in range(7 if count == COUNT else 1)
        ],
        "map": lambda count: time_elementwise(peer, mapped, gelu, 1, count),
        "zip": lambda count: time_elementwise(peer, zipped, lambda x, y: gelu(x) * y, 2, count),
    }
    if (reduction := peer.reduction()) is not None:
        measures["reduce"] = lambda count: time_reduction(peer, reduction, count)
    return measures


def main(name: str, scratch: str) -> None:
    prefix = f"peers.{name}."
    if importlib.util.find_spec(name) is None:
        send(skip=prefix, reason=f"{name} is not installed")
        return
    os.environ.update(
        CUPY_CACHE_DIR=f"{scratch}/cupy", CUPY_CACHE_IN_MEMORY="1", USE_PYTORCH_KERNEL_CACHE="0"
    )
    peer = CuPy() if name == "cupy" else PyTorch()
    measures = measures_of(peer)

    def run(count: int) -> dict[str, list[float]]:
        figures = {}
        for figure, measure in list(measures.items()):
            try:
                figures[figure] = measure(count)
            except Exception as problem:  # noqa: BLE001 - the other figures still count
                send(problem=f"{figure}: {problem!r}")
                del measures[figure]
        return figures

    run(1 << 20)
    sys.stdin.read()
    for figure, samples in run(COUNT).items():
        send(figure=prefix + figure, samples=samples, note=f"{name} {peer.library.__version__}")


if __name__ == "__main__":
    main(*sys.argv[1:])
