"""A simulated cohort, to try the product and to test its wiring. It is no evidence of accuracy."""

from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

LABEL = "diagnosis"
ILL, WELL = "pneumonia", "normal"
SIDE = 256
SITES = ("North", "South", "East")

# Each sentence, with how often an ill and a well patient's note has it.
_SENTENCES = {
    "Cough for several days.": (0.75, 0.3),
    "Fever and chills at night.": (0.65, 0.15),
    "Crackles over the lower lobe.": (0.6, 0.08),
    "Short of breath on stairs.": (0.5, 0.25),
    "No fever.": (0.1, 0.5),
    "Lungs are clear on auscultation.": (0.1, 0.6),
    "Former smoker.": (0.3, 0.3),
    "Takes tablets for blood pressure.": (0.3, 0.3),
    "Suspected pneumonia.": (0.35, 0.03),
}


def simulate(folder: Path, patients: int = 100, seed: int = 0, name: str = "cases") -> Path:
    """Writes `name`.csv and its films into `folder`, and gives the table's path."""
    random = np.random.default_rng(seed)
    (folder / "images").mkdir(parents=True, exist_ok=True)
    rows = []
    for patient in range(patients):
        ill = patient % 2 == 0
        person = {
            "patient_id": f"{seed}{patient:03}",
            "site": random.choice(SITES),
            "age": round(random.triangular(20, 70 if ill else 50, 90)),
            "sex": random.choice(["F", "M"]),
        }
        for visit in range(2 if random.random() < 0.2 else 1):
            film = f"images/{name}-{patient:03}-{visit}.png"
            Image.fromarray(_film(random, opacity=ill and random.random() < 0.85)).save(
                folder / film
            )
            rows.append(person | {"image": film} | _visit(random, ill))
    table = folder / f"{name}.csv"
    pd.DataFrame(rows).to_csv(table, index=False)
    return table


def _visit(random: np.random.Generator, ill: bool) -> dict[str, object]:
    said = [text for text, rates in _SENTENCES.items() if random.random() < rates[0 if ill else 1]]
    crp = round(random.lognormal(3.2 if ill else 2.2, 0.9), 1)
    return {
        "notes": " ".join(["Seen in the clinic today.", *random.permutation(said)]),
        "temperature": round(random.normal(37.8 if ill else 37.1, 0.7), 1),
        "crp": crp if random.random() < 0.8 else None,
        LABEL: ILL if ill else WELL,
    }


def _film(random: np.random.Generator, *, opacity: bool) -> np.ndarray:
    down, across = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    down, across = (
        axis * random.uniform(0.92, 1.08) + random.normal(0, 0.04) for axis in (down, across)
    )

    def blob(x: float, y: float, width: float, height: float, edge: float) -> np.ndarray:
        return np.exp(-((((across - x) / width) ** 2 + ((down - y) / height) ** 2) ** edge))

    lungs = blob(-0.38, -0.05, 0.28, 0.6, 4) + blob(0.38, -0.05, 0.28, 0.6, 4)
    ribs = np.sin((down + 0.5 * across**2) * random.uniform(24, 32) + random.uniform(0, 6))
    film = 30 + 150 * blob(0, 0.1, 0.88, 1.3, 6) + lungs * (10 * ribs - 110)
    film += 70 * lungs * blob(0.15, 0.3, 0.28, 0.28, 2)
    if opacity:
        side, height = random.choice([-0.38, 0.38]), random.uniform(-0.3, 0.2)
        film += random.uniform(70, 110) * lungs * blob(side, height, 0.17, 0.17, 1)
    tissue = Image.fromarray(random.normal(0, 7, (24, 24)).astype(np.float32)).resize((SIDE, SIDE))
    return (
        (film + np.asarray(tissue) + random.normal(0, 3, film.shape)).clip(0, 255).astype(np.uint8)
    )
