"""The spiking circuit against the rate circuit, closed forms and stock Brian2."""

import brian2
import numpy as np
import pytest

import fearsim as fs
from fearsim.analysis.spikes import Spikes
from fearsim.circuits.amygdala_spiking import cells
from fearsim.engine import stock
from fearsim.engine.reader import numpy_target

SPIKING, RATE = fs.model("amygdala-spiking"), fs.model("amygdala")
RENEWAL = "[A] 8X+ | wait 1d | [B] 24X- | [A] X?"


def curve(design, model=SPIKING, subjects=4):
    trials = fs.simulate(design, model, subjects=subjects).trials
    return trials.groupby("trial")["response"].mean().to_numpy()


def spikes_in(design, **options):
    return Spikes.of(fs.simulate(design, SPIKING, subjects=1, record=["spikes"], **options))


def mean_rates(spikes):
    return spikes.population_rates(spikes.duration).iloc[0]


@pytest.fixture(scope="module")
def recorded():
    return fs.simulate(RENEWAL, SPIKING, subjects=1, record=["spikes"])


def test_it_has_the_rate_circuits_wiring_and_interneurons():
    ours, theirs = SPIKING.wiring(), RATE.wiring()
    added = set(ours) - set(theirs)
    assert added == {"mgv_interneurons", "mgm_interneurons", "cortex_interneurons"}
    assert set(ours.subgraph(theirs).edges) == set(theirs.edges)


def test_it_acquires_discriminates_extinguishes_and_renews():
    assert fs.phenomena([SPIKING], findings=[1, 2, 3, 4], subjects=8).held.to_numpy().all()


def test_cues_compete():
    assert fs.phenomena([SPIKING], findings=[13, 15], subjects=8).held.to_numpy().all()


def test_its_renewal_curve_follows_the_rate_circuits():
    spiking = curve(RENEWAL, subjects=8)
    assert np.corrcoef(spiking, curve(RENEWAL, RATE, 8))[0, 1] > 0.9
    assert np.corrcoef(spiking, curve(RENEWAL.replace("X-", "X+"), RATE, 8))[0, 1] < 0.5


def test_no_population_is_silent_or_runs_away(recorded):
    spikes = Spikes.of(recorded)
    assert sum(map(len, spikes.populations.values())) >= 4000
    assert mean_rates(spikes).between(0.1, 50).all()
    assert spikes.population_rates(SPIKING.step).to_numpy().max() < 100


def test_a_recorded_rate_is_a_count_of_spikes(recorded):
    spikes, traces = Spikes.of(recorded), recorded.traces[SPIKING.name]
    members, trial = spikes.populations["cem"], spikes.trials.iloc[7]
    ticks = np.rint(spikes.times[np.isin(spikes.cells, members)] / cells.TICK).astype(int)
    start, stop = np.rint(trial[["cue_start", "cue_stop"]].to_numpy(float) / cells.TICK)
    counted = (ticks >= start) & (ticks < stop) & (ticks % cells.WINDOW >= cells.SETTLING)
    hertz = counted.sum() / len(members) / (cells.COUNTED * (stop - start) / cells.WINDOW)
    assert hertz > 20
    assert traces["cem"].to_numpy().ravel()[7] == pytest.approx(hertz / 50)


def test_recording_spikes_changes_no_response(recorded):
    np.testing.assert_array_equal(recorded.trials["response"], curve(RENEWAL, subjects=1))


def test_the_basal_amygdala_has_fear_cells_and_extinction_cells(recorded):
    table = Spikes.of(recorded).classes().groupby("population")
    before, after = table["after_fear"].mean(), table["after_extinction"].mean()
    assert before["ba_fear"] > 2 * after["ba_fear"]
    assert after["ba_extinction"] > 2 * before["ba_extinction"]


def test_cells_of_a_context_are_not_taken_for_cells_that_answer_the_cue(recorded):
    table = Spikes.of(recorded).classes().query("population == 'hippocampus'")
    in_one_context = table[(table["after_fear"] == 0) != (table["after_extinction"] == 0)]
    assert len(in_one_context) >= 2 * 56
    assert (in_one_context["class"] == "unresponsive").all()


