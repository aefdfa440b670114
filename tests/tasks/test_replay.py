import numpy as np
import pandas as pd
import pytest

from fearsim import InputError, protocol, read, simulate

CLEAN = "subject,trial,cue,us,response\nZoë,1,X,1,0.5\nZoë,2,Y,0,\nBo,2,X,0,0.25\nBo,1,Y,1,1\n"


def replayed(tmp_path, text, encoding="utf-8", **options):
    path = tmp_path / "trials.csv"
    path.write_bytes(text.encode(encoding))
    return protocol(path, **options).cohort(1, 0)


def cues(cohort, row=0):
    return [cohort.cue.names[code] for code in cohort.cue.codes[row] if code >= 0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN.replace("Bo,1,Y", "BO,1,y").replace("Zoë,2", "Zoe\u0308,2"), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-16"),
        (CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"), "cp1252"),
        (
            "Study 1, spring\n\n" + CLEAN.replace("subject,trial", "Subject, TRIAL") + ",,,,\n",
            "utf-8",
        ),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    cohort = replayed(tmp_path, text, encoding)
    assert list(cohort.subject) == ["Zoë", "Bo"]
    assert [cues(cohort, 0), cues(cohort, 1)] == [["X", "Y"], ["Y", "X"]]


def test_trials_counted_within_a_cue_are_spread_evenly():
    frame = pd.DataFrame({"cue": list("XXXXYY"), "trial": [1, 2, 3, 4, 1, 2], "us": 0})
    assert cues(protocol(frame).cohort(1, 0)) == list("XYXXYX")


@pytest.mark.parametrize(("onset", "away", "before"), [(10, 86400, 10), (5000, 4805, 90)])
def test_sessions_are_a_day_apart_unless_onsets_run_on(onset, away, before):
    frame = pd.DataFrame({"session": ["day10", "day9"], "onset": [onset, 100], "duration": 5})
    schedule = protocol(frame.assign(us=1)).cohort(1, 0).schedule
    assert schedule.column("away").tolist() == [[0, away]]
    assert schedule.column("before").tolist() == [[100, before]]


def test_a_skipped_row_passes_time(tmp_path):
    cohort = replayed(tmp_path, "cue\n1\n2\n1\n", codes="1=X+,2=skip")
    assert cohort.schedule.column("before").tolist() == [[90, 200]]


def test_a_shock_logged_during_a_cue_is_its_outcome(tmp_path):
    text = "onset,duration,trial_type\n10,6,cs\n15.5,0.5,shock\n30,6,cs\n50,0.5,shock\n"
    cohort = replayed(tmp_path, text, codes="cs=X-,shock=+")
    assert cues(cohort) == ["X", "X", ""]
    assert cohort.schedule.column("us").tolist() == [[1, 0, 1]]


@pytest.mark.parametrize(
    ("where", "count"),
    [("cue == X", 2), ("cue = 'x' and trial > 1", 1), ("not (us == 1 or subject in [Bo])", 1)],
)
def test_where_picks_rows(tmp_path, where, count):
    assert replayed(tmp_path, CLEAN, where=where).schedule.valid.sum() == count


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN, {"columns": "response=respnse"}, "Did you mean 'response'"),
        (CLEAN, {"codes": "X=X"}, "row 3, column 'cue': 'Y' is not in --codes"),
        (CLEAN, {"codes": "X=X+,Y=Y"}, "row 4.*contradicts"),
        (CLEAN, {"where": "len(cue) == 1"}, "Cannot read --where"),
        (CLEAN, {"where": "not " * 5000 + "us == 1"}, "nesting"),
        (CLEAN, {"where": "trial > 9"}, "no rows that match"),
        (CLEAN + "Bo,1,Y,1,1\n", {}, "row 6.*repeats"),
        (CLEAN + "Bo,3,Y,maybe,1\n", {}, "row 6, column 'us': 'maybe' is not a number"),
        (CLEAN + "Bo,3,Y,,1\n", {}, "an empty cell"),
        ("cue,shock\nX,1\n", {}, "--columns us=NAME"),
        ('onset,us\n5,1\n"1,200",0\n', {}, "thousands"),
        ("onset;us\n5;1\n1.200;0\n", {}, "thousands"),
        ("", {}, "empty"),
    ],
)
def test_mistakes_are_named(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        replayed(tmp_path, text, **options)


def test_real_bids_events(shared_data):
    path = shared_data / "bids" / "sub-04_ses-01_task-learning_run-01_events.tsv"
    cohort = protocol(path, codes="1=X+,2=X-,3=skip,4=Y-,5=skip").cohort(3, 0)
    events = pd.read_csv(path, sep="\t").query("trial_type in (1, 2, 4)")
    np.testing.assert_allclose(cohort.onset, [events.onset] * 3, atol=1e-6)
    np.testing.assert_array_equal(cohort.schedule.column("us")[2], events.trial_type == 1)
    assert set(cohort.schedule.table["duration"]) == {6.5}


def test_real_shock_sequences(shared_data):
    path = shared_data / "losartan" / "trials.csv"
    columns = "subject=id,us=shock,trial=cue_trial,response=rating"
    cohort = protocol(path, columns=columns, by="visit").cohort(7, 0)
    data = pd.read_csv(path)
    assert cohort.schedule.valid.sum() == len(data)
    us = cohort.schedule.column("us")
    for (person, visit, cue), own in data.groupby(["id", "visit", "cue"]):
        (row,) = np.flatnonzero((cohort.subject == person) & (cohort.by["visit"] == visit))
        trials = cohort.cue.codes[row] == cohort.cue.names.index(str(cue))
        np.testing.assert_array_equal(us[row, trials], own.shock)


@pytest.mark.parametrize("name", ["group", "subject", "session", "phase", "context", "cue"])
def test_a_by_column_that_has_the_name_of_a_role_which_another_column_plays(name):
    table = pd.DataFrame({"ours": "A", name: [1, 1, 2, 2], "us": 1, "response": 0.5})
    options = {"columns": {name: "ours"}, "by": name}
    trials = simulate(table, "rescorla-wagner", subjects=1, **options).trials
    assert trials[name].tolist() == ["A"] * 4
    assert trials[f"by_{name}"].tolist() == [1, 1, 2, 2]
    assert trials["response"].tolist() == [0, 0.3, 0, 0.3]
    series = read(table, **options).series
    assert series[f"by_{name}"].tolist() == [1, 2]
    assert series["group"].tolist() == ["A" if name == "group" else "all"] * 2


def sessions_met(sessions, subjects="aaa"):
    table = pd.DataFrame({"subject": list(subjects), "session": sessions, "us": 1})
    return simulate(table, "rescorla-wagner").trials["session"].tolist()


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%FT%R"]
)
def test_sessions_named_by_date_go_by_date(form):
    dates = list(pd.to_datetime(["2023-12-30", "2024-01-02", "2024-01-31"]).strftime(form))
    assert sessions_met([dates[2], dates[0], dates[1]]) == dates


