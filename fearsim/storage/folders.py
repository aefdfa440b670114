"""Folders of results, which appear whole or not at all.

`run.json` lists the files that a run wrote. Those are the only files that a later run replaces.
"""

import itertools
import json
import os
import re
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fearsim.errors import InputError

FORMAT = 1
RECORD = "run.json"
DEFAULT_PARENT = Path("results")
_LONGEST_NAME = 60


@dataclass
class Draft:
    """Files on their way to `folder`, and the `record` of the run that made them."""

    folder: Path
    staging: Path
    record: dict[str, Any] = field(default_factory=dict)
    files: list[str] = field(default_factory=list, init=False)
    _taken: set[str] = field(default_factory=set, init=False)

    def path(self, name: str, suffix: str) -> Path:
        """Where to write a file. Its name is made safe, and distinct whatever the letter case."""
        names = (f"{stem}.{suffix}" for stem in _safe_names(name))
        self.files.append(next(each for each in names if each.casefold() not in self._taken))
        self._taken.add(self.files[-1].casefold())
        return self.staging / self.files[-1]

    def write_netcdf(self, name: str, data: Any) -> str:
        """Save an xarray Dataset or DataTree, and give the file's name."""
        path = self.path(name, "nc")
        # By way of memory: HDF5 crashes the process if one of its own writes meets a full disk.
        # The view is released, or a traceback that holds it makes Python 3.13 complain at exit.
        with data.to_netcdf(engine="h5netcdf") as view, path.open("wb") as file:
            file.write(view)
        return path.name


def unused_folder(name: str) -> Path:
    """The first of results/NAME, results/NAME-2, ... that does not exist."""
    paths = (DEFAULT_PARENT / each for each in _safe_names(name))
    return next(path for path in paths if not os.path.lexists(path))


@contextmanager
def claiming(name: str) -> Iterator[Path]:
    """An unused folder, made at once so that no other process picks it. It goes if left empty."""
    with _explaining(DEFAULT_PARENT):
        DEFAULT_PARENT.mkdir(exist_ok=True)
        while True:
            with suppress(FileExistsError):
                (folder := unused_folder(name)).mkdir()
                break
    try:
        yield folder
    finally:
        with suppress(OSError):
            folder.rmdir()


def check_destination(folder: Path, overwrite: bool, files: Iterable[str] = ()) -> list[str]:
    """Refuse a folder that cannot take `files`. Return the files of the earlier results in it."""
    with _explaining(folder):
        nearest = next(each for each in (folder, *folder.absolute().parents) if each.exists())
        if not nearest.is_dir():
            raise InputError(f"{nearest} is a file, not a folder. Choose another --out.")
        if not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"You may not write to {nearest}. Choose another --out.")
        listed = _listed_files(folder)
        earlier = [path.name for path in folder.glob("*") if path.name in listed]
    if earlier and not overwrite:
        raise InputError(
            f"{folder} holds results already. Choose another folder, or replace them with "
            "--overwrite (in Python, overwrite=True)."
        )
    for name in (RECORD, *files):
        if name not in earlier and os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} is in the way, and is not part of any results that fearsim "
                "can recognise. Move it, or choose another folder."
            )
    return earlier


@contextmanager
def writing(folder: str | os.PathLike[str], overwrite: bool) -> Iterator[Draft]:
    """A draft to fill, which takes its place in `folder` only if the block ends well."""
    folder = Path(folder).expanduser()
    check_destination(folder, overwrite)
    # On the folder's own file system, so that publishing is only renaming.
    workshop = (folder if folder.exists() else folder.parent) / f".fearsim-{uuid.uuid4().hex}"
    draft = Draft(folder, workshop / "new")
    with _explaining(folder):
        try:
            draft.staging.mkdir(parents=True)
            yield draft
            record = {"format": FORMAT, **draft.record, "files": draft.files}
            text = json.dumps(record, indent=2, ensure_ascii=False)
            # A file's name need not be UTF-8. Python's escape for such a byte is JSON's too.
            (draft.staging / RECORD).write_text(text + "\n", "utf-8", "backslashreplace")
            if folder.exists():
                _swap(draft, check_destination(folder, overwrite, draft.files), workshop / "old")
            else:
                draft.staging.rename(folder)
        finally:
            shutil.rmtree(draft.staging, ignore_errors=True)
            # Earlier results that could not be put back are still in here, and stay.
            if workshop.is_dir() and not any(workshop.glob("old/*")):
                shutil.rmtree(workshop, ignore_errors=True)


def read_record(folder: Path) -> dict[str, Any]:
    """What `Draft.record` held when the folder was written."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
        newer = record.pop("format") > FORMAT
        del record["files"]
    except OSError as error:
        raise InputError(f"No results in {folder}: {RECORD}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{folder / RECORD} is damaged, or was not written by fearsim.") from error
    if newer:
        raise InputError(f"A newer fearsim wrote {folder}. Upgrade fearsim to open it.")
    return record


def _listed_files(folder: Path) -> set[str]:
    try:
        record = json.loads((folder / RECORD).read_bytes())
        return {RECORD, *record["files"]} if record["format"] >= 1 else set()
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        return set()


def _swap(draft: Draft, earlier: list[str], attic: Path) -> None:
    """The record leaves first and arrives last, so the folder never passes off a mixture."""
    attic.mkdir()
    leaving = sorted(earlier, key=lambda name: name != RECORD)
    moves = [(draft.folder / name, attic / name) for name in leaving]
    moves += [(draft.staging / name, draft.folder / name) for name in (*draft.files, RECORD)]
    begun = []
    try:
        for source, target in moves:
            begun.append((source, target))
            source.rename(target)
    except BaseException:
        for source, target in reversed(begun):
            if not os.path.lexists(source):
                target.rename(source)
        raise
    shutil.rmtree(attic, ignore_errors=True)


def _safe_names(name: str) -> Iterator[str]:
    safe = re.sub(r"[^\w.]+", "-", name)[:_LONGEST_NAME].strip("-.") or "run"
    return itertools.chain([safe], (f"{safe}-{number}" for number in itertools.count(2)))


@contextmanager
def _explaining(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error
