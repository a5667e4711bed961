"""The classes that a program holds: a runtime, and its functions."""

from __future__ import annotations

import atexit
import operator
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gpuplug import _native
from gpuplug._devices import Devices
from gpuplug._errors import ArgumentError, error_from
from gpuplug._options import Options, StrPath, Value, absolute, from_text, prepare, to_pairs

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

_open: weakref.WeakSet[Runtime] = weakref.WeakSet()


def _ordinal(device: object) -> int:
    if device == "cpu":
        return _native.CPU
    if not isinstance(device, int) or device < 0:
        raise ArgumentError(f"a device is 'cpu' or a GPU's number such as 0, and not {device!r}")
    return device


class Runtime:
    """A set of plugins, which run on whichever device a call's arrays are. Thread-safe.

    `device` is its home, where plugins are loaded at once. "auto" takes the thread's current GPU,
    or else GPU 0, or else the CPU, with a warning.
    """

    def __init__(self, device: Literal["auto", "cpu"] | int = "auto") -> None:
        self._devices: Devices | None = Devices(None if device == "auto" else _ordinal(device))
        self._functions: weakref.WeakSet[Function] = weakref.WeakSet()
        _open.add(self)
        self._warn()

    @property
    def _live(self) -> Devices:
        if self._devices is None:
            raise ArgumentError("the runtime is closed")
        return self._devices

    def _warn(self) -> None:
        for device in self._devices.each() if self._devices else ():
            device.warn()

    def _forget_slots(self) -> None:
        for function in list(self._functions):
            function._targets.clear()

    @property
    def device_name(self) -> str:
        """The home device, such as "NVIDIA H200" or "CPU twin"."""
        return self._live.home.report()[0]

    def load(
        self,
        path: StrPath,
        *,
        name: str | None = None,
        watch: bool = False,
        **options: Unpack[Options],
    ) -> Function:
        """Compiles a file, or its next version. With `watch`, each later edit goes live too.

        It returns the first of `functions`, or else the export that is named like the plugin, or
        else its first by name. find() gives the others.
        """
        file, keywords = absolute(path), prepare(options)
        if name is not None:
            keywords["name"] = name
        if file.is_dir() or file.suffix in (".yaml", ".yml"):
            raise ArgumentError(
                f"{path} is not one plugin; give it to watch(), and then use find()"
            )
        if watch:
            self._live.watch(file, keywords)
        else:
            self._live.load(name or file.stem, file, None, keywords)
        return self._loaded(name or file.stem, options)

    def load_source(self, name: str, source: str, **options: Unpack[Options]) -> Function:
        """As load(), for source in a string."""
        if not isinstance(source, str):
            raise ArgumentError(f"the source must be a str, and not a {type(source).__name__}")
        self._live.load(name, Path(name), source, prepare(options))
        return self._loaded(name, options)

    def _loaded(self, plugin: str, options: Options) -> Function:
        self._forget_slots()
        exports = [name for name in self.names() if name.startswith(f"{plugin}/")]
        preferred = [f"{plugin}/{name}" for name in (*(options.get("functions") or ()), plugin)]
        return self.find(next((n for n in preferred + exports if n in exports), preferred[0]))

    def watch(self, path: StrPath, **options: Unpack[Options]) -> None:
        """Loads a directory of .cu files, a manifest or one file, and follows its edits."""
        self._live.watch(absolute(path), prepare(options))
        self._forget_slots()
        self._warn()

    def unload(self, name: str) -> None:
        """Removes a plugin."""
        self._live.unload(name)
        self._forget_slots()
        self._warn()

    def names(self) -> list[str]:
        """The full names of the functions, instances and named slots."""
        return [slot[0] for slot in self._live.home.slots()]

    def find(self, name: str) -> Function:
        """A named slot, an instance, "plugin/function", or a function that one plugin exports."""
        self._warn()
        return Function(self, self._live.home.lookup(name)[1])

    def set(self, name: str, value: Value | None) -> None:
        """Sets "plugin/variable" or "function.parameter". None restores its initial value."""
        self._live.set(to_pairs({name: value}))
        self._warn()

    def get(self, name: str, device: Literal["cpu"] | int | None = None) -> Value:
        """Reads a variable or a parameter. Each device has its own copy; the default is the home.

        It does not wait for the work in a framework's own streams.
        """
        devices = self._live
        ordinal = devices.home.ordinal if device is None else _ordinal(device)
        if ordinal == devices.home.ordinal:
            return from_text(devices.home.get(name))
        return from_text(devices.mirror(ordinal).device.get(name))

    def auto_inline(self, on: bool) -> None:
        """Whether a function that is called often is inlined into its kernel, as by default.

        That happens in the background, and may change the last bits of its results.
        """
        self._live.auto_inline(on)

    def wait_inlined(self) -> None:
        """Waits until the functions that have been called on a GPU run inlined, or cannot."""
        for device in self._live.each():
            device.wait_inlined()
        self._warn()

    @contextmanager
    def hold(self) -> Iterator[None]:
        """In this block, watched edits and other threads' changes wait, and calls see one version.

        It covers the calls of every thread, such as those of a backward pass.
        """
        with self._live.hold():
            yield
        self._warn()

    def close(self) -> None:
        """Stops watching, and frees the plugins once the calls that are under way have ended."""
        self._devices = None
        self._forget_slots()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class Function(_native.Callable):
    """A device function, in whichever version is live. A runtime's load() or find() makes one.

    `function(*inputs, out=None, update=False)` applies it to each element of the inputs, which are
    broadcast together. It returns an array of their library, or a tuple if it has several outputs.
    """

    def __init__(self, runtime: Runtime, name: str) -> None:
        self.runtime = runtime
        self.name = name
        runtime._functions.add(self)

    def __repr__(self) -> str:
        return f"<gpuplug.Function {self.name}>"

    def __deepcopy__(self, _: object) -> Self:
        """As with Python's own functions, a copy of a model shares it."""
        return self

    def _describe(self) -> tuple[str, str, str | None, list[tuple[str, str]]]:
        for slot in self.runtime._live.home.slots():
            if slot[0] == self.name:
                return slot
        raise error_from("not-found", f"'{self.name}' is no longer loaded")

    def _resolve(self, ordinal: int | None) -> _native.Target:
        devices = self.runtime._live
        if ordinal is None:
            target = _native.Target(devices.home, devices.home.lookup(self.name)[0])
        else:
            target = devices.target(ordinal, self.name, self._describe()[2])
        self._targets[ordinal] = target
        return target

    @property
    def interface(self) -> str:
        """Its C++ type, such as "long(long, long)"."""
        return self._describe()[1]

    @property
    def version(self) -> int:
        """The version of its plugin that is live on the home device. It counts up from 1."""
        plugin, plugins = self._describe()[2], self.runtime._live.home.report()[2]
        self.runtime._warn()
        return next((version for name, version, _ in plugins if name == plugin), 0)

    @property
    def parameters(self) -> dict[str, Value]:
        """A copy of its parameters' values."""
        return {name: from_text(text) for name, text in self._describe()[3]}

    def set(self, /, **parameters: Value | None) -> None:
        """Sets parameters for the calls that follow, all or none. Nothing is compiled."""
        self.runtime._live.set(to_pairs({f"{self.name}.{n}": v for n, v in parameters.items()}))
        self.runtime._warn()

    def instance(self, name: str, /, **parameters: Value) -> Function:
        """The same code under another name, with parameters of its own."""
        self.runtime._live.instantiate(name, self.name, to_pairs(parameters))
        self.runtime._forget_slots()
        return self.runtime.find(name)

    def reduce(
        self,
        *inputs: Any,
        axis: int | Sequence[int] | None = None,
        keepdims: bool = False,
        initial: Any = None,
        transform: Function | None = None,
        out: Any = None,
    ) -> Any:
        """Folds an array along some axes, or all, with this function: an associative T(T, T).

        With `transform`, what is folded is that function's results for the inputs.
        """
        if isinstance(axis, Sequence):
            if not axis:
                raise ArgumentError("'axis' names no axis; None means all of them")
            axes = tuple(axis)
        else:
            axes = () if axis is None else (operator.index(axis),)
        return self._reduce(inputs, axes, keepdims, initial, transform, out)


@atexit.register
def _close_all() -> None:
    """A watcher must not load code while the driver shuts down."""
    for runtime in list(_open):
        runtime.close()
