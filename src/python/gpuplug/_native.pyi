from typing import Any

CPU: int
VERSION: str

Pairs = tuple[tuple[str, str | None], ...]

class Device:
    @property
    def ordinal(self) -> int: ...
    def __new__(cls, ordinal: int | None, architecture: str | None, /) -> Device: ...
    def load(self, path: bytes, source: str | None, /, **options: object) -> None: ...
    def watch(self, path: bytes, /, **options: object) -> None: ...
    def unload(self, name: str, /) -> None: ...
    def instantiate(self, name: str, function: str, parameters: Pairs, /) -> None: ...
    def set(self, values: Pairs, /) -> None: ...
    def get(self, name: str, /) -> str: ...
    def slots(self) -> list[tuple[str, str, str | None, list[tuple[str, str]]]]:
        """Each one's name, interface, plugin and parameters."""

    def report(self) -> tuple[str, str, list[tuple[str, int, str | None]]]:
        """The device's name and architecture, and each plugin's name, version and hash."""

    def lookup(self, name: str, /) -> tuple[int, str]:
        """The slot, and its full name."""

    def auto_inline(self, on: bool, /) -> None: ...
    def wait_inlined(self) -> None: ...
    def hold(self) -> object:
        """The hold lasts as long as the result."""

    def warn(self) -> None:
        """Issues the warnings that wait."""

class Target:
    def __new__(cls, device: Device, slot: int, /) -> Target: ...

class Callable:
    @property
    def _targets(self) -> dict[int | None, Target]: ...
    def __call__(self, *inputs: Any, out: Any = None, update: bool = False) -> Any: ...
    def _reduce(
        self,
        inputs: tuple[Any, ...],
        axes: tuple[int, ...],
        keepdims: bool,
        initial: Any,
        transform: Callable | None,
        out: Any,
        /,
    ) -> Any: ...
