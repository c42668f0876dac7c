"""Time and memory of one fit and its predictions, for 12,000 cases over 1,200.

    python -m benchmarks kg_attention_scaling

Each size runs in a process of its own, with default settings. The cases are simulated: random
image features of the default encoder's width stand for a full cache, beside random notes.
"""

import resource
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.shared.tasks import markdown
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.features.image_store import ImageStore
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention import METHOD
from hilum.methods.protocol import Run

SIZES = (1_200, 12_000)
WORDS, SENTENCES, SENTENCE_LENGTH = 1000, 8, 12


class FullCache(ImageStore):
    """A source is a number, and its features are drawn from that seed."""

    def embeddings(self, sources: Sequence[Any], encoder: Any, blanking: object) -> list[Any]:
        for seed in set(sources) - self._embeddings.keys():
            drawn = np.random.default_rng(seed).standard_normal((1, encoder.width), np.float32)
            self._embeddings[seed] = drawn
        return [self._embeddings[seed] for seed in sources]


def simulated(count: int) -> tuple[Inputs, np.ndarray]:
    random = np.random.default_rng(0)
    words = ["".join(letters) for letters in random.choice(list("bcdfglmprstv"), (WORDS, 6))]
    spoken = random.integers(WORDS, size=(count, SENTENCES, SENTENCE_LENGTH))
    notes = [
        " ".join(" ".join(words[word] for word in sentence) + "." for sentence in note[:length])
        for note, length in zip(spoken, random.integers(1, SENTENCES + 1, count), strict=True)
    ]
    table = pd.DataFrame({"notes": notes, "label": random.choice(["ill", "well"], count)})
    cohort = read_training(table, TableOptions(label="label", text=("notes",))).cohort
    pictured = replace(cohort, images={"film": np.arange(1, count + 1).astype(object)})
    return Inputs(pictured, FullCache()), cohort.labels


def cost(count: int) -> tuple[float, float]:
    """CPU seconds without the imports, and peak gigabytes."""
    inputs, labels = simulated(count)
    import_module(METHOD.fitting)
    import_module("torch._dynamo")  # An optimiser's first use would import it.
    settings = METHOD.configure("default", {"modalities": "film:xray"})
    started = time.process_time()
    METHOD.fit(inputs, labels, settings, Run()).predictor.logits(inputs)
    return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def main() -> None:
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        small, large = np.array(list(pool.map(cost, SIZES)))
    rows = zip((*SIZES, "ratio"), (small, large, large / small), strict=True)
    print(markdown([{"Cases": name, "CPU seconds": s, "Peak GB": gb} for name, (s, gb) in rows]))


if __name__ == "__main__":
    main()
