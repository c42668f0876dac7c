"""The command that shows and clears the cache."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from hilum.cache.store import FEATURES, JOURNAL, cache_location, limit_in_bytes
from hilum.cache.trimming import CHECKPOINTS, ENCODERS, RUNS, exclusive_access, size_of
from hilum.cli.options import show
from hilum.console import say
from hilum.errors import HilumError

_CONTENTS = {
    FEATURES: "resized images and their features",
    ENCODERS: "encoders",
    CHECKPOINTS: "interrupted runs",
}


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete it all.")] = False) -> None:
    """Show where the cache is and what it holds, or clear it."""
    folder = cache_location()
    show(f"{folder} (kept to {limit_in_bytes() / 1e9:g} GB)")
    try:
        if clear and folder.is_dir():
            _clear(folder)
        for name, description in _CONTENTS.items():
            show(f"{size_of(folder / name) / 1e6:10,.1f} MB  {description}")
    except OSError as error:
        raise HilumError(f"The cache {folder} cannot be read or cleared: {error}.") from error


def _clear(folder: Path) -> None:
    """HILUM_CACHE may name a folder with other files, so only hilum's own are ever touched."""
    with exclusive_access(folder) as alone:
        for name in (JOURNAL, FEATURES):
            (folder / name).unlink(missing_ok=True)
        whole = [folder / name for name in (CHECKPOINTS, ENCODERS, RUNS)]
        for path in filter(Path.is_dir, whole if alone else (folder / CHECKPOINTS).glob("*")):
            shutil.rmtree(path)
    if not alone:
        say("The encoders stay, since another run is using the cache.")
