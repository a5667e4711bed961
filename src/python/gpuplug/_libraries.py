"""What a call needs from each library of arrays. None of them is imported here but NumPy.

The methods run in every call, so they do as little as they can.
"""

from __future__ import annotations

import importlib
import sys
from typing import Any, Protocol

import numpy as np

from gpuplug._errors import ArgumentError

Array = Any
Shape = tuple[int, ...]

DLPACK_VERSION = (1, 0)
DLPACK_BFLOAT = 4
DLPACK_CODES = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}  # by NumPy's kind


class Number(Protocol):
    """A type of element that the libraries know."""

    @property
    def dtype_name(self) -> str: ...


def numpy_dtype(name: str) -> Any:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        return np.dtype(importlib.import_module("ml_dtypes").bfloat16)
    except ModuleNotFoundError:
        raise ArgumentError("NumPy and CuPy need the package ml_dtypes for bfloat16") from None


class Library:
    """Any library that speaks DLPack. The others know more of theirs."""

    def __init__(self) -> None:
        self.dtypes: dict[str, Any] = {}

    def find_dtype(self, name: str) -> Any:
        return numpy_dtype(name)

    def dtype(self, name: str) -> Any:
        if name not in self.dtypes:
            self.dtypes[name] = self.find_dtype(name)
        return self.dtypes[name]

    def export(self, array: Array, is_output: bool) -> object:
        """A description of an array whose data are ready in stream(), in one of three forms.

        They are a DLPack capsule; that and the code of its true type; and for GPU memory, its
        address, ordinal, code << 8 | bits, shape, and strides in bytes.
        """
        try:
            return array.__dlpack__(max_version=DLPACK_VERSION)
        except TypeError:  # as the protocol has it, for a producer from before version 1
            return array.__dlpack__()

    def empty(self, like: Array, shape: Shape | None, number: Number) -> tuple[Array, int]:
        """A new row-major array on the device of `like`, and its address.

        There is no `shape` if `like` has that shape and type, and is row-major too.
        """
        raise ArgumentError(f"cannot make a new {type(like).__name__}; give one in 'out'")

    def stream(self, ordinal: int) -> int | None:
        """The caller's stream on a GPU. For None, the call uses the default one and waits."""
        return None


class NumPy(Library):
    def export(self, array: Array, is_output: bool) -> object:
        if type(array) is not np.ndarray:
            if hasattr(array, "mask"):
                raise ArgumentError("a masked array's mask would be ignored; pass its filled()")
            if is_output and isinstance(array, np.generic):
                raise ArgumentError("'out' must be an array, and not a scalar")
            array = np.asarray(array)
        try:
            return array.__dlpack__(max_version=DLPACK_VERSION)
        except BufferError as problem:
            if array.dtype.name != "bfloat16":
                raise ArgumentError(f"cannot take this array of {array.dtype}: {problem}") from None
        return array.view(np.uint16).__dlpack__(max_version=DLPACK_VERSION), DLPACK_BFLOAT

    def empty(self, like: Array, shape: Shape | None, number: Number) -> tuple[Array, int]:
        array = np.empty(like.shape if shape is None else shape, self.dtype(number.dtype_name))
        return array, array.ctypes.data


class PyTorch(Library):
    def __init__(self, torch: Any) -> None:
        super().__init__()
        self.torch = torch
        self.empty_like = torch.empty_like
        # Tensor.__dlpack__() and current_stream() would each take longer than a launch.
        self.to_dlpack = importlib.import_module("torch.utils.dlpack").to_dlpack

    def find_dtype(self, name: str) -> Any:
        return getattr(self.torch, name)

    def export(self, array: Array, is_output: bool) -> object:
        if array.requires_grad and self.torch.is_grad_enabled():
            raise ArgumentError(
                "a tensor requires a gradient, which this call would cut off; make it in a "
                "torch.autograd.Function, or pass the tensor's detach()"
            )
        if array.is_conj() or array.is_neg():
            raise ArgumentError(
                "a tensor is a conjugated or negated view; pass its resolve_conj().resolve_neg()"
            )
        if is_output:
            self.torch.autograd.graph.increment_version(array)
        return self.to_dlpack(array)

    def empty(self, like: Array, shape: Shape | None, number: Number) -> tuple[Array, int]:
        if shape is None:
            array = self.empty_like(like)
        else:  # PyTorch reads separate lengths faster than a tuple
            array = like.new_empty(*(shape or [()]), dtype=self.dtype(number.dtype_name))
        return array, array.data_ptr()

    def stream(self, ordinal: int) -> int | None:
        handle: int = self.torch._C._cuda_getCurrentRawStream(ordinal)
        return handle


