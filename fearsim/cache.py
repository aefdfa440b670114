"""Where compiled code is kept between runs."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

_CHECKSUM_BYTES = sha256().digest_size


def cache_folder(name: str) -> Path:
    """A folder under FEARSIM_CACHE or, by default, under the user's own cache."""
    return Path(os.environ.get("FEARSIM_CACHE") or user_cache_path("fearsim")) / name


def cached_bytes(folder: str, key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gave for `key`, in this process or another."""
    if (content := read_entry(folder, key)) is None:
        write_entry(folder, key, content := make())
    return content


def _entry(folder: str, key: str) -> Path:
    return cache_folder(folder) / sha256(key.encode()).hexdigest()


def _checksum(folder: str, key: str, content: bytes) -> bytes:
    return sha256(repr((folder, key)).encode() + content).digest()


def read_entry(folder: str, key: str) -> bytes | None:
    """What was written for `key`. An entry that is damaged, or another's, is simply absent."""
    with suppress(OSError):
        stored = _entry(folder, key).read_bytes()
        if _checksum(folder, key, stored[_CHECKSUM_BYTES:]) == stored[:_CHECKSUM_BYTES]:
            return stored[_CHECKSUM_BYTES:]
    return None


def write_entry(folder: str, key: str, content: bytes) -> None:
    """An entry appears in one step. A cache that cannot be written costs time only."""
    path = _entry(folder, key)
    draft = path.with_suffix(f".{uuid4().hex}")
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            draft.write_bytes(_checksum(folder, key, content) + content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@cache
def source_digest(*patterns: str) -> str:
    """A hash of the package's own files that match, for keys that must change when they do."""
    package = Path(__file__).parent
    files = sorted(path for pattern in patterns for path in package.glob(pattern))
    return sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
