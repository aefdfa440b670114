"""The finished pieces of a sweep, kept in the cache until the whole is done."""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fearsim import cache, provenance
from fearsim.analysis.sweeps.plan import Batch, Piece


class Checkpoints:
    """They belong to one sweep: its record, its trials and the code of its models."""

    def __init__(self, run: Mapping[str, Any], work: Sequence[Batch]) -> None:
        files = [provenance.model_file(kind) for kind in dict.fromkeys(type(b.model) for b in work)]
        # Nothing could show that a model with no file, as in a notebook, has not been changed.
        self._usable = all(file and file.is_file() for file in files)
        digest = sha256(json.dumps({**run, "versions": run["versions"]["fearsim"]}).encode())
        for file in files if self._usable else ():
            digest.update(file.read_bytes() if file else b"")
        for part in _trials(work):
            digest.update(part)
        self._folder = f"sweeps/{digest.hexdigest()[:32]}"

    def get(self, piece: Piece) -> NDArray[np.float64] | None:
        """The piece's sums, flattened, if it was finished."""
        content = cache.read_entry(self._folder, _key(piece)) if self._usable else None
        return None if content is None else np.frombuffer(content, "<f8")

    def put(self, piece: Piece, sums: NDArray[np.float64]) -> None:
        if self._usable:
            cache.write_entry(self._folder, _key(piece), sums.astype("<f8").tobytes())

    def discard(self) -> None:
        with suppress(OSError):
            shutil.rmtree(cache.cache_folder(self._folder))


def _key(piece: Piece) -> str:
    values = [each.tolist() for each in piece.values.values()]
    return repr((piece.batch, piece.points, piece.rows, values))


def _trials(work: Sequence[Batch]) -> Iterator[bytes]:
    """What the record may not show: the contents of a DataFrame, or of a sound file."""
    for experiment in dict.fromkeys(batch.experiment for batch in work):
        sample = experiment.sample
        schedule = sample.schedule
        yield repr((schedule.table.tolist(), schedule.stimuli, experiment.layout.cells)).encode()
        arrays = [schedule.order, sample.group.codes, sample.phase.codes, sample.cue.codes]
        for array in (*arrays, *(cue.sound.samples for cue in schedule.cues if cue.sound)):
            yield array.tobytes()
