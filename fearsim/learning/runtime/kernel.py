"""A loop as machine code for one agent. A warm run loads it from disk without importing Numba."""

import ctypes
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import llvmlite
import numpy as np

from fearsim import native
from fearsim.cache import cached_bytes, source_digest
from fearsim.learning.runtime.layout import Layout, Subject
from fearsim.learning.runtime.sources import Sources

ENTRY = "fearsim_agent"
_lock = threading.Lock()
_loaded: dict[str, "Kernel"] = {}


class Kernel:
    """Calls compiled code as Numba does, without the interpreter's lock."""

    def __init__(self, code: bytes) -> None:
        if b"NRT_" in code or b"numba_" in code:  # a user's agent that makes arrays, say
            from fearsim.learning.runtime.compiler import start_numba

            start_numba()
        address, self._owner = native.load(code, ENTRY)
        self._function = ctypes.CFUNCTYPE(ctypes.c_int32)(address)

    def succeeds(self, arguments: Sequence[Any]) -> bool:
        """Run, and say whether that ended without an exception."""
        result, exception = ctypes.c_void_p(), ctypes.c_void_p()
        words = [ctypes.c_ssize_t(word) for argument in arguments for word in _words(argument)]
        return self._function(ctypes.byref(result), ctypes.byref(exception), *words) in (0, -2)


def _words(argument: Any) -> tuple[int, ...]:
    """An argument as Numba's calling convention flattens it."""
    if isinstance(argument, Subject):
        return argument.memory.ctypes.data, argument.places
    if isinstance(argument, np.ndarray):
        header = (0, 0, argument.size, argument.itemsize, argument.ctypes.data)  # 0: not owned
        return *header, *argument.shape, *argument.strides
    return (argument or 0,)


def _kind(argument: Any) -> object:
    if isinstance(argument, Subject):
        return argument.memory.flags.writeable
    if isinstance(argument, np.ndarray):
        assert argument.flags.c_contiguous
        return str(argument.dtype), argument.ndim
    return type(argument)


def load_kernel(loop: Callable[..., Any], layout: Layout, arguments: Sequence[Any]) -> Kernel:
    """`loop`, compiled for this agent and for arguments of these kinds."""
    sources = Sources(loop, layout)

    def make() -> bytes:
        from fearsim.learning.runtime.compiler import compile_loop

        return compile_loop(loop, layout, sources, arguments)

    processor = native.processor()
    tools = (
        sys.version_info[:2],
        llvmlite.__version__,
        source_digest(
            "learning/runtime/compiler.py", "learning/runtime/subject_type.py", "native.py"
        ),
    )
    key = repr((sources.digest, [_kind(argument) for argument in arguments], processor, tools))
    with _lock:
        if key not in _loaded:
            _loaded[key] = Kernel(cached_bytes("agents", key, make))
        return _loaded[key]
