import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import fearsim as fs
from fearsim.contract import Output

RW = "rescorla-wagner"


class Flat(fs.Model):
    """A model with nothing but `run`."""

    level = fs.Parameter(0.5, 0, 1, "the response")
    calm = fs.Parameter(0.5, 0, 1, "the baseline")

    def check(self, schedule):
        pass

    def run(self, schedule, parameters, random, options):
        ones = np.ones(schedule.order.shape)
        return Output(ones * parameters["level"][:, :1], ones * parameters["calm"][:, :1])


def test_estimates_and_scores_are_those_of_a_plain_loop(ratings, rescorla_wagner):
    """With unequal series, and missing responses that still teach."""
    table = ratings[(ratings["subject"] != 2) | (ratings["trial"] < 40)].copy()
    table.loc[table["trial"] % 7 == 2, "response"] = np.nan
    fits = fs.fit(table, RW).table
    assert list(fits) == [*"model group subject n nll aic bic initial alpha noise".split()]  # noqa: SIM905
    for row in fits.itertuples():
        own = table[table["subject"] == row.subject]

        def errors(values, own=own):
            return (own["response"] - rescorla_wagner(own["us"], *values)).dropna()

        exact = optimize.least_squares(errors, [0.2, 0.5], bounds=(0, 1), xtol=1e-12)
        noise = np.sqrt(np.mean(exact.fun**2))
        np.testing.assert_allclose([row.alpha, row.initial, row.noise], [*exact.x, noise], 1e-4)
        assert row.nll == pytest.approx(-stats.norm(0, noise).logpdf(exact.fun).sum(), abs=1e-6)
        assert row.bic == pytest.approx(2 * row.nll + 3 * np.log(own["response"].count()))
        assert row.aic == pytest.approx(2 * row.nll + 6)


def test_a_result_depends_on_no_other_subject_model_or_thread(ratings):
    whole = fs.fit(ratings, ["rw-dual", RW], threads=3).table.query("model == @RW and subject == 4")
    alone = fs.fit(ratings[ratings["subject"] == 4], RW, threads=1).table
    np.testing.assert_allclose(whole[["nll", "alpha"]], alone[["nll", "alpha"]], 1e-9)


def test_the_noise_that_simulate_clips_is_fitted_without_bias():
    trials = fs.simulate("20X+ | 40X-", RW, subjects=100, noise=0.3).trials
    table = trials[["subject", "trial", "us", "response"]]
    found = fs.fit(table, fs.model(RW, initial=0), pool="all").table.iloc[0]
    assert (found["alpha"], found["noise"]) == pytest.approx((0.3, 0.3), abs=0.015)
    assert (found["subject"], found["n"]) == ("all", 6000)


def test_which_parameters_are_free(ratings):
    def free(model=RW, **options):
        return list(fs.fit(ratings, model, **options).table)[7:]

    assert free(fs.model(RW, initial=0)) == ["alpha", "noise"]  # set, though to its default
    assert free(settings={"alpha": 0.1, "noise": 0.1}) == ["initial"]
    assert free(free="context_salience,rescorla-wagner.alpha")[0] == "context_salience"
    assert free(settings={"alpha": 0.1, "initial": 0.5, "noise": 0.1}) == []


@pytest.mark.parametrize(
    ("options", "prior"),
    [
        ({"method": "map"}, stats.beta(2, 2)),
        ({"settings": {"alpha": "normal(0.5, 0.02)"}}, stats.norm(0.5, 0.02)),
        ({"settings": {"alpha": "lognormal(-1, 0.1)"}}, stats.lognorm(0.1, scale=np.exp(-1))),
        ({"settings": {"alpha": "uniform(0.6, 0.7)"}}, stats.uniform(0.6, 0.1)),
    ],
)
def test_map_is_the_posteriors_mode(ratings, rescorla_wagner, options, prior):
    own = ratings[ratings["subject"] == 1]
    options = options | {"settings": {"noise": 0.2, "initial": 0.5, **options.get("settings", {})}}
    alphas = np.linspace(0.001, 0.999, 2000)
    predicted = np.broadcast_arrays(*rescorla_wagner(own["us"], alphas, 0.5))
    fit = stats.norm(np.transpose(predicted), 0.2).logpdf(own["response"]).sum(axis=1)
    found = fs.fit(own, RW, **options).table["alpha"].item()
    assert found == pytest.approx(alphas[np.argmax(fit + prior.logpdf(alphas))], abs=1e-3)


def test_amplitudes_get_a_linear_link_in_any_units(ratings):
    small, large = (
        fs.fit(
            ratings.assign(response=3 * k + k * ratings["response"]), RW, scale="amplitude"
        ).table
        for k in (1e-3, 1e3)
    )
    np.testing.assert_allclose(small["alpha"], large["alpha"], atol=1e-3)
    assert large["slope"].median() == pytest.approx(1e3, rel=0.15)


