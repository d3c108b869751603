"""Running the stages of a stream side by side, as on an assembly line."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from faceage_core._base.threads import limit_workers, run

_NANOSECONDS_A_STAGE = 10_000_000


def in_stages(
    source: Iterator[Any], stages: Sequence[Callable[[Any], Any]], workers: int | None
) -> Iterator[Any]:
    """Yield each of the source's items after all stages in turn. No item may be None.

    In each round, the source and every stage take one step, on as many threads as help. A stage
    gets its items in order, and nothing runs between rounds, so stages need no locks.
    """

    def take_steps(start: int, stop: int) -> list[Any]:
        with limit_workers(workers):
            return [take_step(place) for place in range(start, stop)]

    def take_step(place: int) -> Any:
        if place == 0:
            return next(source, None)
        item = waiting[place - 1]
        return None if item is None else stages[place - 1](item)

    steps = 1 + len(stages)
    waiting: list[Any] = [None] * len(stages)  # what each stage takes next
    while True:
        with limit_workers(workers):
            parts = run(take_steps, (), steps, steps * _NANOSECONDS_A_STAGE, None)
        *waiting, finished = (item for part in parts for item in part)
        if finished is not None:
            yield finished
        if all(item is None for item in waiting):
            return


@contextmanager
def error_held_back[Item](
    source: Iterator[Item], kind: type[Exception]
) -> Iterator[Iterator[Item]]:
    """End the source at an error of this kind, and raise that only at the end of the block.

    The items before it are then not lost on their way through the stages.
    """
    errors = []

    def items() -> Iterator[Item]:
        try:
            yield from source
        except kind as error:
            errors.append(error)

    yield items()
    if errors:
        raise errors.pop()
