"""What blanking hides of lungs and findings, and what it does to planted marks and lesions.

python -m benchmarks blanking [hidden|planted]
"""

import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import hilum
from benchmarks.shared.lung_masks import masked_images
from benchmarks.shared.tasks import data_folder, markdown
from hilum.console import silence
from hilum.imaging.read import read_picture
from hilum.prepare.blanking import Blanking

SIDE = 224
BOX_SCALE = SIDE / 320
PLANTED = 240
BLANKINGS = {
    "Fixed frame": Blanking(margin=1 / 8, corner=3 / 16),
    "Anatomy": Blanking(anatomy=True),
}
Pairs = list[tuple[np.ndarray, np.ndarray]]


def frame_of(name: str, path: str) -> np.ndarray:
    return read_picture(data_folder() / name / path, SIDE).frames[0]


def films(*, held_out: bool) -> Pairs:
    return [(x, lungs) for x, lungs, _ in masked_images(SIDE, held_out=held_out) if lungs.any()]


def regions() -> Iterator[tuple[str, Pairs]]:
    yield "Lung on cohen's films, patients not trained on", films(held_out=True)
    table = pd.read_csv(data_folder() / "ct-lung-masks/cases.csv")
    pairs = [
        [frame_of("ct-lung-masks", path) for path in row] for row in table[["image", "mask"]].values
    ]
    yield "Lung on CT slices", [(frame, mask > 127) for frame, mask in pairs]
    boxes, pairs = pd.read_csv(data_folder() / "nih14/boxes.csv"), []
    for box in boxes.itertuples():
        left, top, width, height = (round(BOX_SCALE * x) for x in (box.x, box.y, box.w, box.h))
        mask = np.zeros((SIDE, SIDE), bool)
        mask[top : top + height, left : left + width] = True
        pairs.append((frame_of("nih14", box.image), mask))
    yield "NIH's boxes", pairs
    for finding in "Pneumothorax", "Effusion":
        yield (
            f"NIH's boxes of {finding.lower()}",
            [pairs[at] for at in boxes.index[boxes.finding == finding]],
        )


def hidden() -> Iterator[dict[str, object]]:
    for name, pairs in regions():
        row: dict[str, object] = {"Region": name, "Count": len(pairs)}
        for title, blanking in BLANKINGS.items():
            lost = [1 - blanking.kept(SIDE, SIDE, blanking.outline(x))[y].mean() for x, y in pairs]
            row[title] = f"{np.mean(lost):.2%}"
        yield row


def mark(down: int, across: int) -> Callable[[np.ndarray, np.ndarray], None]:
    def plant(frame: np.ndarray, _: np.ndarray) -> None:
        frame[down : down + 24, across : across + 24] = 255

    return plant


def lesion(frame: np.ndarray, lungs: np.ndarray) -> None:
    """In the lowest, outermost lung."""
    down, across = np.indices(lungs.shape)
    corner = np.unravel_index(np.argmax(lungs * (SIDE + down - across)), lungs.shape)
    frame[lungs & (np.hypot(down - corner[0], across - corner[1]) < 28)] = 255


def one_per_patient(name: str) -> Pairs:
    paths = pd.read_csv(data_folder() / name / "cases.csv").drop_duplicates("patient_id").image
    return [(frame_of(name, path), np.zeros(0)) for path in paths[:PLANTED]]


def planted() -> Iterator[dict[str, object]]:
    """AUROC with labels that only the planted change follows, with `--preset fast`."""
    cohen = (films(held_out=True) + films(held_out=False))[:PLANTED]
    for name, pairs, plant in (
        ("Mark, upper corner of cohen's films", cohen, mark(4, 4)),
        ("Mark, lower corner of cohen's films", cohen, mark(196, 4)),
        ("Mark, upper corner of NIH's films", one_per_patient("nih14"), mark(4, 196)),
        ("Mark, lower corner of CT slices", one_per_patient("covid-ct"), mark(196, 196)),
        ("Lesion at the lung base of cohen's films", cohen, lesion),
    ):
        labels = np.random.default_rng(0).permutation(len(pairs)) % 2
        with tempfile.TemporaryDirectory() as folder, silence():
            paths = [str(Path(folder) / f"{at}.png") for at in range(len(pairs))]
            for path, label, (frame, lungs) in zip(paths, labels, pairs, strict=True):
                changed = frame.copy()
                if label:
                    plant(changed, lungs)
                Image.fromarray(changed).save(path)
            table = pd.DataFrame({"image": paths, "label": labels})
            row: dict[str, object] = {"Planted": name}
            for title, no_blank in ("--no-blank", True), ("Default", False):
                model = hilum.train(table, "label", preset="fast", no_blank=no_blank)
                row[title] = model.metrics["auroc"]["value"]
        yield row


if __name__ == "__main__":
    for part in sys.argv[1:] or ("hidden", "planted"):
        print(markdown(list({"hidden": hidden, "planted": planted}[part]())))