class CuPy(Library):
    def __init__(self, cupy: Any) -> None:
        super().__init__()
        self.ndarray = cupy.ndarray
        self.new = cupy.ndarray.__base__.__new__
        self.current_stream = cupy.cuda.get_current_stream
        self.types = {
            np.dtype(character): DLPACK_CODES[np.dtype(character).kind] << 8
            | np.dtype(character).itemsize * 8
            for character in "?bhilqBHILQefdFD"
        }

    def export(self, array: Array, is_output: bool) -> object:
        # Its __dlpack__() asks the driver about the memory, so that serves only the rarer types.
        kind = self.types.get(array.dtype)
        if kind is None:
            return array.__dlpack__(stream=-1)
        data = array.data
        return data.ptr, data.device_id, kind, array.shape, array.strides

    def empty(self, like: Array, shape: Shape | None, number: Number) -> tuple[Array, int]:
        # This is ndarray(shape, dtype), which would take half as long again.
        array = self.new(self.ndarray)
        if shape is None:
            array._init(like.shape, like.dtype)
        else:
            array._init(shape, self.dtype(number.dtype_name))
        data = array.data
        if data.device_id != like.data.device_id:
            with like.device:
                array = self.ndarray(array.shape, array.dtype)
            data = array.data
        return array, data.ptr

    def stream(self, ordinal: int) -> int | None:
        handle: int = self.current_stream(ordinal).ptr
        return handle


class Jax(Library):
    """JAX keeps its streams to itself, so a call waits for its arrays and then for its own work."""

    def __init__(self, jax: Any) -> None:
        super().__init__()
        self.jax = jax

    def dtype(self, name: str) -> Any:
        dtype = super().dtype(name)
        if self.jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise ArgumentError(f"JAX has no {name} unless jax_enable_x64 is set")
        return dtype

    def export(self, array: Array, is_output: bool) -> object:
        if isinstance(array, self.jax.core.Tracer):
            raise ArgumentError("a function cannot be traced by jax.jit(), grad() or vmap()")
        if is_output:
            raise ArgumentError("a JAX array cannot be changed, so it cannot be 'out'")
        return array.block_until_ready().__dlpack__()

    def empty(self, like: Array, shape: Shape | None, number: Number) -> tuple[Array, int]:
        shape = like.shape if shape is None else shape
        array = self.jax.numpy.zeros(shape, self.dtype(number.dtype_name), device=like.device)
        return array, array.block_until_ready().unsafe_buffer_pointer()


NUMPY = NumPy()


class Libraries(dict[type, Library]):
    """By the type of an array. A library's subclasses of arrays share its object."""

    def __missing__(self, kind: type) -> Library:
        self[kind] = self._find(kind)
        return self[kind]

    def _find(self, kind: type) -> Library:
        if issubclass(kind, (np.ndarray, np.generic)):
            return NUMPY
        torch, cupy, jax = (sys.modules.get(name) for name in ("torch", "cupy", "jax"))
        if torch and issubclass(kind, torch.Tensor):
            return self.setdefault(torch.Tensor, PyTorch(torch))
        if cupy and issubclass(kind, cupy.ndarray):
            return self.setdefault(cupy.ndarray, CuPy(cupy))
        if jax and issubclass(kind, (jax.Array, jax.core.Tracer)):
            return self.setdefault(jax.Array, Jax(jax))
        if hasattr(kind, "__dlpack__"):
            return Library()
        raise ArgumentError(
            f"a {kind.__name__} is no array of NumPy, PyTorch, CuPy or JAX, and has no __dlpack__()"
        )


libraries = Libraries()
