import threading
import time

import pandas as pd
import pytest

import fearsim as fs

RULE = """
import fearsim as fs
from fearsim.contract import Output

class Rule(fs.Model):
    level = fs.Parameter(0.5, 0, 1, "the highest response")
    runs, scale = [], [1.0]
    def check(self, schedule): pass
    def run(self, schedule, parameters, random, options):
        self.runs.append(len(schedule))
        return Output(*[self.scale[0] * parameters["level"] * random.uniform(2)] * 2)
"""
PIECES = 20


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setenv("FEARSIM_CACHE", str(tmp_path / "cache"))
    (tmp_path / "rule.py").write_text(RULE)
    return tmp_path / "rule.py"


def sweep(file, protocol="2X+", **options):
    """The responses, and how many runs they took."""
    (model := fs.model(str(file))).runs.clear()
    result = fs.sweep(protocol, model, {"level": "0.1:1:10"}, subjects=128, threads=1, **options)
    return result.responses, len(model.runs)


def interrupt(file, after, **options):
    calls = iter(range(after))

    def progress(*_):
        if next(calls, None) is None:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(file, progress=progress, **options)


def test_an_interrupted_sweep_resumes_to_the_same_bits(file, tmp_path):
    whole, runs = sweep(file)
    assert runs == PIECES
    interrupt(file, after=13)
    resumed, runs = sweep(file)
    assert runs == PIECES - 13 + 1  # one piece is checked
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)
    assert not list((tmp_path / "cache" / "sweeps").iterdir())


def stored(tmp_path):
    return sorted(tmp_path.glob("cache/sweeps/*/*"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-8],
        lambda content: content[:32],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content + bytes(8),
        lambda content: bytes(len(content)),
        lambda content: b"model,point\nrule,1\n",
    ],
    ids=["empty", "cut short", "checksum only", "one bit", "longer", "zeroed", "another file"],
)
def test_a_damaged_piece_is_run_again_and_the_others_are_kept(file, tmp_path, damage):
    whole, _ = sweep(file)
    interrupt(file, after=13)
    for piece in stored(tmp_path)[:2]:
        piece.write_bytes(damage(piece.read_bytes()))
    resumed, runs = sweep(file)
    assert runs == PIECES - 11 + 1
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)


def test_a_piece_under_the_name_of_another_is_run_again(file, tmp_path):
    whole, _ = sweep(file)
    interrupt(file, after=13)
    first, second = stored(tmp_path)[:2]
    second.write_bytes(first.read_bytes())
    resumed, runs = sweep(file)
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)
    assert runs == PIECES - 12 + 1


@pytest.mark.parametrize("other", [{"seed": 1}, {"protocol": "X+ | Y+"}])
def test_the_pieces_of_another_sweep_are_neither_used_nor_lost(file, tmp_path, other):
    whole, _ = sweep(file)
    interrupt(file, after=13)
    ours = stored(tmp_path)
    interrupt(file, after=13, **other)
    theirs = [each for each in stored(tmp_path) if each not in ours]
    for mine, foreign in zip(ours[:3], theirs, strict=False):
        mine.write_bytes(foreign.read_bytes())
    resumed, runs = sweep(file)
    pd.testing.assert_frame_equal(resumed, whole, check_exact=True)
    assert runs == PIECES - 10 + 1
    assert sweep(file, **other)[1] == PIECES - 13 + 1


def test_a_folder_in_a_pieces_place_or_a_file_in_the_folders_costs_time_only(file, tmp_path):
    whole, _ = sweep(file)
    interrupt(file, after=13)
    (piece := stored(tmp_path)[0]).unlink()
    piece.mkdir()
    pd.testing.assert_frame_equal(sweep(file)[0], whole, check_exact=True)
    piece.parent.write_text("notes")
    pd.testing.assert_frame_equal(sweep(file)[0], whole, check_exact=True)
    assert piece.parent.read_text() == "notes"


def test_a_failure_to_save_loses_no_work(file):
    with pytest.raises(ZeroDivisionError):
        sweep(file, keep=lambda result: 1 / 0)
    assert sweep(file)[1] == 1


def test_another_sweep_takes_none_of_the_pieces(file):
    interrupt(file, after=13)
    assert sweep(file, seed=1)[1] == PIECES
    file.write_text(RULE + "# edited\n")
    assert sweep(file)[1] == PIECES


def test_a_change_outside_the_models_file_is_noticed(file):
    whole, _ = sweep(file)
    interrupt(file, after=13)
    fs.model(str(file)).scale[0] = 0.5
    assert sweep(file)[0]["mean"].to_numpy() == pytest.approx(whole["mean"] / 2)


def test_an_interruption_ends_the_pieces_that_are_under_way(file):
    under_way, finished = threading.Event(), []

    class Lingering(fs.Model):
        level = fs.Parameter(0.5, 0, 1, "the response")

        def check(self, schedule):
            pass

        def run(self, schedule, parameters, random, options):
            if not parameters["level"].any():
                under_way.wait(60)
                raise KeyboardInterrupt
            under_way.set()
            for _ in range(3000):
                time.sleep(0.01)
                options.progress(0)
            finished.append(True)

    with pytest.raises(KeyboardInterrupt):
        fs.sweep("X+", Lingering(), {"level": [0, 1]}, threads=2)
    assert under_way.is_set()
    assert not finished
