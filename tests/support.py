"""Small simulated tables, and the command run in this process."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from PIL import Image

from hilum.cli.app import main

WORDS = ["cough", "fever", "tired", "smoker", "wheeze", "pain", "chest", "night", "mild", "since"]


def film(random, lesion=False, size=(96, 96)):
    """Smooth noise; a lesion is a bright spot near the middle."""
    shades = Image.fromarray(random.normal(100, 20, (12, 12)).astype("f4")).resize(size)
    down, across = np.mgrid[-1 : 1 : size[1] * 1j, -1 : 1 : size[0] * 1j]
    x, y = random.uniform(-0.15, 0.15, 2)
    spot = np.exp(-((across - x) ** 2 + (down - y) ** 2) / 0.05)
    return Image.fromarray((np.asarray(shades) + lesion * 120 * spot).clip(0, 255).astype("u1"))


def cases(folder, signal=("image", "notes", "crp"), patients=80, seed=0, classes=("sick", "well")):
    """A table with a signal planted in the named columns, too noisy to be taken for a leak."""
    random = np.random.default_rng(seed)
    folder.mkdir(parents=True, exist_ok=True)
    rows = []
    for patient in range(patients):
        label = patient % len(classes)

        def shows(column, label=label):
            return random.random() < ((0.85 if label == 0 else 0.1) if column in signal else 0.5)

        path = folder / f"{seed}-{random.integers(10**9)}.png"
        film(random, shows("image")).save(path)
        words = [*random.choice(WORDS, 6), "crackles" if shows("notes") else "quiet"]
        rows.append(
            {
                "patient_id": f"P{seed}-{patient:03}",
                "image": str(path),
                "notes": " ".join(random.permutation(words)) + ".",
                "crp": round(random.normal(40 if shows("crp") else 10, 5), 2),
                "age": int(random.integers(20, 89)),
                "sex": random.choice(["F", "M"]),
                "label": classes[label],
            }
        )
    return pd.DataFrame(rows)


@dataclass
class Outcome:
    status: int
    out: str
    err: str


def run(capsys, *arguments):
    """`hilum ARGUMENTS`, without the cost of a new process."""
    capsys.readouterr()
    try:
        main([str(argument) for argument in arguments])
    except SystemExit as stop:
        return Outcome(stop.code or 0, *capsys.readouterr())
    raise AssertionError("The command always exits.")
