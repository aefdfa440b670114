import pytest

from fearsim.cache import cached_bytes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FEARSIM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_an_entry_is_made_once_for_each_key():
    assert cached_bytes("things", "a", lambda: b"first") == b"first"
    assert cached_bytes("things", "a", lambda: b"second") == b"first"
    assert cached_bytes("things", "b", lambda: b"second") == b"second"


@pytest.mark.parametrize("kept", [0, 10, -1])
def test_a_damaged_entry_is_made_again(folder, kept):
    cached_bytes("things", "a", lambda: b"first")
    (entry,) = (folder / "things").iterdir()
    entry.write_bytes(entry.read_bytes()[:kept])
    assert cached_bytes("things", "a", lambda: b"again") == b"again"


def test_an_entry_under_anothers_name_is_made_again(folder):
    cached_bytes("things", "a", lambda: b"first")
    cached_bytes("things", "b", lambda: b"second")
    one, other = (folder / "things").iterdir()
    one.write_bytes(other.read_bytes())
    assert cached_bytes("things", "a", lambda: b"first") == b"first"
    assert cached_bytes("things", "b", lambda: b"second") == b"second"


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file is in the way")
    assert cached_bytes("things", "a", lambda: b"made") == b"made"
