"""Turns a loop, with the agent's methods that it calls, into object code."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, wraps
from types import SimpleNamespace
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core import config
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import overload_method, register_jitable, register_model

from fearsim.errors import InputError
from fearsim.learning.runtime.kernel import ENTRY
from fearsim.learning.runtime.layout import Layout, Subject
from fearsim.learning.runtime.mistakes import check_methods, compile_mistake
from fearsim.learning.runtime.sources import Sources, is_foreign
from fearsim.learning.runtime.subject_type import SubjectModel, SubjectType
from fearsim.native import target_machine

_TOO_LONG_TO_INLINE = {"run_rows", "dwell", "leap"}  # copies of these take seconds to compile
_FREE = "NRT_MemInfo_call_dtor"
_FORBIDDEN = {
    "random_state": "draws random numbers, so its results would not follow from the seed",
    "numba_gil_ensure": "prints, or uses Python objects. Declare a State to see a value as a trace",
}


class _Unloaded(JITCodeLibrary):
    """A function as LLVM IR alone. Numba would make machine code of each, which we never call."""

    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _Pipeline(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *others: Any) -> None:
        super().__init__(typing, target, _Unloaded(target.codegen(), "agent"), *others)


def _options(function: Callable[..., Any]) -> dict[str, Any]:
    """Users' code has its indices checked and may make arrays. Ours needs neither."""
    theirs = is_foreign(function, {"fearsim"})
    return {
        "boundscheck": theirs,
        "_nrt": theirs,
        "error_model": "numpy",
        "forceinline": function.__name__ not in _TOO_LONG_TO_INLINE,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        "pipeline_class": _Pipeline,
    }


@cache
def _teach_function(function: Callable[..., Any]) -> None:
    register_jitable(**_options(function))(function)


def _teach_method(owner: type[SubjectType], name: str, method: Callable[..., Any]) -> None:
    teach = overload_method(owner, name, jit_options=_options(method), strict=False)
    teach(wraps(method)(lambda *arguments, **keywords: method))


@contextmanager
def _lightly_optimised() -> Iterator[None]:
    """Numba optimises a function again inside each of its callers. Once, at the end, is enough."""
    with global_compiler_lock:
        start_numba()  # first, so that Numba sets itself up with its usual options
        usual = config.OPT, config.LOOP_VECTORIZE
        config.OPT, config.LOOP_VECTORIZE = type(config.OPT)(0), 0
        try:
            yield
        finally:
            config.OPT, config.LOOP_VECTORIZE = usual


def start_numba() -> None:
    """Make Numba's own runtime available to code that was compiled against it."""
    rtsys.initialize(cpu_target.target_context)


def compile_loop(
    loop: Callable[..., Any], layout: Layout, sources: Sources, arguments: Sequence[Any]
) -> bytes:
    """An object file that exports `loop` as ENTRY, with Numba's calling convention."""
    check_methods(layout, sources)
    owner = type("AgentType", (SubjectType,), {})
    register_model(owner)(SubjectModel)
    for name, method in sources.methods.items():
        _teach_method(owner, name, method)
    for function in sources.functions:
        _teach_function(function)
    kinds = tuple(
        owner(layout, each.memory.flags.writeable)
        if isinstance(each, Subject)
        else numba.typeof(each)
        for each in arguments
    )
    dispatcher = numba.njit(**_options(loop))(loop)
    try:
        with _lightly_optimised():
            dispatcher.compile(kinds)
    except Exception as error:  # Numba lets errors of many kinds out of code that it rejects
        raise compile_mistake(str(error), layout, sources) from error
    compiled = dispatcher.overloads[kinds]
    if compiled.library.has_dynamic_globals:
        raise InputError(f"{layout.agent.name} uses a global array of over 1 MB, or a C function.")

    module = llvm.parse_assembly(compiled.library.get_llvm_str())
    module.get_function(compiled.fndesc.llvm_func_name).name = ENTRY
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration and symbol.name != ENTRY:
            symbol.linkage = "private"
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.loop_unrolling = False  # loops over cues are short
    machine = target_machine()
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
    for needed in module.functions:
        for sign, fault in _FORBIDDEN.items():
            if needed.is_declaration and sign in needed.name:
                raise InputError(f"{layout.agent.name} {fault}.")
    runtime = [f.name for f in module.functions if f.is_declaration and f.name.startswith("NRT_")]
    if runtime == [_FREE]:  # code that makes no arrays frees none, and so runs without Numba
        module.link_in(llvm.parse_assembly(f"define void @{_FREE}(ptr %array) {{ ret void }}"))
        module.get_function(_FREE).linkage = "private"
    return machine.emit_object(module)
