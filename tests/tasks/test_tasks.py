"""The tasks' sequences against the rules that their sources state."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import fearsim as fs
from fearsim.tasks.builtin import BUILTIN

TASKS = [name for name in BUILTIN if "task" in fs.protocol(name).describe()]


def shocks(name, subjects, **options):
    schedule = fs.protocol(name, **options).cohort(subjects, 1).schedule
    return schedule.column("us"), schedule.valid


def reversal_subjects(subjects=8, **options):
    cohort = fs.protocol("reversal", **options).cohort(subjects, 1)
    for row, valid in enumerate(cohort.schedule.valid):
        phase = np.take(cohort.phase.names, cohort.phase.codes[row])
        cue = np.take(cohort.cue.names, cohort.cue.codes[row])
        us = cohort.schedule.column("us")[row]
        trials = pd.DataFrame({"high": phase == "acquisition", "cue": cue, "us": us})[valid]
        yield trials.assign(run=(trials["high"] != trials["high"].shift()).cumsum())


@pytest.mark.parametrize("name", TASKS)
def test_a_subject_depends_on_the_seed_and_not_on_the_cohort(name):
    def drawn(subjects, seed):
        schedule = fs.protocol(name).cohort(subjects, seed).schedule[-subjects:][:3]
        return getattr(schedule, "offered", schedule.order)

    np.testing.assert_array_equal(drawn(3, 1), drawn(11, 1))
    assert (drawn(3, 1) != drawn(3, 2)).any()


@pytest.mark.parametrize("rate", [0.6, 0.75, 0.9])
@pytest.mark.parametrize(
    ("study", "phases", "lengths", "share"),
    [(1, 8, (28, 32), 0.4), (2, 6, (25, 45), 0.6), (3, 10, (25, 35), 0.5)],
)
def test_reversal_meets_its_constraints(rate, study, phases, lengths, share):
    subjects = list(reversal_subjects(contingency=rate, study=study, no_switch=0))
    assert [trials["high"].iloc[0] for trials in subjects] == [True, False] * 4
    for trials in subjects:
        assert trials["run"].max() == phases
        assert trials.groupby("run").size().between(*lengths).all()
        assert (trials["cue"] == "reversing").mean() == approx(share, abs=0.03)
        overall = trials.groupby("cue")["us"].mean()[["harmful", "safe", "reversing"]]
        assert overall.tolist() == approx([rate, 1 - rate, 0.5], abs=0.0501)
        for (_, cue), own in trials.groupby(["run", "cue"]):
            high = own["high"].iloc[0] if cue == "reversing" else cue == "harmful"
            assert own["us"].sum() == approx(len(own) * (rate if high else 1 - rate), abs=0.5001)
            assert cue != "reversing" or (own["us"][:5] == high).sum() >= 3


def test_reversal_screens_the_stable_cues_with_a_learner():
    misses = []
    for trials in reversal_subjects(contingency=0.75, no_switch=0):
        own = trials[trials["cue"] == "harmful"]
        after = pd.Series([0.75, *own["us"]]).ewm(alpha=0.15, adjust=False).mean()
        misses += [*(after[:-1].groupby(own["run"].to_numpy()).mean() - 0.75).abs()]
    assert np.mean(np.less(misses, 0.0501)) > 0.95


def test_reversal_sometimes_does_not_switch_and_shares_its_schedules():
    subjects = list(reversal_subjects(61, contingency=0.75, study=3, schedules=60))
    assert 0.08 < 1 - np.mean([trials["run"].max() - 1 for trials in subjects]) / 9 < 0.16
    assert subjects[60].equals(subjects[0])


def test_a_lifetime_ends_at_the_first_fatal_attack():
    us, valid = shocks("lifetime", 4000)
    lengths = valid.sum(axis=1)
    assert us[valid].mean() == approx(0.2, abs=0.002)
    assert (lengths == 700).mean() == approx((1 - 0.002) ** 699, abs=0.02)
    assert us[np.arange(4000), lengths - 1][lengths < 700].all()
    assert valid[np.arange(700) < lengths[:, None]].all()


@pytest.mark.parametrize("correlation", [0.7, 0.999])
def test_an_autoregressive_rate_has_the_mean_of_its_clipped_gaussian(correlation):
    us, _ = shocks("autoregressive", 3000, correlation=correlation, lethality=0)
    variance = 0.01**2 * (1 - correlation ** (2 * np.arange(700))) / (1 - correlation**2)
    assert us.mean() == approx(np.sqrt(variance / (2 * np.pi)).mean(), rel=0.06)


def test_early_clustered_and_lifelong_stress():
    early, clustered, lifelong = shocks("early-stress", 200)[0].reshape(3, 200, 700)
    assert {*np.concatenate([early, clustered, lifelong]).sum(axis=1)} == {15}
    assert not early[:, 350:].any()
    assert lifelong[:, 350:].sum(axis=1).mean() == approx(7.5, abs=0.4)
    assert np.diff(np.flatnonzero(clustered[0])).tolist() == [1, 1, 68] * 4 + [1, 1]
    full, _ = shocks({"task": "stress", "steps": 12, "attacks": 12, "cluster": 3, "share": 1}, 5)
    assert full.all()


def test_what_the_choice_tasks_offer():
    conflict = fs.protocol("approach-avoidance").cohort(500, 1).schedule
    offers = conflict.outcomes[conflict.offered]
    assert offers.mean(axis=(0, 1)).ravel() == approx([0.45, 0.4, 0.3, 0], abs=0.015)
    houses = fs.protocol("two-houses").cohort(500, 1).schedule
    rewards = houses.outcomes[houses.offered][..., 0]
    assert (rewards.sum(axis=2) == 1).all()
    assert rewards[..., 0].reshape(500, 4, 30).mean(axis=(0, 2)) == approx([0.8, 0.2] * 2, abs=0.02)


def test_a_file_sets_options_timing_and_parameters_by_group(tmp_path):
    (path := tmp_path / "lives.toml").write_text(
        'task = "lifetime"\nsteps = 30\nlethality = 0\ntiming.interval = ["1s", "9s"]\n'
        "[groups]\nshort = { steps = 10, set = { initial = 0.5 } }\nlong = { attack_rate = 1 }\n"
    )
    short, long = (own for _, own in fs.simulate(path, "td", subjects=1).trials.groupby("group"))
    assert (len(short), short["response"].iloc[0], long["us"].sum()) == (10, 0.5, 30)
    assert long["onset"].diff().round(6).nunique() > 20


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"task": "reversl"}, {}, "Did you mean 'reversal'"),
        ("reversal", {"studdy": 1}, "Did you mean 'study'"),
        ("reversal", {"contingency": 75}, "from 0.5 to 1"),
        ("reversal", {"phases": 2.5}, "whole number"),
        ("reversal", {"phase_trials": 12}, "at least 5 trials"),
        ("early-stress", {"attacks": 600}, "do not fit"),
        ("early-stress", {"attacks": 14}, "multiple of cluster = "),
        ("early-stress", {"share": 0.2}, "for themselves"),
        ("renewal", {"steps": 3}, "Only a task"),
        ({"task": "lifetime", "groups": {"a": "8X+"}}, {}, "a table of keys"),
        ({"task": "lifetime", "groups": {}}, {}, "no groups"),
    ],
)
def test_mistakes(source, options, message):
    with pytest.raises(fs.InputError, match=message):
        fs.protocol(source, **options)
