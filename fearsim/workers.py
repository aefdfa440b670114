"""Run independent tasks on local threads, or on a Dask cluster."""

import io
import pickle
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import islice
from threading import Event
from typing import Any, TypeVar

from fearsim.contract import Model
from fearsim.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")
# What starts a task and returns what awaits its result; and how many may be under way or unread.
Pool = tuple[Callable[[Any], Callable[[], Any]], int]

CONNECTION_SECONDS = 15
_AHEAD_PER_THREAD = 4
_AHEAD_ON_DASK = 2048  # a cluster may grow after the start, so this does not go by its size
_abandoned: ContextVar[Event] = ContextVar("abandoned")  # in a thread of `ordered_map`


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    threads: int = 1,
    scheduler: Any = None,
    progress: Callable[[Task], object] = lambda task: None,
) -> Generator[Result, None, None]:
    """Yield `function(task)` for each task, in order. An error or Ctrl-C cancels the rest.

    Args:
        function: It goes to each worker once, so bind what the tasks share to it with `partial`.
            It should use one thread itself and, if it takes long, call `stop_if_abandoned` often.
        tasks: They are taken only a little ahead of the results.
        threads: How many tasks run at once here, if there is no scheduler.
        scheduler: A Dask scheduler's address, a cluster or a client. Users' own models, in the
            function or in a task, are sent with their code.
        progress: Called with each task as its result arrives.
    """
    pool = _threads(function, threads) if scheduler is None else _dask(function, scheduler)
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


def in_blocks(
    run: Callable[[slice], object],
    count: int,
    size: int,
    threads: int,
    progress: Callable[[int], object],
) -> None:
    """Call `run` on each `size` of `count` items, and `progress` with the number just finished."""
    blocks = [slice(start, min(start + size, count)) for start in range(0, count, size)]
    # Starting a thread costs more than a small run, of which a fit makes thousands.
    alone = threads == 1 or len(blocks) == 1
    finished = (
        (run(each) for each in blocks) if alone else ordered_map(run, blocks, threads=threads)
    )
    with closing(finished):
        for block, _ in zip(blocks, finished, strict=True):
            progress(block.stop - block.start)


@contextmanager
def _threads(function: Callable[[Any], Any], threads: int) -> Iterator[Pool]:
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
    return future.result()


@contextmanager
def _dask(function: Callable[[Any], Any], scheduler: Any) -> Iterator[Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError(
            '--scheduler needs Dask. Install it with: pip install "fearsim[dask]"'
        ) from error

    with ExitStack() as stack:
        client = scheduler
        if not isinstance(scheduler, Client):
            try:
                client = Client(scheduler, timeout=CONNECTION_SECONDS, set_as_default=False)
            except (OSError, ValueError, TypeError) as error:
                raise InputError(
                    f"Cannot reach a Dask scheduler at {scheduler}. Give the address that "
                    "`dask scheduler` prints, such as tcp://127.0.0.1:8786."
                ) from error
            stack.callback(client.close)
        # A task, unlike scattered data, is run again if the worker that holds its result dies.
        shared = client.submit(bytes, _with_users_code(function), pure=False)
        ours = version("fearsim")

        def submit(task: Any) -> Callable[[], Any]:
            return client.submit(_run, shared, _with_users_code(task), ours, pure=False).result

        try:
            yield submit, _AHEAD_ON_DASK
        except KilledWorker as error:
            raise InputError(
                "Several Dask workers died on the same task. Give each more memory."
            ) from error
        except CancelledError as error:
            raise InputError("The connection to the Dask scheduler was lost.") from error


def _with_users_code(value: Any) -> bytes:
    """Pickle `value`, with the code of any model whose file a worker may not have."""
    import cloudpickle

    with ExitStack() as stack:

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, item: Any) -> Any:
                if isinstance(item, type) and issubclass(item, Model):
                    name = item.__module__
                    by_value = cloudpickle.list_registry_pickle_by_value()
                    if not name.startswith("fearsim.") and name in sys.modules.keys() - by_value:
                        cloudpickle.register_pickle_by_value(sys.modules[name])
                        stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
                return super().reducer_override(item)

        Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


def _run(function: bytes, task: bytes, expected: str) -> Any:
    return _function(function, expected)(pickle.loads(task))


@lru_cache(maxsize=2)
def _function(pickled: bytes, expected: str) -> Callable[[Any], Any]:
    if (found := version("fearsim")) != expected:
        raise InputError(f"A Dask worker has fearsim {found}. Install {expected} there, as here.")
    try:
        return pickle.loads(pickled)
    except ImportError as error:
        raise InputError(f"A Dask worker cannot import {error.name}. Install it there.") from error
