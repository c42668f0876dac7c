"""A ResNet-50 tuned whole, beside `auto`, on one fold of nih14's fourteen findings.

    python -m benchmarks peer_tuned KEPT.npz [--minutes 45]

The network's predictions are kept in the file. Where it exists, only `auto` is fitted again.
"""

import argparse
import copy
import math
import sys
import time
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from torchvision.transforms import v2

from benchmarks.shared.tasks import data_folder, markdown
from hilum.console import silence
from hilum.runtime.device import device_and_precision
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.folds import main_folds
from hilum.validation.options import StudyOptions
from hilum.validation.setup import Setup

NETWORK = "resnet50.a1_in1k"
SIDE, BATCH, LEARNING_RATE, WARM_UP = 224, 16, 4e-4, 0.05
VALIDATION_SHARE = 0.1
NORMALISE = [
    v2.RGB(),
    v2.ToImage(),
    v2.ToDtype(torch.float32, scale=True),
    v2.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
]
AUGMENTED = v2.Compose(
    [
        v2.RandomRotation(10, v2.InterpolationMode.BILINEAR),
        v2.RandomResizedCrop(SIDE, scale=(0.7, 1.0), ratio=(0.9, 1.1)),
        v2.RandomHorizontalFlip(),
        v2.ColorJitter(0.2, 0.2),
        *NORMALISE,
    ]
)
PLAIN = v2.Compose([v2.Resize((SIDE, SIDE)), *NORMALISE])


def mean_auroc(labels: np.ndarray, probabilities: np.ndarray) -> float:
    each = [
        auroc(truth.astype(int), np.column_stack([1 - given, given]))
        for truth, given in zip(labels.T, probabilities.T, strict=True)
        if truth.any()
    ]
    return float(np.mean(each))


def logits_of(network: torch.nn.Module, films: list[Image.Image]) -> torch.Tensor:
    pixels = torch.stack([(AUGMENTED if network.training else PLAIN)(film) for film in films])
    with torch.autocast("cpu", torch.bfloat16, enabled=device_and_precision()[1] == "bfloat16"):
        return network(pixels.contiguous(memory_format=torch.channels_last)).float()


@torch.no_grad()
def predict(network: torch.nn.Module, films: list[Image.Image], cases: np.ndarray) -> np.ndarray:
    network.eval()
    batches = np.array_split(cases, len(cases) // BATCH)
    logits = [logits_of(network, [films[case] for case in batch]) for batch in batches]
    return torch.cat(logits).sigmoid().numpy()


def tune(setup: Setup, scored: np.ndarray, minutes: float) -> dict[str, np.ndarray | float]:
    torch.set_num_threads(1)
    torch.manual_seed(0)
    cohort, random = setup.cohort, np.random.default_rng(0)
    films = [Image.open(path).convert("L") for path in cohort.images["image"]]
    patients = random.permutation(np.unique(cohort.groups[~scored]))
    choosing = np.isin(cohort.groups, patients[: round(len(patients) * VALIDATION_SHARE)])
    learned, labels = np.flatnonzero(~scored & ~choosing), torch.tensor(cohort.labels).float()
    network = timm.create_model(NETWORK, pretrained=True, num_classes=labels.shape[1])
    network.get_classifier().bias.data = labels[learned].mean(0).logit()
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    started = time.process_time()

    def spent() -> float:
        return (time.process_time() - started) / (60 * minutes)

    history, best = [], network
    while spent() < 1:
        network.train()
        for batch in np.array_split(random.permutation(learned), len(learned) // BATCH):
            if (done := spent()) >= 1:
                break
            rate = min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * rate
            logits = logits_of(network, [films[case] for case in batch])
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(logits, labels[batch]).backward()
            optimiser.step()
        held_out = predict(network, films, np.flatnonzero(choosing))
        history.append(mean_auroc(cohort.labels[choosing], held_out))
        if history[-1] == max(history):
            best = copy.deepcopy(network)
        print(f"epoch {len(history)}: {history[-1]:.3f}, {spent():.0%}", file=sys.stderr)
    return {
        "rows": cohort.rows[scored],
        "probabilities": predict(best, films, np.flatnonzero(scored)),
        "history": np.array(history),
        "minutes": spent() * minutes,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kept", type=Path)
    parser.add_argument("--minutes", type=float, default=45, help="of CPU time, on one thread")
    parser.add_argument("--peer-only", action="store_true")
    given = parser.parse_args()
    options = StudyOptions(label="findings")
    with silence():
        setup = Setup.of(data_folder() / "nih14/cases.csv", options)
    cohort = setup.cohort
    if not given.kept.exists():
        np.savez(given.kept, **tune(setup, main_folds(cohort, options) == 0, given.minutes))
    peer = np.load(given.kept)
    scored, history = np.isin(cohort.rows, peer["rows"]), peer["history"]
    labels = cohort.labels[scored]
    by_row = dict(zip(peer["rows"], peer["probabilities"], strict=True))
    theirs = np.stack([by_row[row] for row in cohort.rows[scored]])
    name = f"ResNet-50, epoch {history.argmax() + 1} of {len(history)}"
    results = {name: (theirs, float(peer["minutes"]))}
    if not given.peer_only:
        started = time.process_time()
        with silence():
            scorer = Fitter(setup, MethodConfig.of("auto", options)).fit(~scored).scorer
            ours = scorer.probabilities(scorer.prepared(setup.inputs.take(scored)))
        results["hilum, default"] = ours, (time.process_time() - started) / 60
    rows = [
        {"Model": name, "Mean AUROC": mean_auroc(labels, found), "CPU minutes": f"{minutes:.1f}"}
        for name, (found, minutes) in results.items()
    ]
    print(markdown(rows))
    print(
        f"\nOne of five folds by patient of nih14: {scored.sum()} films scored. {NETWORK} was "
        f"tuned whole at {SIDE} px with AdamW, a cosine schedule and augmentation; its epoch was "
        "chosen on a tenth of the training patients. hilum's time includes encoding only what the "
        "cache lacked."
    )


if __name__ == "__main__":
    main()
