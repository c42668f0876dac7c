"""How well denials and doubt are read, against people's codes for real radiology reports.

Usage: HILUM_TEST_DATA=... python -m benchmarks notes

The rules were developed on the odd-numbered reports. The even-numbered ones are held out.
"""

import textwrap
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

import hilum
from benchmarks.shared.tasks import data_folder, markdown
from hilum.console import silence
from hilum.notes.words import terms, without_doubt

FINDINGS = {
    "effusion": "effusion",
    "pneumothorax": "pneumothora",
    "atelectasis": "atelecta",
    "opacity": "opacit",
    "pneumonia": "pneumonia",
    "edema": "edema",
    "nodule": "nodule",
    "infiltrate": "infiltrate",
    "consolidation": "consolidation",
}
"""Each finding as it is coded, and how its words begin."""
PARTS = {"development": slice(0, None, 2), "held out": slice(1, None, 2), "all": slice(None)}
MOVED = 0.05


def reports() -> pd.DataFrame:
    table = pd.read_csv(data_folder() / "openi" / "cases.csv", dtype=str).fillna("")
    return table.assign(report=(table["findings"] + " " + table["impression"]).str.strip())


def mean_f1(table: pd.DataFrame, read: Callable[[str], list[str]]) -> dict[str, float]:
    """`read` gives the words that a report states."""
    stated = [read(report) for report in table["report"]]
    coded = np.array([table["problems"].str.lower().str.contains(name) for name in FINDINGS]).T
    found = np.array(
        [[any(w.startswith(stem) for w in words) for stem in FINDINGS.values()] for words in stated]
    )
    return {
        name: float(f1_score(coded[rows], found[rows], average="macro"))
        for name, rows in PARTS.items()
    }


def moved_by_wrapping(table: pd.DataFrame) -> list[dict[str, object]]:
    """A model of "normal" is trained on the development half, and predicts the other."""
    known, new = table[PARTS["development"]], table[PARTS["held out"]][["report"]]
    with silence():
        model = hilum.HilumClassifier().fit(known[["report"]], known["mesh_normal"])
    plain = model.predict_proba(new)[:, 1]
    rows: list[dict[str, object]] = []
    for width in (30, 40, 60, 80):
        wrapped = [textwrap.fill(report.upper(), width) for report in new["report"]]
        change = abs(model.predict_proba(new.assign(report=wrapped))[:, 1] - plain)
        rows.append(
            {"capitals, wrapped at": width, f"moved by over {MOVED}": np.mean(change > MOVED)}
        )
    return rows


def main() -> None:
    table = reports()
    readers = {"stated": terms, "stated or uncertain": lambda text: without_doubt(terms(text))}
    print(markdown([{"mean F1": name} | mean_f1(table, read) for name, read in readers.items()]))
    print(markdown(moved_by_wrapping(table)))
    started = time.process_time()
    for report in table["report"]:
        terms(report)
    print(f"{len(table) / (time.process_time() - started):,.0f} reports a CPU second")


if __name__ == "__main__":
    main()
