"""What the check of new cases stops and marks, and what it must not, on the real tables.

python -m benchmarks input_checks [--splits 5] [scales alarms marks hospitals codes shapes cost]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

import hilum
from benchmarks.shared.tasks import data_folder, markdown
from hilum.cohort import mismatches, new_cases
from hilum.cohort.cases import Cohort
from hilum.cohort.description import described
from hilum.cohort.input_check import InputCheck
from hilum.cohort.load import read_training
from hilum.cohort.new_cases import NewCases
from hilum.cohort.options import TableOptions
from hilum.cohort.schema import Schema
from hilum.console import silence
from hilum.errors import HilumError
from hilum.model import model as models
from hilum.model.described_inputs import from_moments
from hilum.prepare.fields import FieldScales
from hilum.privacy import count_patients
from hilum.tables.missing_codes import find_codes

TABLES = {
    "ictcf": ("ictcf/severity.csv", "Morbidity"),
    "ictcf, raw": ("ictcf/patients_wide_raw.csv", "Morbidity"),
    "SUPPORT": ("survival/support.csv", "death"),
    "NCCTG": ("survival/ncctg_lung.csv", "status"),
    "aiforcovid": ("aiforcovid/cases.csv", "Prognosis"),
    "Tongji": ("tongji/time_series_375_prerpocess_en.xlsx", "outcome"),
    "cohen": ("cohen/diagnosis.csv", "diagnosis"),
    "cohen, ICU": ("cohen/icu.csv", "went_icu"),
    "nih": ("nih/cases.csv", "label"),
}
SIZES = (1, 2, 3, 5, 10, 20, 50, 100)
Rows = Iterator[dict[str, Any]]


def cohort_of(name: str) -> Cohort:
    path, label = TABLES[name]
    return read_training(data_folder() / path, TableOptions(label=label)).cohort


def halves(cohort: Cohort, splits: int) -> Iterator[tuple[Cohort, Cohort, np.random.Generator]]:
    """Seven patients in ten for training, and the others."""
    for seed in range(splits):
        random = np.random.default_rng(seed)
        learned = (random.random(cohort.groups.max() + 1) < 0.7)[cohort.groups]
        yield cohort.take(learned), replace(cohort.take(~learned), unfamiliar={}), random


def older(training: Cohort) -> Schema:
    fields = FieldScales.fit(training)
    return from_moments(training.schema, fields, fields.columns)


def refusal(schema: Schema, new: Cohort) -> list[str]:
    """A line for each column that is stopped."""
    try:
        InputCheck(schema).judge(replace(new, schema=schema), count_patients(new.groups), "", {})
    except HilumError as error:
        return [line.strip() for line in str(error).splitlines()[1:-1]]
    return []


def scales(splits: int) -> Rows:
    """Each measured column that is never negative, times ten and over ten, in 100 new rows."""
    for folder, describe in (("current", described), ("older", older)):
        results = []
        for name in ("ictcf", "SUPPORT"):
            cohort = cohort_of(name)
            positive = [
                column
                for column, values in cohort.numbers.items()
                if np.nanmin(values) >= 0 and len(np.unique(values[values > 0])) > 1
            ]
            for training, new, random in halves(cohort, splits):
                schema, new = describe(training), new.take(random.permutation(len(new))[:100])
                known = schema.descriptions
                given = {c: v[~np.isnan(v)] for c, v in new.numbers.items() if c in known}
                for column in positive:
                    for factor in (10, 0.1):
                        values = given.get(column, np.empty(0)) * factor
                        changed = given | {column: values} if column in given else given
                        stopped = column in mismatches.find(changed, {}, schema, 100)
                        results.append((name, len(values), stopped))
        tried = pd.DataFrame(results, columns=["table", "values", "stopped"])
        for name, part in (*tried.groupby("table"), ("both", tried)):
            yield {
                "Model folder": folder,
                "Table": name,
                "Tried": len(part),
                "Stopped": part["stopped"].mean(),
                "Where 2 rows have a value": part["stopped"][part["values"] >= 2].mean(),
                "Where 20 have": part["stopped"][part["values"] >= 20].mean(),
            }


def subgroups(new: Cohort) -> Iterator[np.ndarray]:
    """Each class, and each of the diagnoses or other categories."""
    for cells in (new.strata, *new.categories.values()):
        for value in pd.Series(cells).value_counts().index[:8]:
            yield np.flatnonzero(cells == value)


def alarms(splits: int) -> Rows:
    for name in TABLES:
        cohort, marked = cohort_of(name), []
        stops: dict[str, list[bool]] = {"random": [], "subgroups": [], "sorted": [], "older": []}
        for training, new, random in halves(cohort, splits):
            schema, old = described(training), older(training)
            patients = np.unique(new.groups)
            samples = [
                np.flatnonzero(np.isin(new.groups, random.permutation(patients)[:size]))
                for size in (*SIZES * 3, len(patients))
            ]
            picked = [cases[:size] for cases in subgroups(new) for size in (10, 2000)]
            keys = (new.strata, new.sites, *new.categories.values(), *new.numbers.values())
            orders = [np.argsort(key, kind="stable") for key in keys[:20]]
            for kind, which, tables in (
                ("random", schema, samples),
                ("subgroups", schema, picked),
                ("sorted", schema, orders),
                ("older", old, samples[-9:] + picked[1::2]),
            ):
                for cases in tables:
                    said = refusal(which, new.take(cases))
                    stops[kind].append(bool(said))
                    for line in said:
                        print(f"  {name}, {kind}, {len(cases)} rows: {line}")
            marks = InputCheck(schema).apply(new).unfamiliar.values()
            marked.append(np.any([np.zeros(len(new), bool), *marks], axis=0).mean())
        yield {
            "Table": name,
            **{f"Stopped, {kind}": f"{sum(each)} of {len(each)}" for kind, each in stops.items()},
            "Rows marked": float(np.mean(marked)),
        }


def marks(splits: int) -> Rows:
    """Through `train` and `predict`, so that rows marked for their gaps count too."""
    for name in ("ictcf", "SUPPORT", "aiforcovid", "NCCTG"):
        path, label = TABLES[name]
        table, answers = pd.read_csv(data_folder() / path, dtype=str), []
        for seed in range(splits):
            training = table.sample(frac=0.7, random_state=seed)
            model = hilum.train(
                training, label=label, folds=2, ignore=list(table.filter(["d.time"]))
            )
            answers.append(model.predict(table.drop(training.index)))
        flags = pd.concat(answers)[["unfamiliar", "incomplete"]]
        yield {"Table": name, **flags.mean().to_dict(), "either": flags.any(axis=1).mean()}


def hospitals(_: int) -> Rows:
    cohort = cohort_of("aiforcovid")
    for source, target in permutations(np.unique(cohort.sites), 2):
        schema = described(cohort.take(cohort.sites == source))
        for line in refusal(schema, cohort.take(cohort.sites == target)) or ["nothing"]:
            yield {"Trained at": source, "Scored at": target, "Stopped": line}


def codes(_: int) -> Rows:
    """AUROC with a twentieth of the measured cells empty, and with -999 in their place."""
    for name in ("ictcf", "aiforcovid"):
        path, label = TABLES[name]
        table = pd.read_csv(data_folder() / path, dtype=str)
        columns = list(cohort_of(name).numbers)
        hit = (np.random.default_rng(0).random(table[columns].shape) < 0.05) & table[
            columns
        ].notna()
        row: dict[str, Any] = {"Table": name}
        for title, cell in (("Empty", None), ("-999", "-999")):
            changed = table.assign(**table[columns].mask(hit, cell))
            row[title] = hilum.train(changed, label=label)["auroc"]["value"]
        yield row


def shapes(_: int) -> Rows:
    """The cells taken as missing in each table, and in its columns once they are transformed."""
    for name in TABLES:
        cohort = cohort_of(name)
        found = {column: int(cells.sum()) for column, cells in cohort.unfamiliar.items()}
        row: dict[str, Any] = {"Table": name, "As it is": found or 0}
        varied = [values for values in cohort.numbers.values() if np.nanstd(values) > 0]
        for title, change in {
            "Standardised": lambda v: (v - np.nanmean(v)) / np.nanstd(v),
            "0 to 1": lambda v: (v - np.nanmin(v)) / (np.nanmax(v) - np.nanmin(v)),
            "-1 to 1": lambda v: 2 * (v - np.nanmin(v)) / (np.nanmax(v) - np.nanmin(v)) - 1,
            "Less its median": lambda v: v - np.nanmedian(v),
            "Differences": np.diff,
        }.items():
            row[title] = sum(int(find_codes(change(values)).sum()) for values in varied)
        yield row


def cost(_: int) -> Rows:
    """CPU time inside the check, over that of `predict` in a running process and as a new one."""
    spent = [0.0]

    def timed(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*given: Any) -> Any:
            started = time.process_time()
            result = function(*given)
            spent[0] += time.process_time() - started
            return result

        return call

    steps = (
        (new_cases._Sample, "add"),
        (new_cases._Sample, "table"),
        (InputCheck, "apply"),
        (models, "incomplete"),
    )
    # A long table's sample is read once more. A short one is read once either way.
    for name, judge in (("ictcf", (InputCheck, "judge")), ("SUPPORT", (NewCases, "_judge"))):
        table, label = data_folder() / TABLES[name][0], TABLES[name][1]
        with tempfile.TemporaryDirectory() as folder, ExitStack() as patches:
            model = hilum.train(table, label, out := Path(folder) / "model", folds=2).model
            for owner, step in (*steps, judge):
                patches.enter_context(patch.object(owner, step, timed(getattr(owner, step))))
            spent[0], started, children = 0, time.process_time(), sum(os.times()[2:4])
            rows = [len(model.predict(table)) for _ in range(3)]
            running, check = (time.process_time() - started) / 3, spent[0] / 3
            command = sys.executable, "-m", "hilum", "predict", str(out), str(table)
            subprocess.run(command, check=True, capture_output=True)
        yield {
            "Table": name,
            "Rows": rows[0],
            "Check (s)": check,
            "Of the command": check / (sum(os.times()[2:4]) - children),
            "Of a call in Python": check / running,
        }


if __name__ == "__main__":
    parts = {
        each.__name__: each for each in (scales, alarms, marks, hospitals, codes, shapes, cost)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--splits", type=int, default=5)
    arguments = parser.parse_args()
    for part in arguments.parts:
        with silence():
            rows = list(parts[part](arguments.splits))
        print(f"\n{part}\n\n{markdown(rows)}", flush=True)
