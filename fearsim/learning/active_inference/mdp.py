"""A generative model, and what it infers from a trial's outcomes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fearsim.errors import InputError
from fearsim.learning.active_inference.batch import Batch, dopamine, field_potentials
from fearsim.learning.active_inference.lanes import Floats, in_batches
from fearsim.learning.active_inference.scheme import SWEEPS
from fearsim.learning.active_inference.validation import arrays, indices, numbers, require_shape

MOST_JOINT_OUTCOMES = 2**20
_SUBJECTS_PER_BATCH = 256


@dataclass(frozen=True, eq=False)
class Inference:
    """One trial's beliefs. For a cohort, each array starts with an axis of subjects.

    F and G have SPM's sign: higher is better. They and the posterior are 0 for a dropped policy.
    """

    policy_posterior: Floats  # [epoch, policy]
    F: Floats  # [epoch, policy]
    G: Floats  # [epoch, policy]
    precision: Floats  # [16 * epochs]; as in SPM, it is empty if there is only one policy
    dopamine: Floats  # as precision
    states: list[Floats]  # [factor][epoch, state], at the end of the trial
    rates: list[Floats] | None  # [factor][epoch, sweep, about epoch, state]
    a: list[Floats] | None  # the counts after the trial
    d: list[Floats] | None

    @property
    def lfp(self) -> list[Floats] | None:
        """Local field potentials, laid out as `rates`."""
        return self.rates and [field_potentials(each) for each in self.rates]


class Mdp:
    """A partially observed Markov decision process, solved as by SPM's spm_MDP_VB_X.

    A[modality][outcome, states...] is the likelihood, B[factor][next, now, action] the transitions,
    C[modality][outcome] or [outcome, epoch] the log preferences, D[factor][state] the first states'
    prior, and policies[policy, step, factor] the actions. Indices count from 0. The Dirichlet
    counts `a` and `d` take the place of A and D, and are learned. C and D are flat if left out.
    """

    def __init__(
        self,
        *,
        B: Any,
        policies: ArrayLike,
        A: Any = None,
        C: Any = None,
        D: Any = None,
        a: Any = None,
        d: Any = None,
    ) -> None:
        # MATLAB drops the last axis of a factor with one action.
        self.B = tuple(x[..., None] if x.ndim == 2 else x for x in arrays(B, "B", "factor"))
        for f, each in enumerate(self.B):
            size = len(each) if each.ndim else None
            require_shape(each, f"B[{f}]", "next, now, action", (size, size, None))
        sizes = [len(each) for each in self.B]

        steps = numbers(policies, "policies")
        steps = steps[..., None] if steps.ndim == 2 and len(sizes) == 1 else steps
        require_shape(steps, "policies", "policy, step, factor", (None, None, len(sizes)))
        self.policies = indices(steps, "policies", "actions", [x.shape[2] for x in self.B], "B")
        self.epochs = self.policies.shape[1] + 1

        if A is None and a is None:
            raise InputError("Give the likelihood A, or its counts a.")
        self.A = arrays(a if A is None else A, name := "a" if A is None else "A", "modality")
        for g, each in enumerate(self.A):
            require_shape(each, f"{name}[{g}]", "outcome, each factor's state", (None, *sizes))
        if (joint := math.prod(map(len, self.A))) > MOST_JOINT_OUTCOMES:
            raise InputError(
                f"{name} has {joint:,} combinations of outcomes; the limit is "
                f"{MOST_JOINT_OUTCOMES:,}. Use fewer modalities."
            )
        self.a = None if a is None else _like(a, "a", "modality", [x.shape for x in self.A])

        flat = [np.ones(size) for size in sizes]
        self.D = _like(flat if D is None else D, "D", "factor", [x.shape for x in flat])
        self.d = None if d is None else _like(d, "d", "factor", [x.shape for x in flat])

        indifferent = [np.zeros(len(each)) for each in self.A]
        self.C = arrays(indifferent if C is None else C, "C", "modality", len(self.A), signed=True)
        for g, (each, size) in enumerate(zip(self.C, map(len, self.A), strict=True)):
            shapes = (size,), (size, 1), (size, self.epochs)
            require_shape(each, f"C[{g}]", "outcome] or [outcome, epoch", *shapes)

    def infer(
        self,
        outcomes: ArrayLike,
        *,
        after: Inference | None = None,
        rates: bool | None = None,
        threads: int = 1,
    ) -> Inference:
        """Infer states and policies from outcomes[epoch, modality], or [subject, epoch, modality].

        `after` is an earlier trial, whose counts this one starts from. Firing rates are large,
        so a cohort gets them only with `rates=True`.
        """
        given = numbers(outcomes, "outcomes")
        shape = self.epochs, len(self.A)
        require_shape(given, "outcomes", "epoch, modality", shape, (None, *shape))
        single = given.ndim == 2
        seen = indices(given, "outcomes", "outcomes", list(map(len, self.A)), "A")
        seen = seen.reshape(-1, *shape)
        a = _counts(self.a, after.a if after else None, "a", len(seen))
        d = _counts(self.d, after.d if after else None, "d", len(seen))
        found = self._solve(seen, a, d, single if rates is None else rates, threads)

        edges = np.cumsum([len(each) for each in self.B])[:-1]
        states = np.split(found["states"], edges, axis=-1)
        precision = found["precision"].reshape(len(seen), -1)
        steps = slice(None if len(self.policies) > 1 else 0)
        whose = 0 if single else slice(None)

        def pick(cohort: Sequence[Floats] | None) -> Any:
            return cohort and [each[whose] for each in cohort]

        return Inference(
            policy_posterior=found["posterior"][whose],
            F=found["F"][whose],
            G=found["G"][whose],
            precision=precision[whose, steps],
            dopamine=dopamine(precision)[whose, steps],
            states=pick(states),
            rates=pick(np.split(found["rates"], edges, axis=-1) if found["rates"].size else None),
            a=pick(a and _learn_likelihood(a, seen, states)),
            d=pick(d and [n + (n > 0) * x[:, 0] for n, x in zip(d, states, strict=True)]),
        )

    def _solve(
        self,
        seen: NDArray[np.int64],
        a: list[Floats] | None,
        d: list[Floats] | None,
        rates: bool,
        threads: int,
    ) -> dict[str, Floats]:
        subjects, epochs, states = len(seen), self.epochs, sum(map(len, self.B))
        found = {key: np.empty((subjects, epochs, len(self.policies))) for key in ("F", "G")}
        found["posterior"] = np.empty_like(found["F"])
        found["precision"] = np.empty((subjects, epochs, SWEEPS))
        found["states"] = np.empty((subjects, epochs, states))
        firing = np.empty((subjects, epochs, SWEEPS * rates, epochs, states))

        def run(rows: slice) -> None:
            batch = Batch(
                rows.stop - rows.start,
                [each[rows] for each in a] if a else [each[None] for each in self.A],
                self.B,
                [each.reshape(1, len(each), -1) for each in self.C],
                [each[rows] for each in d] if d else [each[None] for each in self.D],
                self.policies,
                counts_A=bool(a),
                counts_D=bool(d),
                rates=rates,
            )
            for epoch in range(epochs):
                batch.observe(epoch, seen[rows, epoch])
                firing[rows, epoch] = batch["rates"]
            for subject, epoch in np.argwhere(~batch["likelihood"].any(axis=2)):
                subject += rows.start
                raise InputError(
                    f"outcomes has {seen[subject, epoch].tolist()} at epoch {epoch}"
                    f"{f' of subject {subject}' if subjects > 1 else ''}, which is impossible: "
                    f"{'a' if a else 'A'} gives it no probability in any state."
                )
            for key, values in found.items():
                values[rows] = batch[key]

        in_batches(run, subjects, _SUBJECTS_PER_BATCH, threads)
        return found | {"rates": firing}


def _like(values: Any, name: str, per: str, shapes: list[tuple[int, ...]]) -> tuple[Floats, ...]:
    given = arrays(values, name, per, len(shapes))
    axes = "state" if per == "factor" else "outcome, each factor's state"
    for n, (each, shape) in enumerate(zip(given, shapes, strict=True)):
        # MATLAB's vectors are columns.
        require_shape(each, f"{name}[{n}]", axes, shape, (*shape, 1))
    return tuple(each.reshape(shape) for each, shape in zip(given, shapes, strict=True))


def _counts(
    first: Sequence[Floats] | None, learned: Sequence[Floats] | None, name: str, subjects: int
) -> list[Floats] | None:
    """The counts that each subject starts a trial with."""
    if first is None:
        return None
    try:
        pairs = zip(learned or first, first, strict=True)
        return [np.broadcast_to(now, (subjects, *start.shape)) for now, start in pairs]
    except ValueError:
        raise InputError(f"after.{name} is from another model or another cohort.") from None


def _learn_likelihood(
    a: list[Floats], seen: NDArray[np.int64], states: list[Floats]
) -> list[Floats]:
    joint = states[0]
    for factor in states[1:]:
        joint = (joint[..., None] * factor[:, :, None]).reshape(*seen.shape[:2], -1)
    learned = []
    for g, counts in enumerate(a):
        occurred = seen[:, None, :, g] == np.arange(counts.shape[1])[:, None]
        learned.append(counts + (counts > 0) * (occurred @ joint).reshape(counts.shape))
    return learned
