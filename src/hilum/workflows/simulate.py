"""A simulated cohort, to try the product and to test its wiring. It is no evidence of accuracy."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from hilum.errors import HilumError
from hilum.workflows.phantoms import ct_slice, film, ultrasound_frame

LABEL = "diagnosis"
ILL, WELL = "pneumonia", "normal"
SITES = ("North", "South", "East")
USUAL = ("image", "notes", "fields")
EXTRAS = ("ct", "ultrasound", "dialogue")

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

# Each question, the answer of a patient who has the symptom, and that of one who has not.
_QUESTIONS = {
    "en": (
        ("Do you feel hot?", "I have a fever.", "I have no fever."),
        ("How is your chest?", "I have a cough.", "I do not have a cough."),
        ("Can you climb stairs?", "I am breathless.", "I am not breathless."),
    ),
    "zh": (
        ("体温怎么样？", "我有发热。", "我没有发热。"),
        ("嗓子怎么样？", "我有咳嗽。", "我没有咳嗽。"),
        ("上楼梯怎么样？", "我有气短。", "我没有气短。"),
    ),
}
_TURNS = {"en": "Doctor: {}\nPatient: {}", "zh": "医生：{}\n病人：{}"}
_SCANS = {"ct": ct_slice, "ultrasound": ultrasound_frame}


def simulate(
    folder: Path,
    patients: int = 100,
    seed: int = 0,
    name: str = "cases",
    *,
    extras: Collection[str] = (),
    signal: Collection[str] = (*USUAL, *EXTRAS),
    language: str = "en",
) -> Path:
    """Writes `name`.csv and its images into `folder`, and gives the table's path.

    `extras` adds columns from `EXTRAS`. `signal` names the inputs, from `USUAL` and `EXTRAS`, that
    follow the diagnosis; each other follows a coin. `language`, en or zh, is the dialogue's.
    """
    for given, known in ((extras, EXTRAS), (signal, USUAL + EXTRAS), ([language], _QUESTIONS)):
        for unknown in sorted(set(given) - set(known)):
            raise HilumError(f"Cannot simulate {unknown!r}. Use one of {', '.join(known)}.")
    # Streams of their own keep the usual columns the same with and without extras.
    random = np.random.default_rng(seed)
    coins, extra_random = random.spawn(2)
    (folder / "images").mkdir(parents=True, exist_ok=True)

    def saved(pixels: np.ndarray, stem: str) -> str:
        Image.fromarray(pixels).save(folder / "images" / f"{name}-{stem}.png")
        return f"images/{name}-{stem}.png"

    rows = []
    for patient in range(patients):
        ill = patient % 2 == 0
        looks_ill = {part: coins.random() < 0.5 for part in USUAL + EXTRAS}
        looks_ill |= dict.fromkeys(signal, ill)
        person = {
            "patient_id": f"{seed}{patient:03}",
            "site": random.choice(SITES),
            "age": round(random.triangular(20, 70 if looks_ill["fields"] else 50, 90)),
            "sex": random.choice(["F", "M"]),
        }
        for visit in range(2 if random.random() < 0.2 else 1):
            stem = f"{patient:03}-{visit}"
            opacity = looks_ill["image"] and random.random() < 0.85
            row = person | {"image": saved(film(random, opacity=opacity), stem)}
            row |= _visit(random, looks_ill["notes"], looks_ill["fields"])
            for column, draw in _SCANS.items():
                if column in extras:
                    opacity = looks_ill[column] and extra_random.random() < 0.85
                    row[column] = saved(draw(extra_random, opacity=opacity), f"{stem}-{column}")
            if "dialogue" in extras:
                row["dialogue"] = _dialogue(extra_random, looks_ill["dialogue"], language)
            rows.append(row | {LABEL: ILL if ill else WELL})
    table = folder / f"{name}.csv"
    pd.DataFrame(rows).to_csv(table, index=False)
    return table


def _visit(random: np.random.Generator, ill_notes: bool, ill_fields: bool) -> dict[str, object]:
    rate = 0 if ill_notes else 1
    said = [text for text, rates in _SENTENCES.items() if random.random() < rates[rate]]
    crp = round(random.lognormal(3.2 if ill_fields else 2.2, 0.9), 1)
    return {
        "notes": " ".join(["Seen in the clinic today.", *random.permutation(said)]),
        "temperature": round(random.normal(37.8 if ill_fields else 37.1, 0.7), 1),
        "crp": crp if random.random() < 0.8 else None,
    }


def _dialogue(random: np.random.Generator, ill: bool, language: str) -> str:
    """Everyone speaks of every symptom, so only the denials tell the ill from the well."""
    rate = 0.8 if ill else 0.2
    return "\n".join(
        _TURNS[language].format(question, stated if random.random() < rate else denied)
        for question, stated, denied in random.permutation(_QUESTIONS[language])
    )
