"""Simulated files under the names that the manual's examples give them."""

import shutil

import numpy as np
import pandas as pd
from assembly.making import dicom
from PIL import Image
from support import film

from hilum.workflows.simulate import simulate
from hilum.workflows.simulate_outcomes import simulate_outcomes

TABLES = ("cases", "source", "new", "external", "target", "partner")
PATIENTS = 24


def lay_out(folder):
    for seed, name in enumerate(TABLES):
        _table(folder, name, seed)
    _table(folder / "data", "cases", seed=0)
    shutil.copytree(folder / "data", folder / "hilum-demo")
    _table(folder / "hilum-demo", "new", seed=1)
    list(simulate_outcomes(folder / "hilum-demo" / "cases.csv"))
    for name in ("a.png", "b.png"):
        film(np.random.default_rng(0)).save(folder / name)
    dicom(folder / "film.dcm")
    _exports(folder)
    _exports(folder / "april")
    _repeated_tests(folder / "time_series_375_prerpocess_en.xlsx")


def _table(folder, name, seed):
    path = simulate(folder, PATIENTS, seed, name)
    table = pd.read_csv(path, dtype=str).drop(columns="site")
    for image in table["image"]:
        Image.open(folder / image).reduce(4).save(folder / image)
    if name == "cases":
        severe = table["patient_id"].astype(int) % 4 < 2
        table = table.assign(severity=np.where(severe, "severe", "mild"), ward="east", bed=1)
    table.to_csv(path, index=False)


def _exports(folder):
    random = np.random.default_rng(0)
    ids = [f"P{number}" for number in range(1, PATIENTS + 1)]
    (folder / "notes").mkdir(parents=True)
    for study, patient in enumerate(ids):
        dicom(folder / "pacs" / patient, patient, study)
        (folder / "notes" / f"{patient}_2020-03-09.txt").write_text("Cough for three days.")
    labs = {"time": "2020-03-10 08:00", "test": "crp", "value": random.gamma(2, 9, PATIENTS)}
    pd.DataFrame({"patient_id": ids} | labs).to_excel(folder / "labs.xlsx", index=False)
    outcomes = {"patient_id": ids, "outcome": np.resize(["died", "survived"], PATIENTS)}
    pd.DataFrame(outcomes).to_csv(folder / "outcomes.csv", index=False)


def _repeated_tests(path):
    stay = {"Admission time": "2020-02-01 08:00", "Discharge time": "2020-02-09 08:00"}
    rows = [
        {"PATIENT_ID": patient, "RE_DATE": f"2020-02-0{day} 12:00", **stay}
        | {"outcome": patient % 2, "LDH": 200 + patient + day}
        for patient in range(1, PATIENTS + 1)
        for day in (1, 8)
    ]
    pd.DataFrame(rows).to_excel(path, index=False)
