"""Python's values as the texts and lists that the library takes, and back."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict

from gpuplug._errors import ArgumentError

StrPath = str | os.PathLike[str]
Scalar = bool | int | float | str
Value = Scalar | Sequence[Scalar]
Pairs = tuple[tuple[str, str | None], ...]


class Options(TypedDict, total=False):
    """How to load a plugin. Each is as in plugin_load_options."""

    interface: str
    functions: Sequence[str] | Mapping[str, str | None]
    defines: Mapping[str, Scalar | None]
    include_paths: Sequence[StrPath]
    standard: Literal["c++17", "c++20"]
    fast_math: bool
    max_registers: int
    stack: int
    variables: Mapping[str, Value]
    keep: Sequence[str]
    sources: Sequence[StrPath]
    compiler: Literal["auto", "nvrtc", "nvcc"]
    flags: Sequence[str]
    debug: bool


def absolute(path: StrPath) -> Path:
    """Another device may load a plugin later, from another working directory."""
    return Path(path).absolute()


def to_text(value: object) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, (int, float, str)):
        return f"{int(value) if isinstance(value, int) else value}"
    if isinstance(value, Sequence):
        return ", ".join(map(to_text, value))
    raise ArgumentError(f"{value!r} is neither a number nor a list of numbers")


def _from_word(word: str) -> Scalar:
    if word in ("true", "false"):
        return word == "true"
    for kind in (float,) if word == "-0" else (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return word


def from_text(text: str) -> Value:
    values = tuple(_from_word(word.strip()) for word in text.split(","))
    return values[0] if len(values) == 1 else values


def to_pairs(values: Mapping[str, object]) -> Pairs:
    return tuple((name, None if v is None else to_text(v)) for name, v in values.items())


def _items(name: str, value: Iterable[Any]) -> tuple[Any, ...]:
    if isinstance(value, (str, os.PathLike)):
        raise ArgumentError(f"'{name}' takes a list, such as [{value!r}]")
    return tuple(value)


def _prepare_one(name: str, value: Any) -> object:
    if name == "functions" and not isinstance(value, Mapping):
        return to_pairs(dict.fromkeys(_items(name, value)))
    if name in ("functions", "defines", "variables"):
        if not isinstance(value, Mapping):
            raise ArgumentError(f"'{name}' takes a dict, and not a {type(value).__name__}")
        return to_pairs(value)
    if name in ("include_paths", "sources"):
        return tuple(str(absolute(path)) for path in _items(name, value))
    return _items(name, value) if name in ("keep", "flags") else value


def prepare(options: Options) -> dict[str, object]:
    """Keywords for Device.load(), which share nothing that the caller could change."""
    return {name: _prepare_one(name, value) for name, value in options.items() if value is not None}
