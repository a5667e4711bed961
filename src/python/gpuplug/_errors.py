"""The library's errors as exceptions, and its events as warnings."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Iterable
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
_SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Diagnostic(NamedTuple):
    """One message. `line` and `column` count from 1, and are 0 if unknown."""

    severity: Severity
    file: str | None
    line: int
    column: int
    message: str


class Error(Exception):
    """Its text is all the diagnostics, as a compiler would print them.

    `status` is the name of a plugin_status, such as "source" or "not-found".
    """

    def __init__(
        self, message: str, status: str = "argument", diagnostics: Iterable[Diagnostic] = ()
    ) -> None:
        super().__init__(message)
        self.status = status
        self.diagnostics = tuple(diagnostics) or (Diagnostic("error", None, 0, 0, message),)


class SourceError(Error):
    """A plugin or a manifest does not compile, link or parse."""


class NotFoundError(Error, LookupError):
    """There is no such file, plugin, function or variable."""


class ArgumentError(Error, TypeError, ValueError):
    """An argument is invalid, such as an array of the wrong type, shape or device."""


class PluginWarning(UserWarning):
    """Something deserves a look, such as a compiler's warning or a watched edit that failed."""


_CLASSES = {"source": SourceError, "not-found": NotFoundError, "argument": ArgumentError}


def error_from(
    status: str, message: str, diagnostics: Iterable[tuple[int, str | None, int, int, str]] = ()
) -> Error:
    found = (Diagnostic(_SEVERITIES[d[0]], *d[1:]) for d in diagnostics)
    return _CLASSES.get(status, Error)(message, status, found)


def warn(message: str) -> None:
    """The warning names the line that called into the package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in ("gpuplug", "contextlib"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message.removeprefix("warning: "), PluginWarning, stacklevel=level)
