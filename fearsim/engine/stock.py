"""Run a network on stock Brian2, the reference, and leave Brian2's global state as it was."""

import gc
import os
import re
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any

import brian2
from brian2.devices.cpp_standalone.device import CPPStandaloneDevice
from brian2.devices.device import reset_device
from filelock import FileLock

from fearsim.cache import cache_folder, read_entry, write_entry
from fearsim.engine.importing import brian2_lock
from fearsim.engine.reader import numpy_target
from fearsim.errors import InputError

# The wait statuses of a `make` that Ctrl-C ended: its own, and that of the shell round it.
_INTERRUPTED = (signal.SIGINT, (128 + signal.SIGINT) << 8)


def has_compiler() -> bool:
    return all(map(shutil.which, ("make", os.environ.get("CXX", "g++"))))


@contextmanager
def stock_brian2(build_key: str) -> Iterator[Any]:
    """Build, run and read one network inside this block, which gives its device.

    That is `cpp_standalone`, or the NumPy target where there is no C++ compiler. Runs with the
    same `build_key` take turns in one build folder, where only what changed is compiled again.
    """
    with brian2_lock, numpy_target():
        if not has_compiler():
            yield brian2.get_device()
            return
        folder = cache_folder("brian2") / sha256(build_key.encode()).hexdigest()[:16]
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Brian2 cannot build in {folder}: {error.strerror}. "
                "Set FEARSIM_CACHE to a folder that can be written."
            ) from None
        preferences = brian2.prefs.devices.cpp_standalone
        make_arguments = preferences.extra_make_args_unix
        gc.collect()  # Brian2 numbers its files after the objects that are still alive
        device = CPPStandaloneDevice()
        with FileLock(folder.with_suffix(".lock")):
            if read_entry("builds", folder.name) != _fingerprint(folder):
                shutil.rmtree(folder, ignore_errors=True)  # damaged, or its build was cut short
            brian2.set_device(device, directory=str(folder), with_output=False)
            # Brian2's default sets no limit on the compilers that run at once.
            preferences.extra_make_args_unix = ["--silent", f"-j{os.cpu_count()}"]
            try:
                yield device
            except BaseException as error:
                if not device.has_been_run:
                    shutil.rmtree(folder, ignore_errors=True)
                _explain(error)
                raise
            finally:
                preferences.extra_make_args_unix = make_arguments
                reset_device()
                if device.has_been_run:
                    write_entry("builds", folder.name, _fingerprint(folder))


@contextmanager
def seeded(device: Any, key: int) -> Iterator[None]:
    """Seed Brian2's noise. On the NumPy target that is NumPy's global state, which is put back."""
    state = None if isinstance(device, CPPStandaloneDevice) else device.get_random_state()
    device.seed(key % 2**32)
    try:
        yield
    finally:
        if state is not None:
            device.set_random_state(state)


def _fingerprint(folder: Path) -> bytes:
    """Of the files that a later build would trust. Arrays and results are written anew."""
    digest = sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.parent.name not in ("results", "static_arrays"):
            digest.update(path.read_bytes())
    return digest.digest()


def _explain(error: BaseException) -> None:
    """Brian2 builds with `os.system`, under which Ctrl-C looks like any other failure."""
    if failure := re.match(r"Project (compilation|run) failed \((error code: (\d+))?", str(error)):
        if int(failure[3] or 0) in _INTERRUPTED:
            raise KeyboardInterrupt from None
        raise InputError(
            f"Brian2's C++ {failure[1]} failed. Check the compiler, the free memory and the free "
            "disk space, or use --engine fast, which needs no compiler."
        ) from error
