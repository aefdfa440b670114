"""Run a batch of subjects on the fast engine, or on stock Brian2."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fearsim.circuits.checks import refusal
from fearsim.circuits.plan import Plan
from fearsim.circuits.programs import cached_program
from fearsim.engine.cohort import Batch, run_cohort
from fearsim.engine.importing import import_brian2
from fearsim.engine.program import DivergenceError, Program
from fearsim.errors import InputError

if TYPE_CHECKING:
    from fearsim.circuits.network import CircuitNetwork

_translating = threading.Lock()


def run_fast(plan: Plan, batch: Batch, step: float) -> list[NDArray[np.float64]]:
    return run_cohort(program(plan, step), batch)


def program(plan: Plan, step: float) -> Program:
    with _translating:
        return _program(plan, step)


def run_stock(
    plan: Plan,
    batch: Batch,
    step: float,
    run: Callable[["CircuitNetwork"], list[NDArray[np.float64]]] = lambda built: built.run(),
) -> list[NDArray[np.float64]]:
    import_brian2()
    from fearsim.engine.stock import stock_brian2

    with stock_brian2(_structure(plan, step)), _readable_refusals():
        means = run(stock_network(plan, batch, step))
    for tap, values in zip(batch.taps, means, strict=True):
        if (np.isfinite(values) != np.isfinite(tap.means(np.zeros_like(values)))).any():
            raise DivergenceError(tap.variable)
    return means


def stock_network(plan: Plan, batch: Batch, step: float) -> "CircuitNetwork":
    """In the form that suits Brian2 best: a parameter that never varies is a constant."""
    columns = zip(plan.parameters, np.moveaxis(batch.own["parameters"], 2, 0), strict=True)
    constants = {name: float(values[0, 0]) for name, values in columns if not np.ptp(values)}
    return plan.builder()(plan, batch, step, constants)


@lru_cache(maxsize=32)
def _program(plan: Plan, step: float) -> Program:
    def build() -> Any:
        inputs = [f"{name}_input" for name in plan.signals]
        own = dict.fromkeys([*inputs, "parameters"], np.zeros((1, 1)))
        shared = dict.fromkeys([*plan.wiring.tables, "treatments"], np.zeros((1, 1)))
        blank = Batch(np.zeros(1, int), np.zeros(1, np.uint64), own, shared, [])
        return plan.builder()(plan, blank, step, {}).network

    with _readable_refusals():
        return cached_program(_structure(plan, step), build)


@contextmanager
def _readable_refusals() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        # Imported late, since a run whose program is cached does without Brian2.
        from brian2 import BrianObjectException
        from brian2.equations.equations import EquationError

        if isinstance(error, BrianObjectException | EquationError | SyntaxError | ValueError):
            raise refusal(error) from error
        raise


def _structure(plan: Plan, step: float) -> str:
    wiring = plan.wiring
    places = [
        (place, wiring.shape(place), name, callable(initial) or initial)
        for place in wiring.places
        for name, initial in {"": 0, **wiring.attributes(place)["initial"]}.items()
    ]
    pools = [pool for _, pool in wiring.nodes(data="pool")]
    return repr((step, places, pools, plan.operations, plan.parameters, plan.signals, plan.knobs))
