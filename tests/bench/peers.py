"""Measures the peers in Python, and our own package: peers.py NAME SCRATCH_DIRECTORY.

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
from functools import partial
from typing import Any

COUNT = 1 << 28
GELU = "0.5f * x * (1.0f + erff(x * 0.70710678f))"
SMALL = 1024
RAW_SOURCE = """
extern "C" __global__ void {name}(const float *in, float *out) {{
    const float x = in[threadIdx.x];
    out[threadIdx.x] = {expression};
}}
"""

# The modules that each NAME needs. Its figures have the first one's version.
NEEDS = {
    "cupy": ["cupy"],
    "torch": ["torch"],
    "rawkernel": ["cupy"],
    "cudacore": ["cuda.core", "cupy"],
    "python": ["cupy", "gpuplug"],
}

Array = Any
Kernel = Callable[..., Array]
Measures = dict[str, Callable[[int], list[float]]]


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


class RawKernel(CuPy):
    """Its kernels take one input, of one block's elements."""

    def elementwise(self, name: str, inputs: str, expression: str) -> Kernel:
        kernel = self.library.RawKernel(RAW_SOURCE.format(name=name, expression=expression), name)

        def call(x: Array) -> Array:
            result = self.library.empty_like(x)
            kernel((1,), (x.size,), (x, result))
            return result

        return call


class CudaCore(CuPy):
    """As RawKernel. CuPy only holds the arrays."""

    def __init__(self) -> None:
        super().__init__()
        self.core = importlib.import_module("cuda.core")
        self.device = self.core.Device(0)
        self.device.set_current()

    def elementwise(self, name: str, inputs: str, expression: str) -> Kernel:
        source = RAW_SOURCE.format(name=name, expression=expression)
        options = self.core.ProgramOptions(arch=f"sm_{self.device.arch}")
        code = self.core.Program(source, "c++", options).compile("cubin")
        kernel = code.get_kernel(name)

        def call(x: Array) -> Array:
            result = self.library.empty_like(x)
            shape = self.core.LaunchConfig(grid=1, block=x.size)
            self.core.launch(self.device.default_stream, shape, kernel, x.data.ptr, result.data.ptr)
            return result

        return call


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


def time_first_results(peer: Peer, count: int) -> list[float]:
    return [time_first_result(peer, peer.random(SMALL)) for _ in range(7 if count == COUNT else 1)]


def time_calls(call: Callable[[], object], wait: Callable[[], object], count: int) -> list[float]:
    """Microseconds for one call, with one wait after a thousand."""
    calls, samples = 1000, []
    for _ in range(21 if count == COUNT else 3):
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        samples.append((time.perf_counter() - start) * 1e6 / calls)
    return samples


def measures_of_calls() -> Measures:
    """A call allocates its result. The figures with a suffix show where its time goes."""
    cupy = CuPy()
    ours = importlib.import_module("gpuplug").load_source(
        "mapped", f"__device__ float mapped(float x) {{ return {GELU}; }}"
    )
    libraries = importlib.import_module("gpuplug._libraries").libraries
    theirs, x = cupy.elementwise("mapped", "x", GELU), cupy.random(SMALL)
    check(theirs(x), gelu, x)
    calls = {"elementwise": partial(theirs, x), "elementwise_out": partial(theirs, x, x.copy())}
    inputs = {"cupy": x}
    if is_installed("torch"):
        inputs["torch"] = tensor = PyTorch().random(SMALL)
        calls["torch_relu"] = tensor.relu
    else:
        send(skip="peers.python.torch", reason="torch is not installed")
    for name, array in inputs.items():
        out, library = ours(array), libraries[type(array)]
        check(out, gelu, array)
        calls |= {
            name: partial(ours, array),
            f"{name}_out": partial(ours, array, out=out),
            f"{name}_allocate": partial(library.empty, array, None, None),
            f"{name}_describe": partial(library.export, array, False),
            f"{name}_stream": partial(library.stream, 0),
        }
    ours.runtime.wait_inlined()
    wait = cupy.library.cuda.runtime.deviceSynchronize
    return {name: partial(time_calls, call, wait) for name, call in calls.items()}


def measures_of(name: str) -> Measures:
    """Each takes a count of elements. A small one only warms it up."""
    if name == "python":
        return measures_of_calls()
    if name in ("rawkernel", "cudacore"):
        raw = RawKernel() if name == "rawkernel" else CudaCore()
        return {"first_result": partial(time_first_results, raw)}
    peer = CuPy() if name == "cupy" else PyTorch()
    mapped = peer.elementwise("mapped", "x", GELU)
    zipped = peer.elementwise("zipped", "xy", f"{GELU} * y")
    measures: Measures = {
        "first_result": partial(time_first_results, peer),
        "map": lambda count: time_elementwise(peer, mapped, gelu, 1, count),
        "zip": lambda count: time_elementwise(peer, zipped, lambda x, y: gelu(x) * y, 2, count),
    }
    if (reduction := peer.reduction()) is not None:
        measures["reduce"] = lambda count: time_reduction(peer, reduction, count)
    return measures


def is_installed(module: str) -> bool:
    parent = module.rpartition(".")[0]
    return (not parent or is_installed(parent)) and importlib.util.find_spec(module) is not None


def main(name: str, scratch: str) -> None:
    prefix = f"peers.{name}."
    for module in NEEDS[name]:
        if not is_installed(module):
            send(skip=prefix, reason=f"{module} is not installed")
            return
    os.environ.update(
        CUPY_CACHE_DIR=f"{scratch}/cupy",
        CUPY_CACHE_IN_MEMORY="1",
        USE_PYTORCH_KERNEL_CACHE="0",
        GPUPLUG_CACHE_DIR=f"{scratch}/python",
    )
    measures = measures_of(name)
    note = f"{NEEDS[name][0]} {importlib.import_module(NEEDS[name][0]).__version__}"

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
        send(figure=prefix + figure, samples=samples, note=note)


if __name__ == "__main__":
    main(*sys.argv[1:])
