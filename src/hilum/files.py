"""Writing that is whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hilum.errors import HilumError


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
            f"{target} cannot be written ({error.strerror}). Free some space or choose another path."
        ) from error
