"""Where a model and its private companion live on disk."""

import os
from pathlib import Path

from hilum.errors import HilumError
from hilum.files import check_writable
from hilum.model.model import Model
from hilum.storage import MANIFEST, read_part

ModelSource = Model | str | os.PathLike[str]

REPORT = "report.html"
METRICS = "metrics.json"


def load(model: ModelSource) -> Model:
    """Opens a model folder. It needs no network, and runs no code from the folder."""
    if isinstance(model, Model):
        return model
    return read_part(Model, Path(model)).model_copy(update={"folder": Path(model).resolve()})


def private_folder(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.with_name(f"{folder.name}.private")


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Fails now, rather than after the work, if a model could not be written there."""
    for path in (folder, private_folder(folder)):
        if path.is_file():
            raise HilumError(f"{path} is a file. Give --out a folder for the model.")
        if not path.is_dir() or not any(path.iterdir()):
            continue
        if not (path / MANIFEST).is_file():
            raise HilumError(f"{path} holds files that are not a model's. Choose another --out.")
        if not overwrite:
            raise HilumError(f"{path} already exists. Choose another --out, or add --overwrite.")
    check_writable(folder)
