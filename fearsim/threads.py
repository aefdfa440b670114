"""Run independent tasks on threads, in a way that Ctrl-C can end."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, closing, contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import islice
from threading import Event
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")
# What starts a task and returns what awaits its result; and how many may be under way or unread.
Pool = tuple[Callable[[Any], Callable[[], Any]], int]

_AHEAD_PER_THREAD = 4
_abandoned: ContextVar[Event] = ContextVar("abandoned")  # in a thread of a pool


@contextmanager
def mapped(
    function: Callable[[Task], Result], tasks: Sequence[Task], threads: int
) -> Iterator[Iterator[Result]]:
    """Gives `function(task)` for each task, in order. Leaving the block cancels the rest."""
    # Starting a thread costs more than a small run, of which a fit makes thousands.
    if threads == 1 or len(tasks) == 1:
        yield map(function, tasks)
        return
    with closing(in_order(thread_pool(function, threads), tasks)) as results:
        yield results


def in_blocks(
    run: Callable[[slice], object],
    count: int,
    size: int,
    threads: int,
    progress: Callable[[int], object],
) -> None:
    """Call `run` on each `size` of `count` items, and `progress` with the number just finished."""
    blocks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    with mapped(run, blocks, threads) as finished:
        for block, _ in zip(blocks, finished, strict=True):
            progress(block.stop - block.start)


def in_order(
    pool: AbstractContextManager[Pool],
    tasks: Iterable[Task],
    progress: Callable[[Task], object] = lambda task: None,
) -> Generator[Any, None, None]:
    """Each task's result. Tasks are taken only a little ahead of the results."""
    with pool as (submit, ahead):
        started = ((task, submit(task)) for task in tasks)
        pending = deque(islice(started, ahead))
        while pending:
            task, awaited = pending.popleft()
            result = awaited()
            pending.extend(islice(started, 1))
            progress(task)
            yield result


def stop_if_abandoned() -> None:
    """End a task whose result is no longer wanted: Ctrl-C itself reaches only the main thread."""
    if (abandoned := _abandoned.get(None)) and abandoned.is_set():
        raise CancelledError


@contextmanager
def thread_pool(function: Callable[[Any], Any], threads: int) -> Iterator[Pool]:
    abandoned = Event()
    executor = ThreadPoolExecutor(threads, initializer=_abandoned.set, initargs=(abandoned,))

    def submit(task: Any) -> Callable[[], Any]:
        return partial(_result, executor.submit(function, task))

    try:
        yield submit, _AHEAD_PER_THREAD * threads
    finally:
        abandoned.set()
        executor.shutdown(cancel_futures=True)


def _result(future: Future[Result]) -> Result:
    """Ctrl-C cannot end a wait that has no time limit on Windows, or once Polars is imported."""
    while not future.done():
        wait([future], timeout=0.1)
        stop_if_abandoned()
    return future.result()
