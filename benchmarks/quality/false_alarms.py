"""False warnings and dropped columns in audits of clean tables with random labels.

python -m benchmarks false_alarms [AUDITS]

Half are the fields and notes of real tables, and half are simulated. A label is dealt to each
patient. Every second round of tables has its headers renamed to c1, c2 and so on.
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from benchmarks.shared.tasks import data_folder, markdown
from hilum.checks.run import audit_cohort
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.schema import Role
from hilum.features.image_store import ImageStore
from hilum.prepare.preparation import Rules

REAL = {
    "cohen/diagnosis.csv": ["diagnosis", "image"],
    "cohen/icu.csv": ["went_icu", "image"],
    "ictcf/severity.csv": ["Morbidity"],
    "aiforcovid/cases.csv": ["Prognosis"],
    "survival/support.csv": ["death", "d.time"],
}
"""Each table, with the columns that are left out of it."""
SHAPES = (40, 8, 1), (150, 30, 3), (400, 300, 1), (3000, 20, 1), (300, 12, 6)
"""Patients, fields and the most visits of each simulated table."""
PREVALENCES = (0.5, 0.5), (0.7, 0.3), (0.85, 0.15), (0.5, 0.3, 0.2)

Maker = Callable[[np.random.Generator], pd.DataFrame]


def real(path: str, random: np.random.Generator) -> pd.DataFrame:
    table = pd.read_csv(data_folder() / path, dtype=str).drop(columns=REAL[path])
    table = table.rename(columns={table.columns[0]: "patient_id"})
    if "sex" not in table:
        return table
    # One real id has two sexes, and the warning about it is true.
    return table[table.groupby("patient_id")["sex"].transform("nunique") < 2]


def simulated(patients: int, fields: int, visits: int, random: np.random.Generator) -> pd.DataFrame:
    patient = np.repeat(np.arange(patients), random.integers(1, visits + 1, patients))
    rows = len(patient)
    kinds = (
        lambda: random.normal(60, 15, patients).round()[patient],
        lambda: random.choice(["F", "M"], patients)[patient],
        lambda: random.lognormal(2, 1, rows).round(1),
        lambda: random.permutation(np.arange(patients) < 3 + patients // 12)[patient] * 1,
        lambda: random.choice(list("abcdef"), rows, p=[0.5, 0.2, 0.1, 0.1, 0.05, 0.05]),
        lambda: np.where(random.random(rows) < 0.7, np.nan, random.normal(7, 2, rows).round(2)),
        lambda: random.poisson(1, rows),
        lambda: random.normal(250_000, 60_000, rows).astype(int),
        lambda: random.choice(["yes", "no", ""], rows, p=[0.2, 0.5, 0.3]),
    )
    columns = {f"field {k}": kinds[k % len(kinds)]() for k in range(fields)}
    site = random.choice(["north", "south", "east"], patients)[patient]
    return pd.DataFrame({"patient_id": [f"P{k}" for k in patient], "site": site, **columns})


def alarms(make: Maker, seed: int, *, renamed: bool, known: bool) -> list[str]:
    """With `known`, every column but the site is an input, so one that is ignored is an alarm."""
    random = np.random.default_rng(seed)
    table = make(random)
    patient, ids = pd.factorize(table["patient_id"])
    shares = PREVALENCES[random.integers(len(PREVALENCES))]
    dealt = random.permutation(np.searchsorted(np.cumsum(shares), np.arange(len(ids)) / len(ids)))
    if renamed:
        names = [name for name in table if name not in ("patient_id", "site", "Hospital")]
        table = table.rename(columns={name: f"c{k}" for k, name in enumerate(names, 1)})
    table = table.assign(label=dealt[patient])
    cohort = read_training(table, TableOptions(label="label"), strict=False).cohort
    audit = audit_cohort(cohort, ImageStore(), Rules(), seed)
    return [
        *(f"{each.kind}: {each.message}" for each in audit.findings if each.severity != "note"),
        *(f"dropped {name}" for name in audit.preparation.dropped),
        *(f"ignored {name}" for name in cohort.schema.names(Role.IGNORED) if known),
    ]


def main(audits: int = 100) -> None:
    makers: dict[str, Maker] = {path: partial(real, path) for path in REAL}
    makers |= {
        f"simulated, {p} patients by {f} fields": partial(simulated, p, f, v) for p, f, v in SHAPES
    }
    rows = []
    for place, (name, make) in enumerate(makers.items()):
        found = [
            alarms(make, 1000 * place + k, renamed=k % 2 == 1, known=name not in REAL)
            for k in range(audits // len(makers))
        ]
        for alarm in (alarm for each in found for alarm in each):
            print(f"{name}: {alarm}", file=sys.stderr)
        rows.append({"Table": name, "Audits": len(found), "With an alarm": sum(map(bool, found))})
    print(markdown(rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
