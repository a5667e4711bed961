"""The types of a function's arrays, and arrays of structs."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from gpuplug._errors import ArgumentError
from gpuplug._libraries import NUMPY, Array, Library, Shape, libraries, numpy_dtype

_OPAQUE = 3

# By plugin_type_code. A pointer is an unsigned integer.
_DTYPE_NAMES = ("int{}", "uint{}", "float{}", "uint{}", "bfloat{}", "complex{}", "bool")


@dataclass(frozen=True)
class Element:
    """A plugin_element."""

    type_name: str
    code: int
    bits: int
    size: int
    members: tuple[Element, ...]
    name: str | None = field(compare=False)
    offset: int = field(compare=False)
    count: int = field(compare=False)

    @property
    def is_struct(self) -> bool:
        return self.code == _OPAQUE and self.bits == 8

    @cached_property
    def dtype_name(self) -> str:
        """For a struct, that of its bytes."""
        return _DTYPE_NAMES[self.code].format(self.bits)

    @cached_property
    def dtype(self) -> Any:
        """NumPy's."""
        if not self.is_struct:
            return numpy_dtype(self.dtype_name)
        if not self.members:
            return np.dtype((np.void, self.size))
        layout: Any = {
            "names": [m.name for m in self.members],
            "formats": [m.dtype if m.count == 1 else (m.dtype, m.count) for m in self.members],
            "offsets": [m.offset for m in self.members],
            "itemsize": self.size,
        }
        return np.dtype(layout)

    def as_array(self, value: Any, is_output: bool) -> Array:
        """Turns structs into an array with their bytes along its last axis."""
        if isinstance(value, Structs):
            if value._element != self:
                raise ArgumentError(f"expected {self.type_name}, but found {value!r}")
            return value.bytes
        if isinstance(value, tuple) and not is_output:
            try:
                value = np.array(value, self.dtype)
            except (TypeError, ValueError, OverflowError) as problem:
                raise ArgumentError(f"{value} is no {self.type_name}: {problem}") from None
        if not isinstance(value, (np.ndarray, np.void)) or value.dtype.type is not np.void:
            return value
        if value.dtype != self.dtype:
            raise ArgumentError(
                f"expected {self.type_name}, whose dtype is {self.dtype}, but found {value.dtype}"
            )
        return np.asarray(value)[..., np.newaxis].view(np.uint8)

    def empty(self, library: Library, like: Array, shape: Shape) -> tuple[Array, int]:
        """As Library.empty(), for structs."""
        data, address = library.empty(like, (*shape, self.size), self)
        return data.view(self.dtype)[..., 0] if library is NUMPY else Structs(data, self), address


class Structs:
    """An array of structs in PyTorch, CuPy or JAX, which have no such type of their own.

    `structs["name"]` is an array of one member, and `bytes` has each struct's bytes along its last
    axis. Calls return it, and take it back.
    """

    def __init__(self, data: Array, element: Element) -> None:
        self.bytes = data
        self._element = element

    @property
    def shape(self) -> Shape:
        return tuple(self.bytes.shape[:-1])

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(member.name) for member in self._element.members)

    def __getitem__(self, name: str) -> Array:
        if name not in self.names:
            raise KeyError(f"{self._element.type_name} has no {name!r}, only {self.names}")
        member = self._element.members[self.names.index(name)]
        data = self.bytes[..., member.offset : member.offset + member.size * member.count]
        if member.is_struct:
            counted = () if member.count == 1 else (member.count,)
            return Structs(data.reshape((*self.shape, *counted, member.size)), member)
        numbers = data.view(libraries[type(data)].dtype(member.dtype_name))
        return numbers[..., 0] if member.count == 1 else numbers

    def __repr__(self) -> str:
        return f"<gpuplug.Structs of {self._element.type_name}, shape {self.shape}>"
