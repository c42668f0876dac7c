"""Time `assemble` on a simulated export, over reading it with pydicom and pandas.

Each measurement runs in a process of its own, and leaves out the imports.

python -m benchmarks assemble [--files 10000] [--rows 1000000] [--repeats 3] [--folder DIR]
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pydicom
from pyarrow import csv
from pydicom import uid

from hilum.console import silence
from hilum.workflows.assemble import assemble

START = np.datetime64("2020-03-01T00:00:00")
TESTS = 50


def simulate_films(folder: Path, files: int) -> None:
    """Each patient has two studies of two films, with short headers: the baseline's best case."""
    image = pydicom.Dataset()
    image.file_meta = pydicom.dataset.FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    image.SOPClassUID = uid.DigitalXRayImageStorageForPresentation
    image.set_pixel_data(np.zeros((32, 32), np.uint8), "MONOCHROME2", 8)
    image.update({"Modality": "DX", "PatientName": "Simulated", "PatientSex": "F"})
    image.update({"PatientAge": "061Y", "InstitutionName": "North", "StudyTime": "120000"})
    for number in range(files):
        image.PatientID = f"P{number // 4:06}"
        image.StudyInstanceUID = f"1.2.{number // 2}"
        image.SeriesInstanceUID = f"1.3.{number}"
        image.SOPInstanceUID = f"1.4.{number}"
        image.StudyDate = f"202003{10 + number // 2 % 2 * 5}"
        image.ViewPosition = "LL" if number % 2 else "PA"
        path = folder / str(number // 100) / f"IM{number}"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save_as(path, enforce_file_format=True)


def simulate_labs(path: Path, rows: int, patients: int) -> None:
    random = np.random.default_rng(0)
    labs = {
        "patient": pa.array([f"P{n:06}" for n in range(patients)]).take(
            random.integers(patients, size=rows)
        ),
        "time": START + random.integers(20 * 86_400, size=rows),
        "test": pa.array([f"lab{n}" for n in range(TESTS)]).take(random.integers(TESTS, size=rows)),
        "value": random.normal(50, 10, rows).round(2),
        "unit": pa.repeat("mg/L", rows),
    }
    csv.write_csv(pa.table(labs), path, csv.WriteOptions(quoting_style="none"))


def read_only(pacs: Path, labs: Path) -> None:
    for path in pacs.glob("*/*"):
        pydicom.dcmread(path, stop_before_pixels=True)
    pd.read_csv(labs)


def join(pacs: Path, labs: Path) -> None:
    with silence():
        assemble(dicom=pacs, table=labs, out=labs.with_name("cases.csv"), overwrite=True)


def measured(work: Callable[..., None], *arguments: object) -> tuple[float, float, float]:
    """Seconds on the clock and of CPU, and peak gigabytes."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def apart(work: Callable[..., None], *arguments: object) -> tuple[float, float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measured, work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keep the simulated export here for next time")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        pacs = folder / f"pacs-{options.files}"
        if not pacs.exists():
            simulate_films(pacs, options.files)
        labs = {rows: folder / f"labs-{rows}.csv" for rows in (options.rows, 10 * options.rows)}
        for rows, path in labs.items():
            if not path.exists():
                apart(simulate_labs, path, rows, options.files // 4)
        small, large = labs.values()
        runs = {
            "pydicom and pandas": (read_only, small),
            "assemble": (join, small),
            "assemble, ten times the rows": (join, large),
        }
        before = None
        for name, (work, table) in runs.items():
            wall, cpu, peak = min(apart(work, pacs, table) for _ in range(options.repeats))
            ratio = (
                f"; {wall / before[0]:.2f}x the line above ({cpu / before[1]:.2f}x in CPU)"
                if before
                else ""
            )
            print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU, {peak:.2f} GB{ratio}")
            before = wall, cpu


if __name__ == "__main__":
    main()
