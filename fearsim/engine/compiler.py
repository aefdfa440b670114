"""Compile a Program for this processor, once."""

import ctypes
import threading
from collections.abc import Callable
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from fearsim import native
from fearsim.cache import cached_bytes, source_digest
from fearsim.engine.layout import Layout

Kernel = Callable[[int, int, int], int]

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
_lock = threading.Lock()
_loaded: dict[object, tuple[Kernel, Any]] = {}  # each with the LLVM engine that owns its code


def doubles_per_vector() -> int:
    return 8 if "+avx512f" in native.processor().features else 4


def kernel_for(layout: Layout) -> Kernel:
    key = (layout.program.structure, layout.subjects, layout.cells, *sorted(layout.per_subject))
    with _lock:
        if key not in _loaded:
            processor = native.processor()
            generator = (
                llvmlite.__version__,
                source_digest("engine/*.py", "native.py", "randomness.py"),
            )
            code = cached_bytes(
                "kernels", repr((key, processor, generator)), lambda: _compile(layout)
            )
            address, owner = native.load(code, "run")
            _loaded[key] = _SIGNATURE(address), owner
        return _loaded[key][0]


def _compile(layout: Layout) -> bytes:
    from fearsim.engine.generator import generate

    machine = native.target_machine()
    source = generate(layout, native.processor().triple)
    module = llvm.parse_assembly(source, llvm.create_context())
    module.data_layout = str(machine.target_data)
    module.verify()
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    # The code is vectorised as it is written. Only a cohort's loops are short enough to unroll.
    tuning.loop_vectorization = tuning.slp_vectorization = False
    tuning.loop_unrolling = layout.subjects > 1
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)
