"""CUDA device functions from source, applied to PyTorch, CuPy, JAX and NumPy arrays.

    mix = gpuplug.load("mix.cu", interface="long(long, long)", watch=True)
    c = mix(a, b)

The functions here are the methods of default_runtime().
"""

from __future__ import annotations

import threading
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from gpuplug import _native
from gpuplug._elements import Structs
from gpuplug._errors import (
    ArgumentError,
    Diagnostic,
    Error,
    NotFoundError,
    PluginWarning,
    SourceError,
)
from gpuplug._options import Options, StrPath
from gpuplug._runtime import Function, Runtime

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "ArgumentError",
    "Diagnostic",
    "Error",
    "Function",
    "NotFoundError",
    "Options",
    "PluginWarning",
    "Runtime",
    "SourceError",
    "Structs",
    "default_runtime",
    "find",
    "hold",
    "load",
    "load_source",
    "watch",
]
__version__ = _native.VERSION

_default: Runtime | None = None
_default_lock = threading.RLock()


def default_runtime() -> Runtime:
    """The runtime that this module's functions share. It is made when it is first needed."""
    global _default
    with _default_lock:
        if _default is None or _default._devices is None:
            _default = Runtime()
        return _default


def load(
    path: StrPath, *, name: str | None = None, watch: bool = False, **options: Unpack[Options]
) -> Function:
    """Compiles a file, or its next version, and returns its function. See Runtime.load()."""
    return default_runtime().load(path, name=name, watch=watch, **options)


def load_source(name: str, source: str, **options: Unpack[Options]) -> Function:
    """As load(), for source in a string."""
    return default_runtime().load_source(name, source, **options)


def watch(path: StrPath, **options: Unpack[Options]) -> None:
    """Loads a directory of .cu files, a manifest or one file, and follows its edits."""
    default_runtime().watch(path, **options)


def find(name: str) -> Function:
    """A function that is loaded, by its name. See Runtime.find()."""
    return default_runtime().find(name)


def hold() -> AbstractContextManager[None]:
    """A block in which all calls see one version. See Runtime.hold()."""
    return default_runtime().hold()
