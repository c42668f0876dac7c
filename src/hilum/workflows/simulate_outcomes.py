"""The simulated cohort with each other kind of outcome. It is no evidence of accuracy."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hilum.workflows.simulate import ILL, LABEL

GRADES = "mild", "moderate", "severe"


def simulate_outcomes(cases: Path, seed: int = 0) -> Iterator[tuple[Path, dict[str, Any]]]:
    """Writes a table per kind beside `cases`, and gives each with its options for `train`."""
    table = pd.read_csv(cases, dtype={"patient_id": str})
    ill, random = table.pop(LABEL).to_numpy() == ILL, np.random.default_rng(seed)
    age = (table["age"].to_numpy() - 55) / 15
    severity = 1.5 * ill + 0.7 * age + random.normal(0, 0.6, len(table))
    names = np.array(["Pneumonia", "Cardiomegaly"])
    present = np.column_stack([ill, age + random.normal(0, 0.6, len(table)) > 0.5])
    death, leaving = (
        random.exponential(200 * np.exp(-severity)),
        random.uniform(30, 365, len(table)),
    )
    kinds: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "findings": (
            {"findings": ["|".join(names[row]) or "No Finding" for row in present]},
            {"label": "findings"},
        ),
        "grades": (
            {"grade": np.array(GRADES)[np.digitize(severity, [0.2, 1.4])]},
            {"label": "grade", "order": GRADES},
        ),
        "scores": ({"extent": (3 + 1.3 * severity).clip(0, 8).round(1)}, {"label": "extent"}),
        "survival": (
            {"died": (death <= leaving).astype(int), "days": np.ceil(np.minimum(death, leaving))},
            {"label": "died", "follow_up": "days", "horizon": (30, 90)},
        ),
    }
    for name, (columns, options) in kinds.items():
        path = cases.with_name(f"{name}.csv")
        table.assign(**columns).to_csv(path, index=False)
        yield path, options
