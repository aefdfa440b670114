import numpy as np
import pandas as pd
import pytest

import fearsim as fs
from fearsim.analysis.figures import spikes as figures
from fearsim.analysis.figures import style
from fearsim.analysis.spikes import Spikes


@pytest.fixture(scope="module")
def results():
    return fs.simulate("[A] 5X+ | [B] 6X- | [A] X?", "vlachos2011", subjects=2, seed=1)


@pytest.fixture
def made_up():
    """Cues at 1, 3, 5 and 7 s. Cells 0 to 2 fire in the second, in the fourth, and in both."""
    start = np.array([1.0, 3, 5, 7])
    columns = {"trial": [1, 2, 3, 4], "phase": list("aabb"), "us": [1, 1, 0, 0], "probe": False}
    trials = pd.DataFrame({**columns, "cue": "X", "cue_start": start, "cue_stop": start + 0.5})
    burst, steady = np.arange(5) / 10, np.arange(80) / 10
    trains = [3 + burst, 7 + burst, np.append(3 + burst, 7 + burst), steady]
    times, cells = np.concatenate(trains), np.repeat(range(4), list(map(len, trains)))
    order = np.argsort(times)
    return Spikes(times[order], cells[order], {"e": range(3), "i": range(3, 4)}, trials, 8.0)


def test_classes_rates_and_histograms_of_known_trains(made_up):
    assert list(made_up.classes()["class"]) == ["fear", "extinction", "persistent", "unresponsive"]
    assert list(made_up.classes("b", "a")["class"][:2]) == ["extinction", "fear"]
    np.testing.assert_allclose(made_up.population_rates(0.3)["i"], 10)
    np.testing.assert_allclose(made_up.psth("a", 0.5, 1, 0.5)["e"], [0, 10 / 3, 0])
    np.testing.assert_allclose(made_up.psth(before=2, after=2, width=1)["i"], 10)
    with pytest.raises(fs.InputError, match="phase 'c'"):
        made_up.psth("c")
    with pytest.raises(fs.InputError, match="width"):
        made_up.population_rates(0)


def test_saved_spikes_give_back_the_rates(results, tmp_path):
    results.save(tmp_path / "out")
    spikes = Spikes.of(fs.load(tmp_path / "out"), subject=2)
    rate = results.traces["vlachos2011"]["rate"].sel(subject=2).squeeze()
    np.testing.assert_allclose(spikes.psth("2", 0, 0.05, 0.05).iloc[0], rate[5:11].mean("trial"))
    with pytest.raises(fs.InputError, match="subject '3'"):
        Spikes.of(results, subject=3)


def test_the_classes_find_the_circuits_own_cells(results):
    classes = Spikes.of(results).classes()
    shares = pd.crosstab(classes["population"], classes["class"], normalize="index")
    assert min(shares.loc["fear", "fear"], shares.loc["extinction", "extinction"]) > 0.2
    assert shares.loc["excitatory", "unresponsive"] > 0.95


def test_neo_gets_every_spike_and_cue(results):
    spikes = Spikes.of(results)
    segment = spikes.to_neo()
    assert len(segment.spiketrains) == 4000
    train = segment.spiketrains[3999]
    np.testing.assert_array_equal(train.magnitude, spikes.times[spikes.cells == 3999])
    assert train.annotations["population"] == "inhibitory"
    np.testing.assert_allclose(segment.epochs[0].times.magnitude[[0, 5, 11]], [0.1, 1.2, 2.5])


def test_figures(results):
    drawings = figures.drawings(results)
    assert len(drawings) == 4
    for drawing in drawings.values():
        assert style.render(drawing, ["png"])[0]["png"].startswith(b"\x89PNG")
