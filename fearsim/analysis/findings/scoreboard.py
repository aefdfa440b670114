"""Which models show which findings."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Literal
from zlib import crc32

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim import catalogue, provenance, running
from fearsim.analysis.findings.battery import MOST_SUBJECTS, Battery, Measurements
from fearsim.analysis.findings.contrasts import Means
from fearsim.analysis.findings.declarations import LEARNING
from fearsim.analysis.report.reportable import Reportable

if TYPE_CHECKING:
    from fearsim.analysis.figures.style import Drawing
    from fearsim.analysis.report.parts import Report

RESAMPLES = 2000
_COLUMNS = ["model", "number", "finding", "effect", "low", "high", "held", "contrast", "note"]


@dataclass(frozen=True, eq=False, repr=False)
class Scoreboard(Reportable):
    """`table` has a row for each model and contrast; `held` is missing where not applicable."""

    kind = "phenomena"
    table: pd.DataFrame
    run: Mapping[str, Any]

    @property
    def held(self) -> pd.DataFrame:
        """Findings by models: True if all the contrasts hold, and missing if not applicable."""
        by_finding = self.table.groupby(["number", "finding", "model"], sort=False)["held"]
        return by_finding.all(skipna=False).unstack()[list(self.run["models"])]

    def tables(self) -> Mapping[str, pd.DataFrame]:
        return {"phenomena": self.table}

    def drawings(self) -> Mapping[str, "Drawing"]:
        from fearsim.analysis.figures import scoreboard, wiring

        return {"phenomena": partial(scoreboard.draw, self), **wiring.drawings(self.run)}

    def report(self) -> "Report":
        from fearsim.analysis.findings import reports

        return reports.of_scoreboard(self)

    def __repr__(self) -> str:
        held = self.held
        scores = ", ".join(f"{label} {held[label].sum()}" for label in held)
        return f"<Scoreboard of {len(held)} findings; held: {scores}>"


def phenomena(
    models: catalogue.Models | None = None,
    *,
    findings: Iterable[int] | None = None,
    subjects: int = running.DEFAULT_SUBJECTS,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    scale: float = 1.0,
    tones: Mapping[str, float] | None = None,
    octaves: float = 0.0,
    engine: Literal["fast", "brian2"] = "fast",
    threads: int | None = None,
    progress: running.Progress | None = None,
) -> Scoreboard:
    """Score models against the published findings.

    `findings` picks some by number. `scale` multiplies the trial counts, `tones` gives X, Y, Z or W
    another frequency, and `octaves` moves them all. The rest is as for `simulate`.
    """
    options = running.run_options(engine, threads)
    subjects = running.whole_number("subjects", subjects, 2, MOST_SUBJECTS)
    chosen = catalogue.labelled(models, settings)
    battery = Battery(
        findings, subjects=subjects, seed=seed, scale=scale, tones=tones, octaves=octaves
    )
    # Each row is a resample: the share of it that each subject makes up.
    generator = np.random.default_rng(battery.seed)
    weights = generator.multinomial(subjects, np.full(subjects, 1 / subjects), RESAMPLES) / subjects
    rows = [
        (label, *row)
        for label, model in chosen.items()
        for row in _score(battery, battery.measure(model, options, progress, label), weights)
    ]
    run = provenance.describe(chosen, subjects, battery.seed, engine)
    run |= {"scale": battery.scale, "tones": battery.tones, "resamples": RESAMPLES}
    run |= {
        "findings": None if findings is None else [each.number for each in battery.findings[1:]],
        "given_tones": {cue: float(hz) for cue, hz in (tones or {}).items()},
        "octaves": float(octaves),
    }
    return Scoreboard(pd.DataFrame(rows, columns=_COLUMNS).astype({"held": "boolean"}), run)


def _score(battery: Battery, measured: Measurements, weights: NDArray[Any]) -> Iterator[tuple]:
    means = {reading: values.mean() for reading, values in measured.values.items()}
    resampled = _resample(measured, weights)
    failed = set()
    for finding in battery.findings:
        refusal = measured.refusal(finding)
        unmet = [need for need in (LEARNING.number, *finding.needs) if need in failed]
        note = ""
        if unmet:
            note = (
                f"It counts only with finding {unmet[0]}."
                if unmet[0]
                else "The model does not learn."
            )
        for contrast in finding.contrasts:
            if refusal:
                scores: tuple = np.nan, np.nan, np.nan, None
            else:
                effect = float(contrast.effect.value(means))
                low, high = np.quantile(contrast.effect.value(resampled), [0.025, 0.975])
                scores = (
                    effect,
                    low,
                    high,
                    bool(effect >= contrast.threshold and low > 0 and not unmet),
                )
            if finding is not LEARNING:
                yield finding.number, finding.name, *scores, contrast.claim, refusal or note
            # A model that cannot take the control is judged on the contrasts alone.
            if not scores[-1] and not (refusal and finding is LEARNING):
                failed.add(finding.number)


def _resample(measured: Measurements, weights: NDArray[Any]) -> Means:
    """Readings of one design share their resamples. Other designs take them in another order."""
    orders = {
        design: np.random.default_rng(crc32(design.notation.encode())).permutation(len(weights))
        for design in {reading.design for reading in measured.values}
    }
    return {
        each: (weights @ values)[orders[each.design]] for each, values in measured.values.items()
    }
