"""Writing that is whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hilum.errors import HilumError


def check_writable(target: Path) -> None:
    """Fails before long work, rather than after it, where `target` could not be made."""
    parent = next(folder for folder in target.absolute().parents if folder.exists())
    if not (parent.is_dir() and os.access(parent, os.W_OK)):
        raise HilumError(f"{target} cannot be written: {parent} is not a folder open to you.")


def check_output(target: Path, *sources: object) -> None:
    """Fails early where a file could not be written, or would replace one of the inputs."""
    if target.is_dir():
        raise HilumError(f"{target} is a folder. Give --out the name of a file.")
    for source in sources:
        if isinstance(source, str | os.PathLike) and Path(source).resolve() == target.resolve():
            raise HilumError(f"--out would replace the input {source}. Choose another name.")
    check_writable(target)


def to_json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)


def write_text(text: str, target: Path) -> None:
    with replacing(target) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to make a file or folder at. It takes `target`'s place only on success."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix=f".{target.name}.partial-", dir=target.parent))
        draft, earlier = scratch / target.name, scratch / f"{target.name}.earlier"
        try:
            yield draft
            if draft.is_dir() and target.is_dir():
                target.rename(earlier)
            draft.replace(target)
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
            shutil.rmtree(scratch, ignore_errors=True)
    except OSError as error:
        raise HilumError(
            f"{target} cannot be written ({error.strerror}). Free some space, close it if it is "
            "open, or choose another path."
        ) from error
