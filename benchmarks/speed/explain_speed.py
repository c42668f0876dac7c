"""An explanation with its page, over a prediction of the same case. The model is loaded once.

Images are uploads, as in the server, so that no prediction is a mere look-up in the cache.
Usage: HILUM_TEST_DATA=... python -m benchmarks explain_speed [--cpu-time] [--cases N]
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import hilum
from benchmarks.shared.tasks import TASKS, data_folder, markdown, table_of
from hilum.attribution.case import explain_case
from hilum.cohort.records import read_records
from hilum.console import silence
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.report.explanation import render_case

Record = dict[str, str | bytes]


def fitted(task: str, ignore: tuple[str, ...] = ()) -> tuple[Model, list[Record]]:
    path = table_of(task)
    table = pd.read_csv(path, dtype=str, keep_default_na=False).drop(columns=list(ignore))
    classifier = hilum.HilumClassifier(images=path.parent, no_blank=True)
    model = classifier.fit(table, table[TASKS[task][1]]).model_
    records = table.sample(frac=1, random_state=0)[model.columns].to_dict("records")
    return model, [uploaded(record, path.parent) for record in records[:100]]


def uploaded(record: dict[str, str], folder: Path) -> Record:
    return {
        name: (folder / cell).read_bytes() if name == "image" else cell
        for name, cell in record.items()
    }


def timed(model: Model, record: Record, clock: Callable[[], float]) -> tuple[float, float]:
    def inputs() -> Inputs:
        return Inputs(read_records([record], model.table_schema))

    start = clock()
    model.answers(model.score(inputs()))
    middle = clock()
    render_case(explain_case(model, inputs()))
    return middle - start, clock() - middle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine")
    parser.add_argument("--cases", type=int, default=15)
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu_time else time.perf_counter
    with silence():
        whole, records = fitted("cohen diagnosis")
        imageless, texts = fitted("cohen diagnosis", ("image",))
        long_note = " ".join(str(record["notes"]) for record in texts)[:8000]
        clips = sorted((data_folder() / "pocus" / "clips").iterdir())[:3]
        kinds = {
            "film, notes and fields": (whole, records),
            "the same with a note of 8,000 characters": (
                whole,
                [each | {"notes": long_note} for each in records[:4]],
            ),
            "a clip": (whole, [{"image": clip.read_bytes()} for clip in clips]),
            "notes and fields": (imageless, [each for each in texts if each["notes"]]),
            "the long note alone": (imageless, [{"notes": long_note}] * 4),
            "120 fields": fitted("ictcf severity"),
        }
        rows = []
        for name, (model, cases) in kinds.items():
            times = np.array([timed(model, case, clock) for case in cases[: arguments.cases + 1]])[
                1:
            ]
            ratios = times[:, 1] / times[:, 0]
            prediction, explanation = (1000 * np.median(times, axis=0)).round().astype(int)
            rows.append(
                {"case": name, "prediction, ms": prediction, "explanation, ms": explanation}
                | {"median ratio": f"{np.median(ratios):.1f}", "worst": f"{ratios.max():.1f}"}
            )
    print(markdown(rows))


if __name__ == "__main__":
    main()
