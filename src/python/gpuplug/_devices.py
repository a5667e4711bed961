"""One set of plugins on several devices.

The library's runtime serves one device. Changes go to the home device, and are remembered. Another
device gets a runtime when an array is first found on it, and the changes are repeated there.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from gpuplug._errors import ArgumentError, Error, NotFoundError, error_from
from gpuplug._native import CPU, Device, Target
from gpuplug._options import Pairs

Change = Callable[[Device], None]
Key = tuple[str, str]  # a kind of change and its subject; a later change replaces an earlier one


@dataclass
class Mirror:
    """A device other than the home. What fails only there is raised when it is called there."""

    device: Device
    failures: dict[Key, Error] = field(default_factory=dict)

    def repeat(self, key: Key, change: Change) -> None:
        self.failures.pop(key, None)
        try:
            change(self.device)
        except Error as error:
            self.failures[key] = error.with_traceback(None)

    def target(self, name: str, plugin: str | None) -> Target:
        failure = self.failures.get(("plugin", plugin or ""))
        if failure is None:
            try:
                return Target(self.device, self.device.lookup(name)[0])
            except NotFoundError:
                failure = next((e for key, e in self.failures.items() if key[0] != "value"), None)
                if failure is None:
                    raise
        raise type(failure)(str(failure), failure.status, failure.diagnostics)


def _version_of(device: Device, plugin: str) -> tuple[str, str | None]:
    _, architecture, plugins = device.report()
    return architecture, next((digest for name, _, digest in plugins if name == plugin), None)


class Devices:
    def __init__(self, ordinal: int | None) -> None:
        self.home = Device(ordinal, None)
        self._changes: dict[Key, Change] = {}
        self._watched: dict[Path, dict[str, object]] = {}
        self._mirrors: dict[int, Mirror] = {}
        self._holds: dict[object, list[object]] = {}
        # A change may wait for a hold, so holds and calls do without the first lock.
        self._changing = threading.RLock()
        self._holding = threading.RLock()

    def _remember(self, key: Key, change: Change) -> None:
        with self._changing:
            if key[0] == "value":
                self._changes.pop(key, None)
            self._changes[key] = change
            for mirror in self._mirrors.values():
                mirror.repeat(key, change)

    def _forget_values(self, is_void: Callable[[str], bool]) -> None:
        with self._changing:
            for key in list(self._changes):
                if key[0] == "value" and is_void(key[1]):
                    del self._changes[key]

    def _is_gone(self, name: str) -> bool:
        try:
            self.home.get(name)
        except Error:
            return True
        return False

    def load(self, name: str, path: Path, source: str | None, options: dict[str, object]) -> None:
        self.home.load(os.fsencode(path), source, **options)
        architecture, digest = _version_of(self.home, name)

        def repeat(device: Device) -> None:
            device.load(os.fsencode(path), source, **options)
            its_architecture, its_digest = _version_of(device, name)
            if its_architecture == architecture and its_digest != digest:
                raise error_from(
                    "conflict",
                    f"{path} or a header of it has changed since it was loaded, so this device "
                    "would run other code; load it again",
                )

        self._remember(("plugin", name), repeat)

    def watch(self, path: Path, options: dict[str, object]) -> None:
        if path in self._watched:
            if self._watched[path] != options:
                raise ArgumentError(f"{path} is watched already, with other options")
            return
        self.home.watch(os.fsencode(path), **options)
        self._watched[path] = options
        self._remember(("watch", str(path)), lambda d: d.watch(os.fsencode(path), **options))

    def unload(self, name: str) -> None:
        self.home.unload(name)
        self._forget_values(self._is_gone)
        # It takes the place of the load, so a device that comes later finds nothing to unload.
        self._remember(("plugin", name), lambda device: _unless_gone(device.unload, name))

    def instantiate(self, name: str, function: str, parameters: Pairs) -> None:
        self.home.instantiate(name, function, parameters)
        self._forget_values(lambda value: value.startswith(f"{name}."))
        self._remember(("instance", name), lambda d: d.instantiate(name, function, parameters))

    def set(self, values: Pairs) -> None:
        self.home.set(values)
        for pair in values:
            self._remember(("value", pair[0]), _setter(pair))

    def auto_inline(self, on: bool) -> None:
        self.home.auto_inline(on)
        self._remember(("inlining", ""), lambda device: device.auto_inline(on))

    def mirror(self, ordinal: int) -> Mirror:
        if ordinal not in self._mirrors:
            with self._changing:
                if ordinal not in self._mirrors:
                    self._add_mirror(ordinal)
        return self._mirrors[ordinal]

    def target(self, ordinal: int, name: str, plugin: str | None) -> Target:
        """A function on a device other than the home."""
        is_new = ordinal not in self._mirrors
        mirror = self.mirror(ordinal)
        try:
            return mirror.target(name, plugin)
        except Error:
            if is_new:
                raise
        # A watched file may have been mended since it failed there.
        with self._changing:
            for key, change in self._changes.items():
                if key in mirror.failures:
                    mirror.repeat(key, change)
        return mirror.target(name, plugin)

    def _add_mirror(self, ordinal: int) -> None:
        # With the home's architecture, the twin finds the device code in the cache.
        mirror = Mirror(Device(ordinal, self.home.report()[1] if ordinal == CPU else None))
        for key, change in self._changes.items():
            mirror.repeat(key, change)
        with self._holding:
            for held in self._holds.values():
                held.append(mirror.device.hold())
            self._mirrors[ordinal] = mirror

    def each(self) -> list[Device]:
        return [self.home, *(mirror.device for mirror in list(self._mirrors.values()))]

    @contextmanager
    def hold(self) -> Iterator[None]:
        token = object()
        with self._holding:
            self._holds[token] = [device.hold() for device in self.each()]
        try:
            yield
        finally:
            with self._holding:
                self._holds.pop(token).clear()


def _setter(pair: tuple[str, str | None]) -> Change:
    return lambda device: device.set((pair,))


def _unless_gone(change: Callable[[str], None], name: str) -> None:
    with suppress(NotFoundError):
        change(name)
