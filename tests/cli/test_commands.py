import subprocess
import sys
from dataclasses import is_dataclass
from inspect import Parameter, signature
from pkgutil import resolve_name
from typing import get_args

import pandas as pd
import pytest

import fearsim as fs
from fearsim import simulation
from fearsim.cli import COMMANDS, main
from fearsim.storage import tables

AGENT = ["--model", "rescorla-wagner"]
QUICK = [*AGENT, "--subjects", "2", "--figures", "none"]


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_run_gets_a_new_folder(tmp_path, capsys):
    assert main(["simulate", "renewal", *QUICK]) == main(["simulate", "renewal", *QUICK]) == 0
    assert sorted(path.name for path in (tmp_path / "results").iterdir()) == [
        "renewal",
        "renewal-2",
    ]
    assert "extinction" in capsys.readouterr().out


def test_runs_that_finish_together_get_a_folder_each(monkeypatch, tmp_path):
    run = ["simulate", "renewal", "--model", "rescorla-wagner", "--figures", "none"]
    write = tables.write

    def overtaken(table, path):
        monkeypatch.setattr(tables, "write", write)
        assert main(run) == 0
        return write(table, path)

    monkeypatch.setattr(tables, "write", overtaken)
    assert main(run) == 0
    assert len(list(tmp_path.glob("results/*/trials.csv"))) == 2


def test_labels_and_settings(capsys):
    twice = [
        "--model",
        "[b]slow=rescorla-wagner",
        "--set",
        "[b]slow.alpha=0.1",
        "--set",
        "alpha=.5",
    ]
    assert main(["simulate", "2X+", *twice, *QUICK, "--out", "out"]) == 0
    last = pd.read_csv("out/trials.csv").groupby("model")["response"].last()
    assert last.to_dict() == pytest.approx({"[b]slow": 0.1, "rescorla-wagner": 0.5})
    assert "[b]slow" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["simulate", "renwal", *AGENT], "renewal"),
        (["simulate", "8X+ |", *AGENT], "^"),
        (["simulate", "X+", *AGENT, "--set", "alpha"], "NAME=VALUE"),
        (["simulate", "X+", *AGENT, "--subjects", "many"], "many"),
        (["simulate", "X+", *AGENT, *AGENT], "twice"),
        (["simulate", "silence(il) X+", *AGENT], "silence(il)"),
        (["simulate"], "PROTOCOL"),
        (["simulat"], "simulate"),
        (["phenomena", "--findings", "1-x"], "1-6,13"),
        (["phenomena", *AGENT, "--findings", "45"], "44"),
        (["models", "tdmomentum"], "td-momentum"),
        (["protocols", "blockin"], "blocking"),
    ],
)
def test_a_mistake_gives_status_2_and_writes_nothing(arguments, message, capsys, tmp_path):
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_earlier_results_are_refused_before_running_and_outlive_ctrl_c(monkeypatch, tmp_path):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    command = ["simulate", "X+", *QUICK, "--out", "out"]
    assert main(command) == 0
    monkeypatch.setattr(simulation, "simulate", interrupted)
    assert main(command) == 2
    assert main([*command, "--overwrite"]) == 130
    assert (tmp_path / "out" / "trials.csv").exists()


def test_a_printed_protocol_runs(tmp_path, capsys):
    assert main(["protocols", "sefl"]) == 0
    (tmp_path / "mine.toml").write_text(capsys.readouterr().out)
    assert main(["simulate", "mine.toml", *QUICK]) == 0


def test_the_listings_and_the_scoreboard(capsys):
    assert main(["models"]) == main(["models", "td"]) == main(["protocols"]) == 0
    assert main(["phenomena", *QUICK, "--findings", "9, 12-13", "--out", "out"]) == 0
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("td-momentum", "gamma1", "sefl", "blocking"))
    assert pd.read_csv("out/phenomena.csv")["held"].tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy"),
        (["simulate", "--help"], "numpy"),
        (["simulate", "X+", *QUICK], "brian2"),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(arguments, unwanted):
    code = f"import sys, fearsim.cli as c; sys.exit(c.main() or {unwanted!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code, *arguments], check=True, capture_output=True)


@pytest.mark.parametrize("name", [each for each in COMMANDS if each not in ("models", "protocols")])
def test_a_command_has_the_defaults_of_its_function(name):
    """A command states them itself, since --help may not import the function."""
    stated = {}
    for key, each in signature(resolve_name(f"fearsim.cli.{name}:{name}")).parameters.items():
        group = next(filter(is_dataclass, get_args(each.annotation)), None)
        stated |= vars(group()) if group else {key: each.default}
    own = {key: each.default for key, each in signature(getattr(fs, name)).parameters.items()}
    shared = [
        key for key in stated.keys() & own.keys() if stated[key] not in ([], (), Parameter.empty)
    ]
    assert {"seed", "engine", "threads"} <= {*shared}
    assert {key: stated[key] for key in shared} == {key: own[key] for key in shared}


def test_one_of_a_thing_is_singular(capsys):
    assert main(["simulate", "X+", *AGENT, "--subjects", "1", "--figures", "none"]) == 0
    assert "Saved 1 trial to" in capsys.readouterr().out
    assert main(["sweep", "X+", *QUICK, "--vary", "alpha=0.1"]) == 0
    assert "Saved 1 point to" in capsys.readouterr().out
