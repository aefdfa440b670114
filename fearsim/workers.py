"""Run independent tasks on local threads, or on a Dask cluster."""

import io
import pickle
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from fearsim.contract import Model
from fearsim.errors import InputError
from fearsim.threads import Pool, Result, Task, in_order, thread_pool

CONNECTION_SECONDS = 15
_AHEAD_ON_DASK = 2048  # a cluster may grow after the start, so this does not go by its size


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
    pool = thread_pool(function, threads) if scheduler is None else _dask(function, scheduler)
    return in_order(pool, tasks, progress)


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
