"""The command that shows and clears the cache."""

import shutil
from typing import Annotated

import typer

from hilum.cli.options import show
from hilum.encoders.cache import CHECKPOINTS, ENCODERS, FEATURES, cache_folder, limit_in_bytes

_CONTENTS = {
    FEATURES: "resized images and their features",
    ENCODERS: "encoders",
    CHECKPOINTS: "interrupted runs",
}


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete it all.")] = False) -> None:
    """Show where the cache is and what it holds, or clear it."""
    folder = cache_folder()
    show(f"{folder} (features are kept to {limit_in_bytes() / 1e9:g} GB)")
    # HILUM_CACHE may name a folder with other files, so only these three are ever touched.
    for name, description in _CONTENTS.items():
        path = folder / name
        if clear and path.is_dir():
            shutil.rmtree(path)
        elif clear:
            path.unlink(missing_ok=True)
        size = sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
        show(f"{size / 1e6:10,.1f} MB  {description}")