def test_means_and_baselines_through_the_general_contract():
    rows = {"phase": ["a", "b"], "response": [0.2, 0.6], "baseline": [0.1, 0.2]}
    data = fs.read(pd.DataFrame(rows), protocol="a: 3X+ | b: 5X-", columns="baseline=baseline")
    found = fs.fit(data, Flat()).table.iloc[0]
    assert (found["level"], found["calm"]) == pytest.approx((0.4, 0.15), abs=1e-4)

    fits = fs.fit(data, fs.model(RW, context_salience=0.5))
    trials = fs.simulate("a: 3X+ | b: 5X-", fits.model(), subjects=1).trials
    means = trials.groupby("phase", observed=True)[["response", "baseline"]].mean()
    for row in fits.predict().itertuples():
        assert row.predicted == pytest.approx(means.loc[row.phase, row.period])


def test_a_circuit_gives_back_its_parameter():
    steady = fs.model("amygdala", individuality=0, restlessness=0)
    trials = fs.simulate("5X+ | 5X-", steady.replace(output_gain=0.7), subjects=1).trials
    fits = fs.fit(trials[["trial", "us", "response"]], "amygdala", free="output_gain", starts=2)
    assert fits.table["output_gain"].item() == pytest.approx(0.7, rel=0.03)


def test_a_phases_own_setting_is_not_fitted():
    design = {"groups": {"g": "a: 9X+ | drug: 9X-"}, "phases": {"drug": {"set": {"alpha": 0.05}}}}
    trials = fs.simulate(design, fs.model(RW, alpha=0.4, initial=0.1), subjects=1).trials
    fits = fs.fit(trials[["phase", "trial", "response"]], RW, protocol=design)
    assert fits.table["alpha"].item() == pytest.approx(0.4, abs=1e-4)


def test_held_out_responses_are_scored_and_not_learned_from(ratings):
    held = fs.fit(ratings, RW, holdout=0.25).tables()["holdout"]
    late = ratings["trial"] > 45
    early = fs.fit(ratings[~late], RW)
    scores = early.score(fs.read(ratings.assign(response=ratings["response"].where(late))))
    assert (held["n"] == 15).all()
    np.testing.assert_allclose(held["nll"], scores["nll"], atol=1e-3)
    strangers = fs.read(ratings.assign(subject=ratings["subject"] + 10))
    with pytest.raises(fs.InputError, match="No parameters were fitted for all, 11"):
        early.score(strangers)
    assert fs.fit(ratings, RW, pool="all").score(strangers)["n"].item() == 360


def test_doubts_and_empty_subjects_are_reported(ratings):
    table = ratings.assign(response=ratings["response"].where(ratings["subject"] != 6))
    fits = fs.fit(table, ["rw-bias", RW])
    assert fits.table.query("subject == 6")["nll"].isna().tolist() == [True, True]
    assert "1 of 6 fits have no responses" in fits.warnings[0]
    assert (
        fits.doubts.query("parameter == 'xi'")["problem"].tolist() == ["confounded with zeta"] * 5
    )
    assert fits.doubts.query("model == @RW").empty
    assert fits.comparison["model"].iloc[0] == RW

    doubts = fs.fit(ratings.assign(us=0, response=0.5), "rw-dual").doubts
    said = set(zip(doubts["parameter"], doubts["problem"], strict=True))
    assert {("alpha_shock", "no effect"), ("alpha_no_shock", "on its lower bound")} <= said


def test_nan_never_scores_well(ratings):
    class Fragile(fs.Agent):
        level = fs.Parameter(0.1, 0, 1, "the prediction, where there is one")

        def predict(self, trial):
            return self.level if self.level < 0.3 else np.nan

        def learn(self, trial, shock):
            pass

    np.testing.assert_allclose(fs.fit(ratings, Fragile()).table["level"], 0.3, atol=1e-3)
    with pytest.raises(fs.InputError, match="gives NaN"):
        fs.fit(ratings, Fragile(level=0.9))


def test_exported_events_keep_the_files_onsets(ratings, rescorla_wagner, tmp_path):
    table = ratings.assign(onset=7.5 * ratings["trial"] + ratings["subject"], duration=4)
    fits = fs.fit(table, RW)
    replace(fits, exported=True).save(tmp_path, figures=None)
    events = pd.read_csv(tmp_path / "sub-3_task-fear_desc-rescorlawagner_events.tsv", sep="\t")
    own, row = table[table["subject"] == 3], fits.table.iloc[2]
    assert list(events)[:3] == ["onset", "duration", "trial_type"]
    np.testing.assert_allclose(events["onset"], own["onset"])
    values = rescorla_wagner(own["us"], row["alpha"], row["initial"])
    np.testing.assert_allclose(events["value"], values)
    np.testing.assert_allclose(events["prediction_error"], own["us"] - values)

    previous = fs.fit(table, RW, previous=True)
    np.testing.assert_allclose(previous.events()["value"], previous.predict()["predicted"])


