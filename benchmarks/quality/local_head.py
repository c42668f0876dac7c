"""The local head on nih14: mean AUROC beside the pooled head, and where its maps point.

    python -m benchmarks local_head [--folds 5] [--seed 0] [--preset best] [--set KEY=VALUE]

The radiologists' boxes only score the maps. `--folds` is how many of the five folds are scored.
"""

import argparse
import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.shared.tasks import data_folder, markdown
from hilum.attribution.case import explain_case
from hilum.console import silence
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import main_folds
from hilum.validation.setup import Setup
from hilum.workflows.options import TrainOptions
from hilum.workflows.train import whole_model

SIDE = 320
"""Of the films, in which the boxes are given."""


def points_into(model: Model, case: Inputs, box: Any) -> bool:
    explanation = explain_case(model, case, towards=box.finding)
    cells = np.array(explanation["images"][0]["frames"][0]["map"], np.float32)
    heat = np.asarray(Image.fromarray(cells).resize((SIDE, SIDE), Image.Resampling.BICUBIC))
    y, x = np.unravel_index(heat.argmax(), heat.shape)
    return bool(box.x <= x <= box.x + box.w and box.y <= y <= box.y + box.h)


def measure(setup: Setup, options: TrainOptions, count: int, boxes: pd.DataFrame) -> dict[str, Any]:
    cohort, folds = setup.cohort, main_folds(setup.cohort, options)
    fitter = Fitter(setup, MethodConfig.of("auto", options))
    setup.inputs.encoded("image", fitter.config.settings.load_image_encoder())
    case_of = {path.name: at for at, path in enumerate(cohort.images["image"])}
    boxes = boxes.assign(case=[case_of[name.rpartition("/")[2]] for name in boxes["image"]])
    estimates, hits, seconds = np.zeros(cohort.labels.shape), [], 0.0
    for fold in range(count):
        scored, started = folds == fold, time.process_time()
        fit = fitter.fit(~scored)
        estimates[scored] = fit.scorer.probabilities(fit.scorer.prepared(setup.inputs.take(scored)))
        seconds += time.process_time() - started
        if len(own := boxes[scored[boxes["case"]]]):
            learned = replace(setup, cohort=cohort.take(~scored), inputs=setup.inputs.take(~scored))
            model = whole_model(replace(fitter, setup=learned), options, fit, fit.held_out)
            cases = (setup.inputs.take(np.array([at])) for at in own["case"])
            hits += map(points_into, [model] * len(own), cases, own.itertuples())
    labels, estimates = cohort.labels[folds < count], estimates[folds < count]
    each = {
        name: auroc(truth.astype(int), np.column_stack([1 - given, given]))
        for name, truth, given in zip(cohort.task.explained(), labels.T, estimates.T, strict=True)
    }
    return {
        "Mean AUROC": float(np.mean(list(each.values()))),
        **{name: each[name] for name in ("Mass", "Nodule", "Pneumothorax")},
        "Map's peak in the box": f"{np.mean(hits):.3f} of {len(hits)}" if hits else "",
        "CPU seconds per fold": f"{seconds / count:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--no-boxes", action="store_true")
    given = parser.parse_args()
    options = TrainOptions(
        label="findings",
        preset=given.preset,
        seed=given.seed,
        settings=dict(pair.split("=", 1) for pair in given.set),
    )
    pooled = {"local_head": False}
    compared = {
        "pooled features of the whole film": pooled | {"crop": False},
        "pooled features, cropped to the chest": pooled,
    }
    boxes = pd.read_csv(data_folder() / "nih14/boxes.csv")
    with silence():
        setup = Setup.of(data_folder() / "nih14/cases.csv", options)
        rows = {}
        for name, settings in compared.items():
            plain = TrainOptions(label="findings", seed=given.seed, settings=settings)
            rows[name] = measure(setup, plain, given.folds, boxes[:0])
        rows[f"cropped, with the local head, preset {given.preset}"] = measure(
            setup, options, given.folds, boxes[:0] if given.no_boxes else boxes
        )
    print(markdown([{"Model": name, **row} for name, row in rows.items()]))
    print(
        f"\nFourteen findings of nih14, {given.folds} of five folds by patient, one seed. The "
        "seconds leave out the encoding."
    )


if __name__ == "__main__":
    main()
