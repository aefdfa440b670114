"""One subject's spikes as electrophysiologists see them: rates, histograms and cell classes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fearsim.errors import InputError, unknown

if TYPE_CHECKING:
    from fearsim.results import Results

CLASSES = ("unresponsive", "fear", "extinction", "persistent")
_HAIR = 1e-9  # seconds; a spike on a bin's edge belongs to the later bin, however it was rounded
_MOST_BINS = 10**7


@dataclass(frozen=True, eq=False)
class Spikes:
    """One subject's spikes. Times are seconds on the circuit's own clock."""

    times: NDArray[np.float64]  # in order
    cells: NDArray[np.int32]
    populations: dict[str, range]  # the cells of each
    trials: pd.DataFrame  # the subject's rows of the trial table, with `cue_start` and `cue_stop`
    duration: float

    @classmethod
    def of(cls, results: "Results", model: str | None = None, **place: Any) -> Self:
        """The spikes at a `group`, `subject` or --by level. The first of each is the default."""
        spiking = [label for label, traces in results.traces.items() if "spike_time" in traces]
        if not spiking:
            raise InputError("These results have no spikes. Simulate a spiking circuit.")
        if (label := model or spiking[0]) not in spiking:
            raise unknown("spiking model", label, spiking)
        traces, keys = results.traces[label], ["group", "subject", *results.run["by"]]
        trials = results.trials[results.trials["model"] == label]
        for key, value in place.items():
            if key not in keys:
                raise unknown("way to pick a subject", key, keys)
            if not (chosen := trials[key].astype(str) == str(value)).any():
                raise unknown(key, str(value), trials[key].astype(str).unique())
            trials = trials[chosen]
        first = trials.iloc[0][keys]
        trials = trials[(trials[keys] == first).all(axis=1)]
        own = traces.sel(dict(zip(traces["circuit_time"].dims, first, strict=True)))
        spans = {
            name: own[name].to_numpy()[trials["trial"] - 1] for name in ("cue_start", "cue_stop")
        }
        cells, sizes = own["spike_cell"].to_numpy(), own["population_size"].to_numpy()
        populations = {
            str(name): range(stop - size, stop)
            for name, size, stop in zip(
                own["population"].values, sizes, sizes.cumsum(), strict=True
            )
        }
        return cls(
            own["spike_time"].to_numpy()[cells >= 0],
            cells[cells >= 0],
            populations,
            trials.assign(**spans).reset_index(drop=True),
            float(own["circuit_time"]),
        )

    def population_rates(self, width: float = 0.025) -> pd.DataFrame:
        """Each population's mean rate in Hz, in whole bins of `width` seconds, by their start."""
        return self.psth_around([0.0], 0.0, self.duration, width)

    def psth(
        self,
        phase: str | None = None,
        before: float = 0.05,
        after: float = 0.15,
        width: float = 0.01,
    ) -> pd.DataFrame:
        """Each population's mean rate in Hz around the cues of a phase, or around all cues."""
        trials = self.trials if phase is None else self._phase(phase)
        return self.psth_around(trials["cue_start"], before, after, width)

    def psth_around(self, onsets: Any, before: float, after: float, width: float) -> pd.DataFrame:
        """As `psth`, around any times. A bin counts only where it lies within the run."""
        if not (width > 0 and 1 <= (before + after) / width + _HAIR < _MOST_BINS):
            raise InputError(f"A width of {width} s must give from 1 to {_MOST_BINS:,} bins.")
        offsets = np.arange(int((before + after) / width + _HAIR) + 1) * width - before
        edges = np.asarray(onsets, float)[:, None] + offsets
        inside = (edges[:, :-1] > -_HAIR) & (edges[:, 1:] < self.duration + _HAIR)
        seconds = np.where(inside.any(axis=0), inside.sum(axis=0) * width, np.nan)
        rates = {}
        for name, cells in self.populations.items():
            times = self.times[(self.cells >= cells.start) & (self.cells < cells.stop)]
            counts = np.diff(np.searchsorted(times, edges - _HAIR)) * inside
            rates[name] = counts.sum(axis=0) / seconds / len(cells)
        return pd.DataFrame(rates, pd.Index(offsets[:-1], name="time"))

    def classes(
        self, fear: str | None = None, extinction: str | None = None, alpha: float = 0.05
    ) -> pd.DataFrame:
        """Class each cell by whether cues excite it after conditioning, after extinction, or both.

        Responses are read in the later half of the cues of the phases `fear` and `extinction`: by
        default, of the shocked cues, and of the same cues given unshocked after the last shock.
        A cell responds if its spikes there are too many, at level `alpha`, for a Poisson process at
        its rate between cues (or its population's, if higher), and its rate is over twice that just
        before those cues. A response under half the cell's other one does not count.
        """
        from scipy.special import gammainc

        taught = self.trials[~self.trials["probe"].astype(bool) & (self.trials["cue"] != "")]
        shocked = taught[taught["us"] > 0] if fear is None else self._phase(fear)
        later = taught[
            (taught["trial"] > shocked["trial"].max()) & taught["cue"].isin(shocked["cue"])
        ]
        unshocked = later[later["us"] == 0] if extinction is None else self._phase(extinction)
        if shocked.empty or unshocked.empty:
            raise InputError("Classing cells takes shocked cues, then the same cues unshocked.")

        names = [name for name, cells in self.populations.items() for _ in cells]
        table = pd.DataFrame({"population": names}).rename_axis("cell")
        starts, stops = self.trials["cue_start"], self.trials["cue_stop"]
        cued, seconds = self._counts(starts, stops)
        rest = (np.bincount(self.cells, minlength=len(names)) - cued) / (self.duration - seconds)
        table["between_cues"] = rest
        rest = np.maximum(rest, table.groupby("population")["between_cues"].transform("mean"))
        # The later half of each interval, since what follows a cue may still answer to it.
        before = (starts + stops.shift(fill_value=0)) / 2
        responses = []
        for column, trials in (("after_fear", shocked), ("after_extinction", unshocked)):
            late = trials.index[len(trials) // 2 :]
            counts, seconds = self._counts(starts[late], stops[late])
            table[column] = rate = counts / seconds
            baseline = np.divide(*self._counts(before[late], starts[late]))
            significant = gammainc(counts, np.asarray(rest) * seconds) < alpha
            responses.append(np.where(significant & (rate > 2 * baseline), rate - baseline, 0))
        kinds = np.dot([1, 2], np.array(responses) > np.max(responses, axis=0) / 2)
        table["class"] = pd.Categorical.from_codes(kinds, pd.Index(CLASSES))
        return table

    def to_neo(self) -> Any:
        """A `neo.Segment`, with a spike train for each cell and the cues as an epoch."""
        try:
            import neo
        except ImportError:
            raise InputError("Export to Neo needs `pip install fearsim[neo]`.") from None

        order = np.argsort(self.cells, kind="stable")
        size = sum(map(len, self.populations.values()))
        trains = np.split(self.times[order], np.searchsorted(self.cells[order], np.arange(1, size)))
        segment = neo.Segment(name=" ".join(map(str, self.trials.iloc[0][["group", "subject"]])))
        segment.spiketrains.extend(
            [
                neo.SpikeTrain(trains[cell], self.duration, "s", population=name, cell=cell)
                for name, cells in self.populations.items()
                for cell in cells
            ]
        )
        start, stop = (self.trials[name].to_numpy() for name in ("cue_start", "cue_stop"))
        labels = self.trials["cue"].to_numpy(str)
        notes = {name: self.trials[name].to_numpy(str) for name in ("phase", "context")}
        notes["us"] = self.trials["us"].to_numpy()
        segment.epochs.append(
            neo.Epoch(start, stop - start, labels, units="s", name="cues", array_annotations=notes)
        )
        return segment

    def _phase(self, name: str) -> pd.DataFrame:
        phases = self.trials["phase"].astype(str)
        if str(name) not in set(phases):
            raise unknown("phase", str(name), phases.unique())
        return self.trials[phases == str(name)]

    def _counts(self, starts: pd.Series, stops: pd.Series) -> tuple[NDArray[np.intp], float]:
        """Each cell's spikes during these spans, and the seconds that they take."""
        spans = np.column_stack([starts, stops])
        during = np.searchsorted(spans.ravel() - _HAIR, self.times) % 2 == 1
        size = sum(map(len, self.populations.values()))
        return np.bincount(self.cells[during], minlength=size), float(np.diff(spans).sum())
