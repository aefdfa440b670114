"""Networks as the fast engine reads them, kept on disk: a warm run never imports Brian2."""

import pickle
from collections.abc import Callable, Collection
from importlib.metadata import version
from typing import Any

import numpy as np

from fearsim.cache import cached_bytes, source_digest
from fearsim.engine.importing import brian2_lock, import_brian2
from fearsim.engine.program import Program


def cached_program(key: str, build: Callable[[], Any], rewired: Collection[str] = ()) -> Program:
    """The program of the network that `build` makes. `key` is all that shapes that network."""

    def translate() -> bytes:
        import_brian2()
        from fearsim.engine.reader import Reading, numpy_target

        with brian2_lock, numpy_target():
            return pickle.dumps(Reading(build(), 0.0, {}, rewired).program)

    sources = source_digest("engine/*.py", "circuits/**/*.py")
    whole_key = repr((key, sources, version("brian2"), np.__version__))
    return pickle.loads(cached_bytes("circuits", whole_key, translate))