def test_dates_that_read_two_ways_are_refused_unless_the_file_is_in_order():
    dates = ["01/03/2024", "02/01/2024", "03/02/2024"]
    assert sessions_met(dates) == dates
    with pytest.raises(InputError, match=r"row 1, column 'session'.*day or the month first"):
        sessions_met(dates[::-1])


def test_a_session_that_the_first_subject_missed_keeps_its_place_for_the_others():
    sessions = ["test", "training", "test"]
    assert sessions_met(sessions, "abb") == sessions
    table = pd.DataFrame({"subject": list("abb"), "phase": sessions, "trial": 1, "us": [0, 1, 0]})
    assert simulate(table, "rescorla-wagner").trials["response"].tolist() == [0, 0, 0.3]
    data = read(table.drop(columns="us").assign(response=[0.1, 0.2, 0.3]), protocol="X+ | X-")
    assert data.table["us"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("subjects", [["1", "NA"], ["1", "NaN"], ["a", "#REF!"], ["a", "#N/A"]])
def test_a_missing_name_is_not_a_subject(subjects):
    with pytest.raises(InputError, match=r"row 2, column 'subject': .* needs a value"):
        protocol(pd.DataFrame({"subject": subjects, "us": 1}))
    assert sessions_met([1, 1], ["JS", "NA"]) == [1, 1]


def test_by_keeps_the_users_spelling():
    table = pd.DataFrame({"VISIT": [1, 2], "us": 1})
    assert simulate(table, "td", subjects=1, by="visit").trials["visit"].tolist() == [1, 2]


def test_traces_that_would_be_nearly_all_padding_are_refused():
    table = pd.DataFrame(dict.fromkeys(["subject", "group", "date"], range(1000))).assign(us=1)
    with pytest.raises(InputError, match="every combination of group, subject, date"):
        simulate(table, "rescorla-wagner", by="date")
