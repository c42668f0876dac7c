"""Tables to time hilum on. None is among the six tasks that its defaults were chosen on.

Images are real. Where there are too few, they come round again with a serial number after their
last byte, so that no cache knows them and decoding costs the same. Notes and fields are simulated.
"""

import random
from collections.abc import Callable, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.shared.processes import timed
from benchmarks.shared.tasks import data_folder

LABEL = "label"
GRADES = "mild", "moderate", "severe"
OUTCOMES: dict[str, dict[str, Any]] = {
    "classes": {"label": "diagnosis"},
    "multilabel": {"label": "findings"},
    "ordinal": {"label": "grade", "order": list(GRADES)},
    "regression": {"label": "extent"},
    "survival": {"label": "death", "follow_up": "days"},
}
"""The options that train each kind of task on `records`."""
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
            path.write_bytes(original.read_bytes() + b"%8d" % number)
    return paths


def notes(count: int, words: int, seed: int = 0) -> list[str]:
    choose = random.Random(seed).choices
    sentences = range(words // 8)
    return [" ".join(" ".join(choose(_WORDS, k=8)) + "." for _ in sentences) for _ in range(count)]


def fields(labels: Sequence[str], columns: int) -> dict[str, np.ndarray]:
    shift = pd.factorize(np.array(labels))[0] * 0.3
    draw = np.random.default_rng(0).normal
    return {f"lab{column}": draw(shift + 5).round(2) for column in range(columns)}


def usual(count: int) -> pd.DataFrame:
    """Kermany's X-rays, with short notes and eight fields."""
    table = pd.read_csv(data_folder() / "kermany" / "cases.csv").sample(frac=1, random_state=0)
    table = table.head(count).reset_index(drop=True)
    table["image"] = [data_folder() / "kermany" / name for name in table["image"]]
    return table.assign(notes=notes(count, 40), **fields(table[LABEL], 8))


def records(count: int, seed: int = 0) -> pd.DataFrame:
    """Notes and twenty fields, with an outcome of each kind in the columns of `OUTCOMES`."""
    draw = np.random.default_rng(seed)
    labs = draw.normal(5, 1, (count, 20)).round(2)
    severity = labs[:, :3].sum(axis=1) - 15 + draw.normal(0, 1.5, count)
    present = labs[:, :6] + draw.normal(0, 1, (count, 6)) > 6
    death, leaving = draw.exponential(60 * np.exp(-severity / 3)), draw.uniform(0, 200, count)
    columns = {
        "patient_id": [f"P{seed}-{number}" for number in range(count)],
        "notes": notes(count, 40, seed),
        **{f"lab{column}": values for column, values in enumerate(labs.T)},
        "diagnosis": np.where(severity > 0, "ill", "well"),
        "findings": ["|".join(compress("ABCDEF", row)) or "No Finding" for row in present],
        "grade": np.array(GRADES)[np.digitize(severity, [-1, 1])],
        "extent": (20 + severity).round(1),
        "death": (death < leaving).astype(int),
        "days": np.ceil(np.minimum(death, leaving)),
    }
    return pd.DataFrame(columns)


def omop(count: int, folder: Path) -> Path:
    """One visit for each patient, with a hundred results of fifty tests in the days before it."""
    draw, people, results = np.random.default_rng(0), np.arange(1, count + 1), 100 * count
    visit = np.datetime64("2020-03-08T12:00:00")
    taken = visit - draw.integers(7 * 86_400, size=results)
    tables = {
        "person": {"person_id": people, "gender_concept_id": 8507, "year_of_birth": 1960},
        "visit_occurrence": {
            "visit_occurrence_id": people,
            "person_id": people,
            "visit_concept_id": 9201,
            "visit_start_date": visit.astype("datetime64[D]"),
            "visit_start_datetime": visit,
        },
        "measurement": {
            "person_id": people.repeat(100),
            "measurement_concept_id": 0,
            "measurement_date": taken.astype("datetime64[D]"),
            "measurement_datetime": taken,
            "measurement_source_value": [f"lab{n}" for n in draw.integers(50, size=results)],
            "value_as_number": draw.normal(50, 10, results).round(2),
            "unit_source_value": "mg/L",
        },
    }
    folder.mkdir()
    for name, columns in tables.items():
        saved(pd.DataFrame(columns), folder / f"{name}.csv")
    return folder


def images(pattern: str) -> Callable[[int, Path], pd.DataFrame]:
    def table(count: int, folder: Path) -> pd.DataFrame:
        return pd.DataFrame({"image": copies(sorted(data_folder().glob(pattern)), count, folder)})

    return table


full_size_films = images("full-resolution/*")
small_films = images("nih/images/*")


def saved(table: pd.DataFrame, path: Path) -> Path:
    table.to_csv(path, index=False)
    return path


def usual_model(work: Path, *options: str) -> Path:
    """The default model of a usual table, trained by the command."""
    training = saved(usual(100), work / "cases.csv")
    timed("-m", "hilum", "train", training, "--label", LABEL, "--out", work / "model", *options)
    return work / "model"
