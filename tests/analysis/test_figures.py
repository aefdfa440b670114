import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_rgb
from scipy import stats

import fearsim as fs
from fearsim.analysis.figures.style import model_colours
from fearsim.analysis.summaries import learning_curves
from fearsim.learning import AGENTS

RECORD = ["la", "pag:outcome", "mgm->la", "vta:step", "response:step", "receptive_fields"]


@pytest.fixture(autouse=True)
def _no_windows():
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def test_curves_line_subjects_up_by_presentation_with_students_interval():
    model = fs.model("rescorla-wagner", alpha="uniform(0.1, 0.4)")
    results = fs.simulate("4X+ / 4Y- | X?", model, subjects=9)
    curve = learning_curves(results.trials).query("cue == 'X'")
    alpha = results.traces["rescorla-wagner"]["alpha"].values.ravel()
    expected = 1 - (1 - alpha[:, None]) ** np.arange(5)
    assert curve["mean"].to_numpy() == pytest.approx(expected.mean(axis=0))
    interval = stats.ttest_1samp(expected[:, -1], 0).confidence_interval()
    assert tuple(curve[["low", "high"]].iloc[-1]) == pytest.approx(interval)


def test_every_recording_gets_its_figure_after_a_round_trip(toy, tmp_path):
    protocol = {"groups": {"short": "2X+ | X?", "long": "4X+ / 2Y- | 6X- | ?"}}
    fs.simulate(protocol, toy(), subjects=3, record=RECORD).save(tmp_path, figures=None)
    results = fs.load(tmp_path)
    kinds = ["receptive-fields", "activity", "weights", "around-cue", "dopamine", "wiring"]
    assert results.figures == ("curves", *(f"{kind}-toy" for kind in kinds))
    for name in results.figures:
        results.plot(name).canvas.draw()
    first_omission = results.plot("dopamine-toy").axes[3].lines[0]
    time, height = first_omission.get_data()
    assert height[(time > 15.1) & (time < 19.9)] == pytest.approx(1 - 0.5**4)
    assert height[time < 14.9] == pytest.approx(0)


@pytest.mark.parametrize(
    "design", ["X?", "+", "X?, Y?", "2X+ | X?, Y?, Z?, ?", "2A+,2B+,2C+,2D+,2E+,2F+,2G+"]
)
def test_odd_designs_can_be_drawn(design):
    figure = fs.simulate(design, "rescorla-wagner", subjects=1).plot()
    figure.canvas.draw()
    assert all(axes.lines for axes in figure.axes)


def test_a_replayed_table_gets_a_row_for_each_group_and_level():
    keys = pd.MultiIndex.from_product(
        [["a", "b"], [1, 2], range(5)], names=["subject", "visit", "trial"]
    )
    table = keys.to_frame(index=False).assign(cue="X", us=1)
    results = fs.simulate(table.assign(group=table["subject"]), "rescorla-wagner", by="visit")
    assert len(results.plot().axes) == 4


def test_users_text_is_not_mathematics(tmp_path):
    label = r"_$\nonsense{$"
    results = fs.simulate({"groups": {label: "2X+", "b": "2X-"}}, {label: "rescorla-wagner"})
    results.save(tmp_path, figures="svg")
    assert (tmp_path / "curves.svg").read_text().count(label) >= 2


def test_a_model_keeps_its_colour_and_shares_it_with_none():
    assert model_colours(["td-momentum"]).items() <= model_colours(["a", "td-momentum"]).items()
    assert len(set(model_colours("abcdefghij").values())) == 10


@pytest.mark.parametrize("named", ["td-momentum", "rescorla-wagner"])
def test_no_agent_looks_like_the_usual_ones(named):
    # Okabe and Ito's green, which `active-inference` has, is near their blue in RGB alone.
    for other in AGENTS.keys() - {named, "active-inference"}:
        first, second = map(to_rgb, model_colours([other, named]).values())
        assert np.linalg.norm(np.subtract(first, second)) > 0.45, other
