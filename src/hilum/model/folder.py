"""Where a model and its private companion live on disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hilum.errors import HilumError
from hilum.files import check_writable, recover, replacing_together
from hilum.model.consistency import misfits
from hilum.model.model import Model
from hilum.outputs import check_outside_models, claim_replaced, protect
from hilum.storage import ARRAYS, MANIFEST, NETWORKS, damaged, read_part

ModelSource = Model | str | os.PathLike[str]

REPORT = "report.html"
METRICS = "metrics.json"
OUT_OF_FOLD = "out-of-fold.csv"
REPEATS = "out-of-fold-repeats.csv"
STUDY = "study.toml"
CASES = "cases.safetensors"
_OWN_FILES = MANIFEST, ARRAYS, NETWORKS, REPORT, METRICS, OUT_OF_FOLD, REPEATS, CASES


def load(model: ModelSource) -> Model:
    """Opens a model folder. It needs no network, and runs no code from the folder.

    Parameters
    ----------
    model
        The folder that `train`, `adapt` or `export` wrote. A model is returned as it is.

    Returns
    -------
    Model
        Ready to predict.

    Examples
    --------
    >>> hilum.load("model").classes
    ('normal', 'pneumonia')
    >>> hilum.load("nowhere")
    Traceback (most recent call last):
    hilum.errors.HilumError: ...nowhere...
    """
    if isinstance(model, Model):
        protect(_own_files(model.folder) if model.folder else ())
        return model
    folder = Path(model).resolve()
    recover(folder)
    protect(_own_files(folder))
    opened = read_part(Model, Path(model))
    for misfit in misfits(opened):
        raise damaged(Path(model), misfit)
    scorer = opened.scorer.model_copy(update={"from_folder": True})
    return opened.model_copy(update={"folder": folder, "scorer": scorer})


def is_model(source: object) -> bool:
    """Whether this is a model or its folder, as opposed to a table."""
    if not isinstance(source, str | os.PathLike):
        return isinstance(source, Model)
    recover(Path(source).resolve())
    return os.path.isfile(Path(source) / MANIFEST)  # noqa: PTH113 (it never raises)


def private_folder(folder: Path) -> Path:
    folder = folder.resolve()
    return folder.with_name(f"{folder.name}.private")


def _own_files(folder: Path) -> Iterator[Path]:
    for place in (folder, private_folder(folder)):
        yield from filter(_is_own, place.glob("*"))


def _is_own(path: Path) -> bool:
    return any(map(path.match, (*_OWN_FILES, f"*.private/{STUDY}")))


def check_destination(folder: Path, *, overwrite: bool, private: bool = True) -> None:
    """Fails now, rather than after the work, if a model could not be written there."""
    if os.path.ismount(folder.resolve()):
        raise HilumError(
            f"{folder} is the top of a drive, which cannot be replaced. Give --out a folder in it."
        )
    check_writable(folder.resolve())
    if private:
        check_outside_models(private_folder(folder))
    for path in (folder, private_folder(folder)):
        if path.exists() and not path.is_dir():
            raise HilumError(f"{path} is a file. Give --out a folder for the model.")
        if path.is_dir() and not os.access(path, os.R_OK | os.W_OK | os.X_OK):
            raise HilumError(f"{path} is not a folder open to you. Choose another --out.")
        if not path.is_dir() or not any(path.iterdir()):
            continue
        if not (path / MANIFEST).is_file():
            raise HilumError(f"{path} holds files that are not a model's. Choose another --out.")
        if not overwrite:
            raise HilumError(f"{path} already exists. Choose another --out, or add --overwrite.")
    claim_replaced(_own_files(folder))


@contextmanager
def replacing_model(folder: Path, *, overwrite: bool) -> Iterator[tuple[Path, Path]]:
    """Yields where to draft a model and its private folder, if it has one. They arrive together.

    What a user has put in the earlier folders stays.
    """
    places = folder.resolve(), private_folder(folder)
    with replacing_together(*places) as (public, private):
        # Another run may have taken the place since this one began.
        check_destination(folder, overwrite=overwrite, private=False)
        yield public, private
        if private.exists():
            check_outside_models(places[1])
            _close_to_others(private)
        for place, draft in zip(places, (public, private), strict=True):
            _keep_other_files(place, draft)


def _close_to_others(draft: Path) -> None:
    """By copying, since `chmod` does nothing on Windows, and some shared drives refuse it."""
    opened = draft.rename(draft.with_name(f".{draft.name}"))
    draft.mkdir(mode=0o700)
    for path in opened.iterdir():
        shutil.copyfile(path, draft / path.name)


def _keep_other_files(place: Path, draft: Path) -> None:
    others = [path for path in place.glob("*") if not _is_own(path)]
    if others and not draft.exists():
        raise HilumError(f"{place} is to be removed, but holds {others[0].name}. Move that away.")
    for path in others:
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, draft / path.name, symlinks=True)
        else:
            shutil.copy2(path, draft / path.name, follow_symlinks=False)