def test_events_have_only_the_times_that_the_data_gave(ratings, tmp_path):
    times = ["onset", "duration", "outcome_onset"]
    fits = replace(fs.fit(ratings, RW, starts=2), exported=True)
    fits.save(tmp_path, figures=None)
    text = (tmp_path / "sub-3_task-fear_desc-rescorlawagner_events.tsv").read_text()
    assert text.splitlines()[1].startswith("n/a\tn/a\tX\tn/a\t1\t")
    assert "Join them" in fits.warnings[0]

    # Each scan's clock starts again.
    scans = ratings.assign(session=ratings["phase"], onset=12.0 * ((ratings["trial"] - 1) % 30))
    events = fs.fit(scans, RW, starts=2).events()
    np.testing.assert_array_equal(events["onset"], scans["onset"])
    assert events[times[1:]].isna().all(axis=None)

    planned = fs.fit(ratings[["subject", "response"]], RW, protocol="60X+", starts=2)
    assert planned.events()[times].isna().all(axis=None)


def test_simulated_choices_fit_as_they_were_saved(tmp_path):
    fs.simulate("approach-avoidance", subjects=2).save(tmp_path, figures=None)
    plain, told = (fs.read(tmp_path / "trials.csv", scale=each) for each in (None, "choice"))
    assert plain.kind == "choice"
    pd.testing.assert_frame_equal(plain.table, told.table)
    assert fs.read(tmp_path / "trials.csv", scale="proportion").kind == "proportion"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"free": "alpah"}, "Did you mean 'alpha'"),
        ({"free": "alpha", "settings": {"alpha": 0.1}}, "both set and free"),
        ({"settings": {"noise": 0}}, "must be a number from 0.001"),
        ({"observation": "bernoulli"}, "other than 0 and 1"),
        ({"observation": "own"}, "no likelihood of its own"),
        ({"previous": True, "link": "linear"}, "--previous"),
        ({"pool": "subjects"}, "Did you mean 'subject'"),
        ({"starts": 0}, "starts must be"),
        ({"holdout": 0.001}, "leaves no observation out"),
        ({"hierarchical": True, "pool": "all"}, "Leave out --pool"),
    ],
)
def test_mistakes_are_named(ratings, options, message):
    with pytest.raises(fs.InputError, match=message):
        fs.fit(ratings, RW, **options)


INTERRUPTED_FIT = """
import os, signal, sys, time
import pandas as pd
import fearsim as fs
from fearsim.contract import Output

class Slow(fs.Model):
    level = fs.Parameter(0.5, 0, 1, "the response")
    runs = 0
    def check(self, schedule): pass
    def run(self, schedule, parameters, random, options):
        Slow.runs += 1
        if Slow.runs == 3:
            time.sleep(0.5)  # until the main thread is waiting
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(2)
        return Output(*[parameters["level"] * random.uniform(4)] * 2)

signal.signal(signal.SIGINT, signal.default_int_handler)
import polars  # its own handler makes waits resume after a signal
try:
    fs.fit(pd.DataFrame({"us": 1, "response": [0.1, 0.4, 0.2, 0.3]}), Slow())
except KeyboardInterrupt:
    print(Slow.runs)
"""


def test_ctrl_c_ends_a_search_with_the_models_current_run():
    assert int(subprocess.check_output([sys.executable, "-c", INTERRUPTED_FIT])) == 3


def test_a_slow_model_runs_once_for_a_set_of_its_own_parameters():
    class Decay(fs.Model):
        rate = fs.Parameter(0.5, 0, 1, "the share that is left after a trial")

        def check(self, schedule):
            pass

        def run(self, schedule, parameters, random, options):
            runs.append(parameters["rate"].ravel())
            return Output(*[parameters["rate"] ** np.arange(12)] * 2)

    runs, trials = [], np.arange(12)
    amplitudes = 2 + 5 * 0.7**trials + 0.05 * (-1) ** trials
    table = pd.DataFrame({"us": 0, "response": amplitudes})
    [found] = fs.fit(table, Decay(), scale="amplitude").table.to_dict("records")
    best, _ = optimize.curve_fit(lambda t, a, b, r: a + b * r**t, trials, amplitudes, (2, 5, 0.7))
    assert [found[k] for k in ("intercept", "slope", "rate")] == pytest.approx(best, rel=1e-4)
    assert all(len(set(rates)) == len(rates) for rates in runs)
