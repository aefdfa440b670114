"""Which figures a simulation's results can give."""

from functools import partial
from typing import TYPE_CHECKING

from fearsim.analysis.figures import (
    activity,
    curves,
    predator,
    reversals,
    spikes,
    teaching,
    tuning,
    wiring,
)
from fearsim.analysis.figures.recordings import Recordings
from fearsim.analysis.figures.style import Drawing

if TYPE_CHECKING:
    from fearsim.results import Results


def drawings(results: "Results") -> dict[str, Drawing]:
    """The learning curves, and a figure for each kind of thing that a model recorded."""
    found: dict[str, Drawing] = {"curves": partial(curves.draw, results)}
    recordings = {label: Recordings(results, label) for label in results.traces}
    taught = [own for own in recordings.values() if teaching.signal(own)]
    if len(taught) > 1:
        found["side-by-side"] = partial(teaching.draw, taught[: teaching.MOST_MODELS])
    for label, own in recordings.items():
        kinds = {
            "receptive-fields": (tuning.draw, own.receptive_fields),
            "activity": (activity.draw_by_trial, own.activity),
            "weights": (activity.draw_weights, own.weights),
            "around-cue": (activity.draw_around_cue, own.by_step),
            "dopamine": (activity.draw_dopamine, "vta_by_step" in own.by_step),
        }
        for kind, (draw, recorded) in kinds.items():
            if recorded:
                found[f"{kind}-{label}"] = partial(draw, own)
    found |= reversals.drawings(results) | spikes.drawings(results)
    return found | wiring.drawings(results.run) | predator.drawings(results)
