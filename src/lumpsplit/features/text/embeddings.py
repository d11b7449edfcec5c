"""Each text's embedding, worked out once and kept on disk.

The cache is an SQLite file for each model, which several processes can share and a kill can't
break. It holds each text's SHA-256 and its vector, never the text.
"""

import os
import sqlite3
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from lumpsplit.errors import LumpsplitError
from lumpsplit.features.arrays import Floats
from lumpsplit.features.text.embeddings_model import fetch, full_name, identity, loaded
from lumpsplit.progress import stage

_TEXTS_A_COMMIT = 128
_SECONDS_TO_WAIT = 120
_TABLES = """
    CREATE TABLE IF NOT EXISTS vectors (text BLOB PRIMARY KEY, vector BLOB NOT NULL);
    CREATE TABLE IF NOT EXISTS model (name TEXT PRIMARY KEY, revision TEXT NOT NULL);
"""


class Embeddings:
    """Loads the model, and with it PyTorch, only for texts that the cache lacks."""

    def __init__(self, model: str) -> None:
        self._name = full_name(model)
        cache = os.environ.get("LUMPSPLIT_CACHE") or user_cache_path("lumpsplit", appauthor=False)
        key = _digest(identity(self._name)).hex()[:32]
        self._path = Path(cache).expanduser() / "embeddings" / f"{key}.sqlite"

    def of(self, texts: list[str]) -> Floats:
        """A row for each of one or more texts."""
        keys = [_digest(text) for text in texts]
        try:
            # Private, since a text can be guessed from its vector.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=_SECONDS_TO_WAIT)) as cache:
                cache.executescript(_TABLES)
                found = _look_up(cache, keys)
                lacking = {key: t for key, t in zip(keys, texts, strict=True) if key not in found}
                if lacking:
                    self._add(cache, lacking)
                    found |= _look_up(cache, list(lacking))
        except (OSError, sqlite3.Error) as error:
            raise LumpsplitError(
                f"Can't use the cache of embeddings {self._path}: {error}. Delete that file, or "
                "set LUMPSPLIT_CACHE to a folder that you can write to."
            ) from error
        return np.frombuffer(b"".join(found[key] for key in keys), "<f4").reshape(len(keys), -1)

    def _add(self, cache: sqlite3.Connection, texts: dict[bytes, str]) -> None:
        stage("Loading the text model")
        # The first revision that was used stays, as vectors of two revisions can't be compared.
        (revision,) = cache.execute("SELECT max(revision) FROM model").fetchone()
        folder = fetch(self._name, revision)
        keys = sorted(texts, key=lambda key: len(texts[key]))  # like lengths need little padding
        with loaded(folder, self._name) as model:
            with cache:
                cache.execute(
                    "INSERT OR IGNORE INTO model VALUES (?, ?)", (self._name, folder.name)
                )
            for start in range(0, len(keys), _TEXTS_A_COMMIT):
                stage(f"Embedding texts: {start:,} of {len(keys):,}")
                batch = keys[start : start + _TEXTS_A_COMMIT]
                vectors = model.encode([texts[key] for key in batch], show_progress_bar=False)
                rows = zip(batch, (row.tobytes() for row in vectors.astype("<f4")), strict=True)
                with cache:
                    cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)


def _look_up(cache: sqlite3.Connection, keys: list[bytes]) -> dict[bytes, bytes]:
    query = "SELECT text, vector FROM vectors WHERE text = ?"
    with cache:
        cache.execute("BEGIN")  # one lock for all, not one for each
        return dict(row for key in keys for row in cache.execute(query, (key,)))


def _digest(text: str) -> bytes:
    return sha256(text.encode()).digest()
