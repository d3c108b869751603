from typing import Any

def call(entry: object, values: tuple[Any, ...], start: int, stop: int) -> int: ...

class Prepared:
    def __init__(
        self,
        entry: object,
        values: tuple[Any, ...],
        items: int,
        adds: bool,
        check: object,
        largest: float,
    ) -> None: ...
    @property
    def capsule(self) -> object: ...
    @property
    def addresses(self) -> tuple[int, int]: ...
