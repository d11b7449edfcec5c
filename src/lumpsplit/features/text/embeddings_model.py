"""Find and load a sentence-transformers model, running nothing that comes with it.

A review folder names its model, so whoever wrote the folder chose it.
"""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from lumpsplit.errors import LumpsplitError
from lumpsplit.extras import require

_PLAIN = (".json", ".txt", ".model", ".safetensors")  # settings, vocabularies and weights
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)
_REMEDY = (
    "Give a model's name, such as sentence-transformers/all-MiniLM-L6-v2, or a folder that "
    "SentenceTransformer.save wrote."
)


def full_name(model: str) -> str:
    """A folder's absolute path or a model's name with its owner, which mean the same anywhere."""
    if _HUB_NAME.fullmatch(model) and not Path(model).exists():
        return model if "/" in model else f"sentence-transformers/{model}"
    try:
        folder = Path(model).expanduser().resolve()
        if model and any((folder / name).is_file() for name in ("modules.json", "config.json")):
            return str(folder)
    except (OSError, RuntimeError, ValueError) as error:
        raise LumpsplitError(f"Can't read the text model {model!r}: {error}. {_REMEDY}") from error
    raise LumpsplitError(f"There is no text model in {model!r}. {_REMEDY}")


def identity(name: str) -> str:
    """What changes whenever a folder's model does. A named model is held to one revision."""
    if not Path(name).is_absolute():
        return name
    files = ((file, file.stat()) for file in _plain_files(Path(name)))
    return repr([(str(file), at.st_size, at.st_mtime_ns, at.st_ctime_ns) for file, at in files])


def fetch(name: str, revision: str | None) -> Path:
    """The model's folder. That of a named model is called after its revision."""
    require("sentence_transformers", "text", "A text model")
    if Path(name).is_absolute():
        return Path(name)
    from huggingface_hub import snapshot_download

    patterns = [f"*{suffix}" for suffix in _PLAIN]
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=patterns))
    except Exception as error:  # the hub's errors have no common class
        raise LumpsplitError(
            f"The text model {name!r} is no folder here, and can't be downloaded "
            f"({_first_line(error)}). {_REMEDY}"
        ) from error


@contextmanager
def loaded(folder: Path, name: str) -> Iterator[Any]:
    """The model, from a copy of its plain files, where no loader can find code or a pickle."""
    from sentence_transformers import SentenceTransformer

    files = _plain_files(folder)
    if not any(file.suffix == ".safetensors" for file in files):
        raise LumpsplitError(
            f"The text model {name!r} has no .safetensors weights, and pickled ones can run code. "
            "If you trust it, load it yourself and write it again with SentenceTransformer.save."
        )
    with TemporaryDirectory(ignore_cleanup_errors=True) as copy:
        try:
            for file in files:
                target = copy / file.relative_to(folder)
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
            model = SentenceTransformer(
                copy,
                trust_remote_code=False,
                local_files_only=True,
                # None, since an attention that the settings name may be code from the hub.
                model_kwargs={"use_safetensors": True, "attn_implementation": None},
            )
        except Exception as error:  # a damaged file fails in whichever library reads it
            raise LumpsplitError(
                f"Can't load the text model {name!r}: {_first_line(error).replace(copy, name)}. "
                f"A model that needs code of its own is never run. {_REMEDY}"
            ) from error
        yield model


def _plain_files(folder: Path) -> list[Path]:
    """Each part of a model is in its folder or in one just below."""
    found = sorted([*folder.glob("*"), *folder.glob("[!.]*/*")])
    return [file for file in found if file.suffix in _PLAIN and file.is_file()]


def _first_line(error: Exception) -> str:
    return (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(". ")
