import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fearsim import InputError, read

PROTOCOLS = Path(__file__).parents[2] / "examples" / "protocols"
LONG = pd.DataFrame(
    {
        "subject": list("aaabbb"),
        "trial": [1, 2, 3] * 2,
        "us": [1, 1, 0] * 2,
        "response": [10, None, 80, 0, 55.5, 100],
    }
)
VALUES = [0.1, 0.8, 0, 0.555, 1]


def written(tmp_path, text, name="data.csv"):
    (tmp_path / name).write_text(text, "utf-8")
    return tmp_path / name


def one(values, **columns):
    return pd.DataFrame({"response": values, **columns})


def test_a_missing_response_is_a_trial_and_not_an_observation():
    data = read(LONG)
    assert data.cohort.schedule.column("us").tolist() == [[1, 1, 0]] * 2
    assert data.observations.values.tolist() == VALUES
    assert data.observations.predict(np.arange(6).reshape(2, 3)).tolist() == [0, 2, 3, 4, 5]
    assert data.missing["row"].tolist() == [2]
    assert "not scored: 1 " in data.notes[0]
    json.dumps(data.source)


def test_excel_and_spss(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        LONG.to_excel(book, sheet_name="Day 1", index=False, startrow=2)
        LONG.head(1).to_excel(book, sheet_name="Notes")
        pd.DataFrame({"Read me": ["Run in May"]}).to_excel(book, sheet_name="About", index=False)
    data = read(f"{tmp_path}/a.xlsx#day 1")
    assert data.observations.values.tolist() == VALUES
    assert data.places["row"].tolist() == [4, 6, 7, 8, 9]
    with pytest.raises(InputError, match=r"several sheets: Day 1, Notes\."):
        read(tmp_path / "a.xlsx")
    labels = {"group": {1: "drug"}, "us": {0: "safe", 1: "shock"}}
    pyreadstat.write_sav(LONG.assign(group=1), tmp_path / "a.sav", variable_value_labels=labels)
    data = read(tmp_path / "a.sav")
    assert data.observations.values.tolist() == VALUES
    assert data.cohort.group.names == ("drug",)
    for name in ("b.xlsx", "b.sav"):
        with pytest.raises(InputError, match="Cannot read"):
            read(written(tmp_path, "damaged", name))


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("id,1,2,3\na,10,,80\nb,0,55.5,100", {}),
        ("Study\nrat;T1;T2;T3\na;10%;;80%\nb;0%;55,5%;100%", {}),
        (
            "id,CS1,ITI1,CS2,ITI2,CS3,ITI3\na,10,1,,1,80,1\nb,0,1,55.5,1,100,1",
            {"columns": "response=CS"},
        ),
        (
            ",ITI,,,CS,,\nid,1,2,3,1,2,3\na,1,1,1,10,,80\nb,1,1,1,0,55.5,100",
            {"columns": "response=CS"},
        ),
        (
            ",Day,,,\n,CS,,,note\nid,1,2,3,\na,10,,80,ok\nb,0,55.5,\uff1100,",
            {"columns": "response=CS"},
        ),
        ("id,train1,train2,test1\na,10,,80\nb,0,55.5,100", {}),
        ("trial,a,b\n1,10,0\n2,,55.5\n3,80,100", {"wide": "subject"}),
    ],
)
def test_wide_tables(tmp_path, text, options):
    data = read(written(tmp_path, text), protocol="train: 2X+ | test: X-", **options)
    assert data.observations.values.tolist() == VALUES
    assert data.observations.trial.tolist() == [0, 2, 0, 1, 2]
    assert list(data.cohort.subject) == ["a", "b"]


