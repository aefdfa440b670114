import json
import subprocess
import sys
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fearsim import InputError, protocol
from fearsim.tasks.builtin import BUILTIN

FIELDS = ["before", "us", "stimulus", "context"]


def jittered(design, subjects=20, **keys):
    contents = {"groups": {"a": design}, "timing": {"interval": ["1m", "2m"]}, **keys}
    return protocol(contents).cohort(subjects, 3)


def real_trials(cohort):
    schedule = cohort.schedule
    real = ~schedule.column("probe")
    columns = [*map(schedule.column, FIELDS), cohort.onset]
    return np.stack([column[real].reshape(len(schedule), -1) for column in columns])


@pytest.mark.parametrize("keys", [{}, {"max_run": 2}])
def test_draws_ignore_probes_later_phases_and_cohort_size(keys):
    plain = real_trials(jittered("5X+50% / 4Y- | 3X- / 3Y+", **keys))
    probed = jittered("5X+50% / 2X? / 4Y- | Y? | X?, 3X- / 3Y+ | 9X+, X?", 50, **keys)
    np.testing.assert_array_equal(real_trials(probed)[:, :20, :15], plain)
    assert (np.diff(probed.onset) > 0).all()
    assert len(np.unique(plain[0, :, 0])) > 10


def test_a_share_is_exact_and_its_fraction_rounds_at_random():
    us = protocol("8X+50% | 5X+25%").cohort(4000, 0).schedule.column("us")
    assert set(us[:, :8].sum(axis=1)) == {4}
    assert set(us[:, 8:].sum(axis=1)) == {1, 2}
    np.testing.assert_allclose(us.mean(axis=0), [0.5] * 8 + [0.25] * 5, atol=0.03)


@given(st.lists(st.integers(1, 9), min_size=2, max_size=3), st.integers(1, 3))
def test_runs_are_capped_whenever_they_can_be(counts, cap):
    design = " / ".join(f"{count}{cue}-" for count, cue in zip(counts, "XYZ", strict=False))
    if max(counts) > cap * (sum(counts) - max(counts) + 1):
        with pytest.raises(InputError, match="max_run"):
            jittered(design, max_run=cap)
        return
    for codes in jittered(design, max_run=cap).cue.codes:
        assert np.bincount(codes).tolist() == counts
        assert max(len(list(run)) for _, run in groupby(codes)) <= cap


def test_lesions_last_and_equal_conditions_share_an_index():
    schedule = protocol("X+ | silence(il) X- | X- | lesion(la) X- | X?").cohort(1, 0).schedule
    assert schedule.column("condition").tolist() == [[0, 1, 0, 2, 2]]


def test_a_groups_phase_gets_its_settings_and_manipulations():
    drug = {"set": {"td": {"alpha": 0.1}}, "manipulations": [{"silence": "il", "period": "cue"}]}
    groups = {"a": "X+ | e: X-", "b": {"design": "X+ | e: X-", "phases": {"e": drug}}}
    schedule = protocol({"groups": groups}).cohort(1, 0).schedule
    assert schedule.column("condition").tolist() == [[0, 0], [0, 1]]
    assert schedule.conditions[1].settings == {"td.alpha": 0.1}
    assert schedule.manipulations[0].period == "cue"


def test_counterbalancing_swaps_the_tones_and_keeps_the_names():
    cohort = jittered("X+, Y-", 2, counterbalance=["X", "Y"])
    assert cohort.schedule.column("stimulus").tolist() == [[0, 1], [1, 0]]
    assert cohort.cue.codes.tolist() == cohort.cue_positions[[0, 0]].tolist()


def test_default_tones_keep_clear_of_declared_ones():
    cues = jittered("Y+, Z-, X-", cues={"X": {"frequency": 5000}}).schedule.cues
    assert [cue.frequency for cue in cues] == [1500, 3000, 5000]


def test_sefl_keeps_its_shock_times_and_durations():
    cohort = protocol("sefl").cohort(1, 0)
    assert (cohort.onset[:, [0, 14]] + 19).tolist() == [[300, 86 * 60]] * 2
    spent = sum(map(cohort.schedule.column, ("before", "duration", "after")))
    assert spent.sum(axis=1).tolist() == [110 * 60] * 2
    assert cohort.session[0, [14, 15, 16]].tolist() == [1, 2, 3]


@pytest.mark.parametrize("name", BUILTIN)
def test_a_description_repeats_the_run(name):
    first = protocol(name)
    again = protocol(json.loads(json.dumps(first.describe())))
    assert again.name == name
    np.testing.assert_array_equal(again.cohort(3, 1).cue.codes, first.cohort(3, 1).cue.codes)
    np.testing.assert_array_equal(again.cohort(3, 1).onset, first.cohort(3, 1).onset)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("renwal", "Did you mean 'renewal'"),
        ("absent.toml", "Unknown file"),
        ("9" * 5000 + "X+", "at most 100,000 trials"),
        ("100000X+", "over the limit"),
        ({"groups": {"a": "X+"}, "timing": {"intervl": 3}}, "Did you mean 'interval'"),
        ({"groups": {"a": "X+"}, "timing": {"cue": "soon"}}, "timing.cue"),
        ({"groups": {"a": "X+"}, "cues": {"x": {"frequency": 900}}}, "Did you mean 'X'"),
        ({"groups": {"a": "2+"}, "phases": {"1": {"shocks": [60]}}}, "1 shock times for 2"),
    ],
)
def test_mistakes_are_named(source, message):
    with pytest.raises(InputError, match=message):
        protocol(source).cohort(1000, 0)


def test_built_ins_do_not_import_pandas():
    code = "import sys, fearsim; fearsim.protocol('sefl').cohort(1, 0); print(*sys.modules)"
    assert "pandas" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    ("line", "named"),
    [('a =\u00a0"X+"', "no-break space"), ("a = \u201cX+\u201d", "left double quotation mark")],
)
def test_a_word_processors_character_in_toml_is_named(tmp_path, line, named):
    (path := tmp_path / "pasted.toml").write_text(f"[groups]\r\n{line}\r\n", "utf-8")
    with pytest.raises(InputError, match=f"(?s)line 2.*\\^.*{named}"):
        protocol(path)
