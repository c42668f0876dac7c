"""Every way to run the default encoder: its time, its AUROC, and how far it moves probabilities.

    python -m benchmarks encoder_paths [TASK]

The task should have images alone, since other inputs would hide a difference. Each way runs in a
process of its own on one core, and again with the instructions past AVX2 switched off.
"""

import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.shared.tasks import markdown, set_up
from hilum.console import silence
from hilum.features.image_store import BATCH, ImageStore
from hilum.methods.auto import AutoSettings
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import main_folds
from hilum.validation.setup import Setup

SEEDS = 0, 1, 2
AVX2 = {
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


class Given(ImageStore):
    def __init__(self, files: np.ndarray, features: np.ndarray) -> None:
        super().__init__()
        self._given = dict(zip(files, features[:, None], strict=True))

    def embeddings(self, sources: Sequence[Any], *_: Any) -> list[np.ndarray | None]:
        return [self._given[source] for source in sources]


def encoded(name: str, frames: np.ndarray) -> tuple[np.ndarray, float]:
    """The features, and processor milliseconds per image."""
    from benchmarks.shared.encoder_candidates import CANDIDATES

    encoder = AutoSettings().load_image_encoder()
    encode = CANDIDATES[name](encoder.network)
    encode(pixels=encoder.normalised(frames[:2]))
    started = time.process_time()
    batches = np.split(frames, range(BATCH, len(frames), BATCH))
    features = np.concatenate([encode(pixels=encoder.normalised(batch)) for batch in batches])
    return features, 1000 * (time.process_time() - started) / len(frames)


def apart(name: str, frames: np.ndarray, variables: dict[str, str]) -> tuple[np.ndarray, float]:
    with (
        patch.dict(os.environ, variables, OMP_NUM_THREADS="1"),
        ProcessPoolExecutor(1, get_context("spawn")) as process,
    ):
        return process.submit(encoded, name, frames).result()


def out_of_fold(learning: Setup, scored: list[Setup], options: Any) -> np.ndarray:
    """[setups, cases, classes]: of models that learned on one path and score on each."""
    fitter, folds = (
        Fitter(learning, MethodConfig.of("auto", options)),
        main_folds(learning.cohort, options),
    )
    probabilities = np.zeros((len(scored), len(folds), learning.inputs.outputs))
    for fold in np.unique(folds):
        scorer = fitter.fit(folds != fold).scorer
        for own, setup in zip(probabilities, scored, strict=True):
            own[folds == fold] = scorer.probabilities(
                scorer.prepared(setup.inputs.take(folds == fold))
            )
    return probabilities


def main(task: str) -> None:
    from benchmarks.shared.encoder_candidates import CANDIDATES

    setup, options = set_up(task, no_blank=True)
    ((column, files),) = setup.cohort.images.items()
    frames = setup.inputs.pixels(column).values[:, 0]
    rows, setups = [], []
    for name in CANDIDATES:
        features, milliseconds = apart(name, frames, {})
        # Those instructions have no bfloat16, and ONNX Runtime has no such switch.
        older = "float32" in name and "ONNX" not in name
        slow = f"{apart(name, frames[: 2 * BATCH], AVX2)[1]:.0f}" if older else ""
        setups.append(
            replace(setup, inputs=replace(setup.inputs, image_store=Given(files, features)))
        )
        seeded = (options.model_copy(update={"seed": seed}) for seed in SEEDS)
        scores = [out_of_fold(setups[-1], setups[-1:], each)[0] for each in seeded]
        area = np.mean([auroc(setup.cohort.class_indices, each) for each in scores])
        rows.append({"Path": name, "ms": f"{milliseconds:.0f}", "ms, AVX2": slow, "AUROC": area})
        print(rows[-1], file=sys.stderr)
    probabilities = out_of_fold(setups[0], setups, options)
    for row, gaps in zip(rows, np.abs(probabilities - probabilities[0]).max(axis=2), strict=True):
        row |= {"Mean difference": f"{gaps.mean():.4f}", "Largest": f"{gaps.max():.3f}"}
    print(markdown(rows))
    names = list(CANDIDATES)
    ours, theirs = (
        probabilities[names.index(f"{end}, bfloat16")] for end in ("OpenVINO", "PyTorch")
    )
    gaps = np.abs(ours - theirs).max(axis=1)
    print(f"Between the two in bfloat16: mean {gaps.mean():.4f}, largest {gaps.max():.3f}")


if __name__ == "__main__":
    with silence():
        main(sys.argv[1] if sys.argv[1:] else "covid-ct")