@pytest.mark.parametrize(
    ("values", "scale", "expected"),
    [([1, 5, 9], "1..9", [0, 0.5, 1]), ([1, 9], (9, 1), [1, 0]), ([-2, 3], "amplitude", [-2, 3])],
)
def test_scales(values, scale, expected):
    assert read(one(values, us=1), scale=scale).observations.values.tolist() == expected
    with pytest.raises(InputError, match=r"row \d, column 'response'.*--scale"):
        read(one(values, us=1))


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("us,respons\n1,0.5", {}, "Did you mean 'respons'"),
        ("us,response\n1,0.5\n1,oops", {}, "row 3, column 'response': 'oops'"),
        ("us,response\n1,0.5\n1,0.2\n1,75", {}, "row 4.*--scale"),
        ("us,response\n1,5\n1,99", {"scale": "1..9"}, "row 3.*outside the scale"),
        ("id,T1,T2\na,60,x", {"protocol": "2X+"}, "row 2, column 'T2'"),
        ("id,T1,T2\na,60,1\nMean,60,1", {"protocol": "2X+"}, "row 3, column 'id'"),
        ("trial,response\n1,0\n1,1", {"protocol": "2X+"}, "row 3, column 'trial'.*repeats"),
        (",CS,CS,CS\nid,one,2,3\na,1,0,1", {"protocol": "3X+"}, "row 2, column 2"),
        (",CS,,\nid,ca 1,2,3\na,1,0,1", {"protocol": "3X+"}, "row 2, column 2"),
        ("response\n0\n1", {"protocol": "3X+"}, "2 rows.*3 trials"),
        ("response\n0\n1", {"protocol": "X+ / Y-"}, "shuffled"),
        ("us,response\n1,0\n0,1", {"protocol": "2X+"}, "row 3.*contradicts"),
        ("group,response\nx,0", {"protocol": "renewal"}, "--groups"),
        (
            "subject,phase,response\na,p,0\na,p,1\nb,p,1",
            {"protocol": "p: 2X+ | X-"},
            "1 rows.*2 tri",
        ),
    ],
)
def test_bad_input(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        read(written(tmp_path, text), **options)


def test_a_slip_in_a_group_splits_no_subject_silently():
    assert len(read(LONG.assign(group=["drug", "Drug.", "drug"] * 2))) == 2
    assert "several groups" in read(LONG.assign(group=["drgu", *["drug"] * 5])).notes[0]


def test_files_are_phases_and_groups_map():
    design = {"groups": {"paired": "2X+ | X-", "unpaired": "2X- | X-"}}
    first = one([0.1, 0.2, 0.3, 0.4], subject=list("aabb"), group=list("uupp"))
    second = one([0.5], subject="b", group="p")
    data = read([first, second], protocol=design, groups="u=unpaired,p=paired")
    assert data.cohort.schedule.column("us").tolist() == [[0, 0, 0], [1, 1, 0]]
    assert data.table[["subject", "trial", "file"]].iloc[-1].tolist() == ["b", 3, "table 2"]
    assert any("phase '2', which is still run: 1" in note for note in data.notes)


def test_means_over_time_and_over_trials():
    design = {"groups": {"g": "day: 2-"}, "timing": {"cue": 10, "interval": 30}}
    response, baseline = np.array([[1.0, 2]]), np.array([[10.0, 20]])

    def predicted(frame, protocol=design, **options):
        seen = read(frame, protocol=protocol, **options).observations
        return pytest.approx(seen.predict(response, baseline).tolist())

    assert predicted(one([0.5], phase="day")) == [(300 + 10 + 600 + 20) / 80]
    assert predicted(one([0.5] * 4, bin=[1, 2, 3, 4])) == [10, 5.5, 20, 11]
    assert predicted(one([0.5], onset=35, duration=10)) == [10.5]
    assert predicted(one([0.5], phase="day"), "day: 2X-") == [1.5]
    assert predicted(one([0.5], b=1), "2X-", columns="block=b") == [1.5]
    assert predicted(one([0.5] * 2, i=0.1), "2X-", columns="after=i") == [1, 20, 2]


@settings(max_examples=15)
@given(st.permutations([("X", 1), ("X", 0), ("X", 1), ("X", 0), ("Y", 0), ("Y", 0)]))
def test_the_recorded_sequence_replaces_the_protocols_draw(trials):
    cues, us = map(list, zip(*trials, strict=True))
    data = read(one(np.arange(6) / 10, cue=cues, us=us), protocol="4X+50% / 2Y-")
    assert data.table[["cue", "us"]].to_dict("list") == {"cue": cues, "us": us}
    assert data.table["row"].tolist() == [1, 2, 3, 4, 5, 6]
    stimuli = data.cohort.schedule.column("stimulus")[0]
    assert [data.cohort.cue_names[data.cohort.schedule.stimuli[s][0][0]] for s in stimuli] == cues


def test_bids_files_are_told_apart_by_name(tmp_path):
    text = "onset\tduration\ttrial_type\tscr\n5\t6\t1\t2.5\n25\t6\t2\tn/a\n"
    names = [f"sub-{s}_task-fear_run-{r}_events.tsv" for s in ("01", "02") for r in (1, 2)]
    paths = [written(tmp_path, text, name) for name in names]
    data = read(paths, columns="response=scr", codes="1=X+,2=Y-")
    assert (data.kind, list(data.cohort.subject)) == ("amplitude", ["01", "02"])
    assert data.observations.trial.tolist() == [0, 2, 0, 2]


def test_real_ratings_and_choices(shared_data):
    path = shared_data / "losartan" / "trials.csv"
    table = read(
        path, columns="subject=id,us=shock,trial=cue_trial,response=rating", by="visit"
    ).table
    own = pd.read_csv(path)[["id", "visit", "shock", "rating"]]
    assert (
        table.sort_values("row")[["subject", "visit", "us", "observed"]].values.tolist()
        == own.values.tolist()
    )
    path = shared_data / "approach-avoidance" / "test_retest_data.csv"
    data, own = read(path, by="session"), pd.read_csv(path)
    own = own.iloc[data.places["row"] - 2]
    assert (len(data), len(own), data.choices.options) == (114, 22_782, ("1", "2"))
    valid = data.cohort.schedule.valid
    for name, offset in {"choice": 1, "reward": 0, "punish": 0}.items():
        np.testing.assert_array_equal(getattr(data.choices, name)[valid] + offset, own[name])


def test_real_daily_means(shared_data):
    columns = "subject=cohort_id,group=condition,phase=day,response=freezing"
    data = read(
        shared_data / "sefl/freezing.csv", protocol=PROTOCOLS / "sefl.toml", columns=columns
    )
    assert (len(data), len(data.table)) == (74, 500)
    means = data.table.query("phase == 'recall1'").groupby("group")["observed"].mean()
    assert means.round(3).to_dict() == {"control": 0.224, "sefl": 0.47}
    shocks = data.cohort.schedule.column("us").sum(axis=1)
    np.testing.assert_array_equal(shocks, np.where(data.series["group"] == "sefl", 11, 1))


def test_real_long_and_wide_freezing_agree(shared_data):
    options = {"protocol": PROTOCOLS / "freezing.toml", "columns": "response=CS,after=ISI"}
    long = read(sorted(shared_data.glob("freezing/*_Long.csv")), **options).table
    wide = read(shared_data / "freezing/Conditioning_Freezing_Wide.csv", **options).table
    assert len(long) == 21 * (95 + 92)
    both = wide.merge(long, on=["group", "subject", "trial", "period"])
    assert len(both) == 21 * 9
    np.testing.assert_allclose(both["observed_x"], both["observed_y"])


def test_a_group_with_no_data_brings_no_manipulation():
    protocol = {"groups": {"sham": "2X+, X-", "lesioned": "lesion(il) 2X+, X-"}}
    table = LONG.assign(group=["sham"] * 3 + ["lesioned"] * 3)
    for group, targets in (("sham", []), ("lesioned", ["il"])):
        data = read(table, protocol=protocol, where=f"group == {group}", scale="percent")
        assert [each.target for each in data.cohort.schedule.manipulations] == targets


def test_real_videofreeze_exports(shared_data):
    paths = sorted(shared_data.glob("videofreeze/*.csv"))
    data = read(paths, protocol=PROTOCOLS / "videofreeze.toml")
    assert (len(data), len(data.table)) == (16, 4 * 8 + 16 * 14)
    own = data.table.query("subject == 'B6-F-66-L1' and phase == 'FC2'")
    assert own["period"].tolist() == ["baseline", *["response"] * 7]
    assert own["cue"].tolist()[1:] == [*"XXXXXX", ""]
    np.testing.assert_allclose(own["observed"].iloc[[0, 2, 7]], [0.3591, 0.284, 0.4437])


def test_several_files_keep_columns_whose_names_differ_only_in_case(tmp_path):
    paths = [written(tmp_path, "us,CS,cs\n1,0.1,0.9\n", f"{name}.csv") for name in "ab"]
    assert read(paths, columns="response=cs").observations.values.tolist() == [0.9, 0.9]
    assert read(paths, columns="response=CS").observations.values.tolist() == [0.1, 0.1]


def test_a_number_is_read_to_its_last_digit():
    values = np.random.default_rng(0).random(500)
    assert read(one(values, us=1)).observations.values.tolist() == values.tolist()


def test_a_cue_that_the_protocol_lacks_is_named():
    with pytest.raises(InputError, match=r"row 2, column 'cue': 'Z' is not a cue of .* has X, Y"):
        read(one([0.1, 0.2], cue=["X", "Z"]), protocol="X+, Y-")


def test_a_videofreeze_export_with_a_column_filled_down_through_its_empty_rows(tmp_path):
    header = "Box,Animal,Group,Component Name,Pct Component Time Freezing,Sex\n"
    path = written(tmp_path, f"{header}1,m1,a,tone,40,F\n,,,,,F\n2,m2,a,tone,60,F\n")
    assert read(path, protocol="X+").observations.values.tolist() == [0.4, 0.6]


def test_a_bids_name_may_end_in_capitals(tmp_path):
    path = written(tmp_path, "onset\tus\tresponse\n5\t1\t0.5\n", "sub-04_task-a_events.TSV")
    assert read(path).series["subject"].tolist() == ["04"]
