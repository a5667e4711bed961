"""Runs plugins on PyTorch and CuPy arrays, in their own streams, through ctypes.

usage: arrays.py LIBRARY torch|cupy|twin

LIBRARY is the path of libgpuplug.so. With `twin` it needs no GPU and no other package.
"""

import ctypes
import importlib
import importlib.util
import sys
from contextlib import closing
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint32, c_void_p

DEVICE_GPU, DEVICE_CPU = 1, 2
SKIPPED = 77
COUNT = 1001


class RuntimeOptions(ctypes.Structure):
    """The start of plugin_runtime_options. Its size says that the rest has the defaults."""

    _fields_ = (("size", c_size_t), ("device", c_int), ("ordinal", c_int))


class Runtime:
    """A plugin_runtime. On a GPU it shares the context that PyTorch and CuPy use."""

    def __init__(self, library: str, device: int) -> None:
        self._library = ctypes.CDLL(library)
        self._library.plugin_error_message.restype = c_char_p
        self._handle = c_void_p()
        options = RuntimeOptions(ctypes.sizeof(RuntimeOptions), device)
        self._call("plugin_runtime_create", byref(options), byref(self._handle))

    def close(self) -> None:
        self._library.plugin_runtime_destroy(self._handle)

    def load(self, name: str, source: str) -> int:
        """Compiles a float(float), or a new version of one, and returns its slot."""
        slot = c_uint32()
        self._call("plugin_load_source", self._handle, name.encode(), source.encode(), None)
        self._call("plugin_lookup", self._handle, name.encode(), byref(slot))
        return slot.value

    def map(self, slot: int, address: int, count: int, stream: int) -> None:
        """Applies a slot in place to contiguous float32 values, ordered in `stream`."""
        data = c_void_p(address)
        self._call(
            "plugin_map",
            self._handle,
            c_uint32(slot),
            data,
            data,
            c_size_t(count),
            c_void_p(stream),
        )

    def _call(self, function: str, *arguments: object) -> None:
        error = c_void_p()
        if self._library[function](*arguments, byref(error)):
            message = self._library.plugin_error_message(error).decode()
            self._library.plugin_error_free(error)
            raise RuntimeError(message)


def square_then_negate(runtime: Runtime, address: int, stream: int) -> None:
    """Runs two versions of one plugin."""
    slot = runtime.load("shape", "__device__ float shape(float x) { return x * x; }")
    runtime.map(slot, address, COUNT, stream)
    runtime.load("shape", "__device__ float shape(float x) { return -x; }")
    runtime.map(slot, address, COUNT, stream)


# Each of these gives 1 - (x + 1)^2 for x = 0, 1, 2... The framework adds the ones, with a kernel
# from its own NVRTC, before the library is opened and after it has run. The stream orders them.


def with_torch(library: str) -> list[float]:
    torch = importlib.import_module("torch")
    add_one = torch.cuda.jiterator._create_jit_fn(
        "template <typename T> T add_one(T x) { return x + T(1); }"
    )
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        values = add_one(torch.arange(COUNT, dtype=torch.float32, device="cuda"))
        with closing(Runtime(library, DEVICE_GPU)) as runtime:
            square_then_negate(runtime, values.data_ptr(), stream.cuda_stream)
            return list(add_one(values).tolist())


def with_cupy(library: str) -> list[float]:
    cupy = importlib.import_module("cupy")
    add_one = cupy.ElementwiseKernel("float32 x", "float32 y", "y = x + 1", "add_one")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        values = add_one(cupy.arange(COUNT, dtype=cupy.float32))
        with closing(Runtime(library, DEVICE_GPU)) as runtime:
            square_then_negate(runtime, values.data.ptr, stream.ptr)
            return list(add_one(values).tolist())


def with_twin(library: str) -> list[float]:
    values = (ctypes.c_float * COUNT)(*(x + 1 for x in range(COUNT)))
    with closing(Runtime(library, DEVICE_CPU)) as runtime:
        square_then_negate(runtime, ctypes.addressof(values), 0)
        return [x + 1 for x in values]


def main() -> int:
    ways = {"torch": with_torch, "cupy": with_cupy, "twin": with_twin}
    if len(sys.argv) != 3 or sys.argv[2] not in ways:
        print(__doc__, file=sys.stderr)
        return 2
    _, library, way = sys.argv
    if way != "twin" and importlib.util.find_spec(way) is None:
        print(f"{way} is not installed", file=sys.stderr)
        return SKIPPED

    found = ways[way](library)
    print(f"{way}: {found[:5]}")
    if found != [1 - (x + 1) ** 2 for x in range(COUNT)]:
        print("those should be 1 - (x + 1)^2", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
