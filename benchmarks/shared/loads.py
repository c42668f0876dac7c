"""Tables to time hilum on. None is among the six tasks that its defaults were chosen on.

Images are real. Where there are too few, they come round again with a serial number after their
last byte, so that no cache knows them and decoding costs the same. Notes and fields are simulated.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.shared.processes import timed
from benchmarks.shared.tasks import data_folder

LABEL = "label"
_WORDS = (
    *("cough", "fever", "no", "crackles", "since", "three", "days", "chest", "pain", "smoker"),
    *("wheeze", "mild", "night", "sputum", "denies", "left", "right", "lower", "lobe", "oxygen"),
    *("room", "air", "tablets", "pressure", "history", "travel", "tired", "breathless"),
)


def copies(originals: Sequence[Path], count: int, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for number in range(count):
        original = originals[number % len(originals)]
        paths.append(path := folder / f"{number}{original.suffix}")
        if not path.exists():
            _copy(original, path, number)
    return paths


def _copy(original: Path, path: Path, number: int) -> None:
    if original.is_dir():
        path.mkdir()
        for file in original.iterdir():
            _copy(file, path / file.name, number)
    elif original.suffix == ".dcm":  # Its first 128 bytes are free for any use.
        path.write_bytes(b"%8d" % number + original.read_bytes()[8:])
    else:
        path.write_bytes(original.read_bytes() + b"%8d" % number)


def notes(count: int, words: int) -> list[str]:
    choose = random.Random(0).choices
    sentences = range(words // 8)
    return [" ".join(" ".join(choose(_WORDS, k=8)) + "." for _ in sentences) for _ in range(count)]


def fields(labels: Sequence[str], columns: int) -> dict[str, np.ndarray]:
    shift = pd.factorize(np.array(labels))[0] * 0.3
    draw = np.random.default_rng(0).normal
    return {f"lab{column}": draw(shift + 5).round(2) for column in range(columns)}


def usual(count: int, *, new: bool = False) -> pd.DataFrame:
    """Kermany's X-rays, with short notes and eight fields. New cases come from the other end."""
    table = pd.read_csv(data_folder() / "kermany" / "cases.csv").sample(frac=1, random_state=0)
    table = table.iloc[:: -1 if new else 1].head(count).reset_index(drop=True)
    table["image"] = [data_folder() / "kermany" / name for name in table["image"]]
    return table.assign(notes=notes(count, 40), **fields(table[LABEL], 8))


def wide(count: int) -> pd.DataFrame:
    labels = np.resize(["ill", "well"], count)
    return pd.DataFrame({LABEL: labels, **fields(labels, 500)})


def long_notes(count: int) -> pd.DataFrame:
    return pd.DataFrame({"notes": notes(count, 2000)})


def images(pattern: str) -> Callable[[int, Path], pd.DataFrame]:
    def table(count: int, folder: Path) -> pd.DataFrame:
        return pd.DataFrame({"image": copies(sorted(data_folder().glob(pattern)), count, folder)})

    return table


full_size_films = images("full-resolution/*")
small_films = images("nih/images/*")
dicom_films = images("formats/xray/*.dcm")
ct_series = images("formats/ct_series")
clips = images("pocus/clips/*")


def saved(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False)
    return path


def usual_model(work: Path) -> Path:
    """The default model of a usual table, trained by the command."""
    training = saved(usual(100), work / "cases.csv")
    timed("-m", "hilum", "train", training, "--label", LABEL, "--out", work / "model")
    return work / "model"
