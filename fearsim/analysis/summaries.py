"""Means over subjects, with their intervals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray


def half_interval(deviation: ArrayLike, count: ArrayLike) -> NDArray[Any]:
    """Half the width of Student's 95% interval for a mean; 0 for a single subject."""
    from scipy.special import stdtrit

    count = np.asarray(count)
    factor = stdtrit(np.maximum(count - 1, 1), 0.975) / np.sqrt(np.maximum(count, 1))
    return np.where(count > 1, factor * np.asarray(deviation), 0.0)


def further_columns(by: Sequence[str]) -> list[str]:
    """Those --by columns that the design does not already keep apart."""
    return [name for name in by if name not in ("group", "subject", "phase", "cue")]


def learning_curves(trials: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """The mean response and its interval, on each presentation of each cue in each phase.

    Subjects meet cues in different orders, so they are lined up by presentation, not by trial.
    `position` counts presentations across phases, `block` numbers the phases, and `shocked` is
    the share of subjects that were shocked. A point that under half of them reach is left out.
    `trials` is a table from `simulate`. Each of `by` comes back as by_NAME, so any name will do.
    """
    models = trials["model"].cat.categories
    # Every model has the same trials in the same order, so the design is worked out once.
    design = trials[trials["model"] == models[0]]
    levels = {f"by_{name}": design[name] for name in by}
    design = design.assign(**levels)
    panel = ["group", *levels, "cue"]
    design = design.assign(block=phase_blocks(design, ["group", *levels]))
    seen = design.groupby([*panel, "subject", "block"], observed=True, sort=False).cumcount()
    points = design.assign(seen=seen, shocked=design["us"] > 0).groupby(
        [*panel, "block", "seen"], observed=True
    )
    table = points.agg(
        phase=("phase", "first"),
        context=("context", "first"),
        session=("session", "first"),
        shocked=("shocked", "mean"),
        subjects=("shocked", "size"),
    ).reset_index()
    # A mean over the few subjects who had extra trials would pass for the group's.
    most = table.groupby([*panel, "block"], observed=True)["subjects"].transform("max")
    kept = (table["subjects"] >= most / 2).to_numpy()
    table["position"] = table.assign(kept=kept).groupby(panel, observed=True)["kept"].cumsum()
    table["title"] = _titles(table, design)

    point, count = points.ngroup().to_numpy(), table["subjects"].to_numpy()
    curves = []
    for model in models:
        responses = trials["response"].to_numpy()[(trials["model"] == model).to_numpy()]
        mean = np.bincount(point, responses) / count
        squares = np.bincount(point, (responses - mean[point]) ** 2)
        half = half_interval(np.sqrt(squares / np.maximum(count - 1, 1)), count)
        low, high = np.clip([mean - half, mean + half], 0, 1)
        curves.append(table.assign(model=model, mean=mean, low=low, high=high)[kept])
    return pd.concat(curves, ignore_index=True).drop(columns="seen")


def phase_blocks(design: pd.DataFrame, keys: list[str]) -> NDArray[np.int64]:
    """Number each subject's phases in order, if all agree on it; otherwise give one block."""
    phase = design["phase"].cat.codes.to_numpy()
    first = design["trial"].to_numpy() == 1
    changes = np.cumsum(first | (phase != np.roll(phase, 1)))
    block = changes - np.maximum.accumulate(np.where(first, changes, 0))
    blocks = design.assign(block=block).groupby([*keys, "block"], observed=True)["phase"]
    mixed = blocks.transform("nunique").to_numpy() > 1
    spoilt = design.assign(mixed=mixed).groupby(keys, observed=True)["mixed"].transform("any")
    return np.where(spoilt, -1, block)


def _titles(table: pd.DataFrame, design: pd.DataFrame) -> list[str]:
    phases, contexts = design["phase"].nunique() > 1, design["context"].nunique() > 1
    return [
        f"{phase if phases else ''} {f'[{context}]' if contexts else ''}".strip() * (block >= 0)
        for phase, context, block in zip(
            table["phase"], table["context"], table["block"], strict=True
        )
    ]