def test_vta_fires_tonically_pauses_at_a_shock_and_bursts_at_its_omission():
    spikes = spikes_in("X-, 6X+, X-")
    by_step = spikes.population_rates(SPIKING.step)["vta"].to_numpy()
    outcome = np.rint(spikes.trials["cue_stop"] / SPIKING.step).astype(int)
    tone = by_step[outcome[0]]
    assert 3 < tone < 10
    assert by_step[outcome[1]] < 0.4 * tone
    assert by_step[outcome[7] + 1] > 1.3 * tone


def test_the_tone_of_vta_teaches_nothing():
    exact = SPIKING.replace(vta_dead_zone=0)
    results = fs.simulate("20-", exact, subjects=2, record=["vta"])
    assert abs(results.traces[SPIKING.name]["vta"].mean()) < 0.01


def test_interneurons_sharpen_the_sensory_layers():
    intact, cut = (mean_rates(spikes_in(f"{x} 2X-")) for x in ("", "lesion(mgm_interneurons)"))
    assert cut["mgm_interneurons"] == 0 < intact["mgm_interneurons"]
    assert cut["mgm"] > 1.3 * intact["mgm"]


def test_learning_needs_the_spikes_of_pag_and_vta():
    assert curve("lesion(pag) 8X+ | X?", subjects=2)[-1] < 0.1
    intact, cut = (curve(f"8X+ | {x} [B] 16X-", subjects=2) for x in ("", "silence(vta)"))
    assert intact[-1] < intact[8] - 0.25
    assert cut[-1] == pytest.approx(cut[8], abs=0.1)


def test_a_projection_can_be_silenced_or_stimulated():
    assert curve("8X+ | silence(la->ba_fear) X?", subjects=1)[-1] == 0
    assert curve("silence(la) stimulate(la->ba_fear) X?", subjects=1)[-1] > 0.5


@pytest.mark.parametrize("size", [2000, "10000", 3e4])
def test_size_is_a_parameter(size):
    nodes = SPIKING.replace(size=size).wiring().nodes.values()
    assert 1 <= sum(x["size"] * x["pool"].cells for x in nodes) / float(size) < 1.2


@pytest.mark.parametrize("size", [10, 2000.5, "many", "normal(4000, 10)", 1e9, "9" * 5000])
def test_a_bad_size_is_refused(size):
    with pytest.raises(fs.InputError, match="number of cells"):
        SPIKING.replace(size=size)


def test_spikes_that_cannot_fit_in_memory_are_refused_at_once():
    with pytest.raises(fs.InputError, match="GiB"):
        fs.simulate("500X+", SPIKING.replace(size=200_000), subjects=500, record=["spikes"])


def test_stock_brian2_fires_the_same_spikes(monkeypatch):
    monkeypatch.setattr(stock, "has_compiler", lambda: False)  # the C++ build takes minutes
    fast, reference = (
        fs.simulate("X+, X?", SPIKING, subjects=2, record=["spikes"], engine=engine)
        for engine in ("fast", "brian2")
    )
    assert fast.trials["response"].max() > 0.1
    np.testing.assert_allclose(fast.trials["response"], reference.trials["response"], atol=0.02)
    ours, theirs = (mean_rates(Spikes.of(each, subject=2)) for each in (fast, reference))
    np.testing.assert_allclose(ours, theirs, rtol=0.03, atol=0.1)


def test_the_network_is_plain_brian2():
    network = SPIKING.network("X+")
    assert len(network["cells"]) >= 4000
    assert network["mgm_to_la"].pre.code.startswith("from_mgm_input_post +=")
    assert float(network.duration) == pytest.approx(9 * SPIKING.step)
    with numpy_target():
        network.run(3 * SPIKING.step * brian2.second)
    assert network["spikes"].num_spikes > 1000
