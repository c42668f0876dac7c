"""Whether explanations are true, on real films of patients that the model did not learn from.

Usage: HILUM_TEST_DATA=... python -m benchmarks explain_truth [--only planted|real] [--films N]
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from safetensors.numpy import load_file, save
from scipy.ndimage import gaussian_filter
from scipy.stats import spearmanr

import hilum
from benchmarks.shared.tasks import data_folder, markdown, table_of
from hilum.attribution.case import explain_case
from hilum.attribution.occlusion import hidden
from hilum.cohort.load import read_new
from hilum.console import silence
from hilum.imaging.anatomy import Anatomy
from hilum.imaging.picture import Picture
from hilum.imaging.read import read_picture
from hilum.methods.inputs import Inputs
from hilum.model.export import with_networks
from hilum.model.model import Model
from hilum.notes.words import words
from hilum.prepare.blanking import Blanking
from hilum.runtime.network import Network
from hilum.tables.options import FileOptions

SIDE = 224
WIDE, RADIUS, BRIGHTNESS = 320, 20, 110
"""A planted film is WIDE x SIDE, and its lesion a soft disc."""
SHARE_HIDDEN, WORDS_REMOVED, EXPORTED_FILMS = 0.1, 3, 10

Row = dict[str, Any]


def real_cases() -> pd.DataFrame:
    path = table_of("cohen diagnosis")
    table = pd.read_csv(path)
    return table.assign(image=[str(path.parent / name) for name in table["image"]])


def fitted(table: pd.DataFrame, label: str) -> Model:
    return hilum.HilumClassifier().fit(table, table[label]).model_


def each_case(model: Model, table: pd.DataFrame) -> list[Inputs]:
    inputs = Inputs(read_new(table, model.table_schema, FileOptions()).cohort)
    return [inputs.take(np.array([row])) for row in range(len(table))]


def heat_of(case: Row) -> np.ndarray:
    cells = Image.fromarray(np.array(case["images"][0]["frames"][0]["map"], np.float32))
    return np.asarray(cells.resize((SIDE, SIDE), Image.Resampling.BICUBIC), float)


def with_interval(values: Any) -> str:
    means = np.random.default_rng(0).choice(values, (2000, len(values))).mean(axis=1)
    return "{:.2f} ({:.2f} to {:.2f})".format(np.mean(values), *np.quantile(means, [0.025, 0.975]))


def planted(films: int, folder: Path) -> list[Row]:
    """One film per patient, half with a lesion; the map of the export too, on fewer films."""
    random = np.random.default_rng(1)
    down, across = np.mgrid[:SIDE, :WIDE]
    rows = []
    for index, path in enumerate(real_cases().drop_duplicates("patient_id")["image"]):
        y, x = random.uniform(0.25, 0.75, 2) * (SIDE, WIDE)
        distance = np.hypot(down - y, across - x) / RADIUS
        pixels = np.asarray(Image.open(path).convert("L").resize((WIDE, SIDE)))
        pixels = pixels + index % 2 * BRIGHTNESS * np.exp(-(distance**4))
        file = folder / f"{random.integers(10**9)}.png"
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(file)
        near = np.asarray(Image.fromarray(distance < 1.5).resize((SIDE, SIDE)))
        rows.append({"image": str(file), "label": ("clear", "lesion")[index % 2], "near": near})
    table = pd.DataFrame(rows)
    model = fitted(table[:200].drop(columns="near"), "label")
    new = table[200:].query("label == 'lesion'")[::-1][:films]
    hilum.export(model, folder / "onnx")
    results = []
    for each, tested in ((model, new), (hilum.load(folder / "onnx"), new[:EXPORTED_FILMS])):
        cases = [
            explain_case(each, one, towards="lesion") for one in each_case(each, tested[["image"]])
        ]
        pairs = list(zip(map(heat_of, cases), tested["near"], strict=True))
        results.append(
            {
                "model": "original" if each is model else "export",
                "films": len(cases),
                "called lesion": sum(case["prediction"] == "lesion" for case in cases),
                "peak on it": sum(near.flat[heat.argmax()] for heat, near in pairs),
                "right sign": sum(heat[near].sum() > 0 for heat, near in pairs),
                "positive heat on it": np.mean(
                    [heat.clip(0)[near].sum() / heat.clip(0).sum() for heat, near in pairs]
                ),
                "its area": np.mean([near.mean() for _, near in pairs]),
            }
        )
    return results


def fall(model: Model, inputs: Inputs, case: Row, **cohort: Any) -> float:
    """How far the predicted class's log-odds fall when the raw case is changed and scored again."""
    changed = replace(inputs, cohort=replace(inputs.cohort, **cohort))
    logits = np.log(model.score(changed).probabilities)
    towards = model.classes.index(case["towards"])
    return case["log_odds"] - model.task.explained_score(logits, towards)[0]


def picture_of(inputs: Inputs) -> Picture:
    return read_picture(inputs.cohort.images["image"][0], SIDE)


def filled(frame: np.ndarray, cover: np.ndarray, donor: np.ndarray) -> np.ndarray:
    """From another film, at this one's brightness. Unlike a blur, that still looks like a film."""
    change = donor - donor.mean() + frame.mean() - frame
    return (frame + cover * change).clip(0, 255).round().astype(np.uint8)


def region_falls(
    model: Model, inputs: Inputs, case: Row, other: Row, donor: Inputs | None = None
) -> list[float]:
    """Random regions are another film's hottest, turned, so that they have the same shapes."""
    picture = picture_of(inputs)
    hide = partial(filled, donor=picture_of(donor).frames[0]) if donor else hidden
    falls = []
    for heat in (heat_of(case), np.rot90(heat_of(other))):
        cover = gaussian_filter((heat > np.quantile(heat, 1 - SHARE_HIDDEN)).astype(float), 3)
        cell = np.array([replace(picture, frames=hide(picture.frames[0], cover)[None])])
        falls.append(fall(model, inputs, case, images={"image": cell}))
    return falls


def word_falls(model: Model, inputs: Inputs, case: Row, random: np.random.Generator) -> list[float]:
    note = inputs.cohort.texts["notes"][0]
    ranked = [
        row["word"] for row in sorted(case["notes"][0]["words"], key=lambda row: -row["evidence"])
    ]
    falls = []
    for chosen in (ranked[:WORDS_REMOVED], random.permutation(ranked)[:WORDS_REMOVED]):
        gone = {
            at for word in words(note) if word.term in chosen for at in range(word.start, word.end)
        }
        left = "".join(" " if at in gone else letter for at, letter in enumerate(note))
        falls.append(fall(model, inputs, case, texts={"notes": np.array([left], object)}))
    return falls


def field_falls(
    model: Model, inputs: Inputs, case: Row, random: np.random.Generator
) -> list[float]:
    best = max(case["fields"], key=lambda row: row["evidence"])
    return [
        fall(model, inputs.without([row["name"]]), case)
        for row in (best, random.choice(case["fields"]))
    ]


def removal(model: Model, inputs: list[Inputs], cases: list[Row]) -> list[Row]:
    random = np.random.default_rng(0)
    trios = list(zip(inputs, cases, cases[1:] + cases[:1], strict=True))
    falls = {
        "a tenth of the film, blurred": [region_falls(model, *trio) for trio in trios],
        "a tenth of the film, filled from another": [
            region_falls(model, *trio, inputs[at - 1]) for at, trio in enumerate(trios)
        ],
        "three words": [
            word_falls(model, one, case, random) for one, case, _ in trios if case["notes"]
        ],
        "one field": [
            field_falls(model, one, case, random)
            for one, case, _ in trios
            if len(case["fields"]) > 1
        ],
    }
    return [
        {
            "removed": name,
            "cases": len(pairs),
            "ranked highest": np.mean(pairs, axis=0)[0],
            "at random": np.mean(pairs, axis=0)[1],
            "difference": with_interval(np.subtract(*np.transpose(pairs))),
        }
        for name, pairs in falls.items()
    ]


def in_lungs(cases: list[Row], masks: list[np.ndarray]) -> list[Row]:
    pairs = list(zip(map(heat_of, cases), masks, strict=True))
    images = [case["images"][0] for case in cases]
    reaches = [image["frames"][0]["outline"] for image in images]
    kept = [
        Blanking(**image["blanking"]).kept(SIDE, SIDE, reach and Anatomy("", np.array(reach)))
        for image, reach in zip(images, reaches, strict=True)
    ]
    return [
        {
            "films": len(pairs),
            "heat in the lungs": with_interval(
                [abs(heat)[mask].sum() / abs(heat).sum() for heat, mask in pairs]
            ),
            "their area": with_interval([mask.mean() for mask in masks]),
            "of the unblanked area": with_interval(
                [mask[own].mean() for mask, own in zip(masks, kept, strict=True)]
            ),
        }
    ]


def adding_up(cases: list[Row]) -> list[Row]:
    totals = np.array([np.sum(case["images"][0]["frames"][0]["map"]) for case in cases])
    inputs = (row for case in cases for row in case["inputs"])
    evidence = np.array([row["evidence"] for row in inputs if row["name"] == "image"])
    return [
        {
            "films": len(cases),
            "maps of the image's sign": int((np.sign(totals) == np.sign(evidence)).sum()),
            "largest gap between a map's total and the evidence": np.abs(totals - evidence).max(),
        }
    ]


def shuffled(network: Network) -> Network:
    random, arrays = np.random.default_rng(0), load_file(network.weights)
    mixed = {
        name: random.permuted(each.ravel()).reshape(each.shape) for name, each in arrays.items()
    }
    return Network(architecture=network.architecture, config=network.config, weights=save(mixed))


def randomised(model: Model, inputs: list[Inputs], cases: list[Row]) -> list[Row]:
    """Shuffles the head's weights, then the encoder's too. The model is of no use afterwards."""

    def likeness(changed: Model) -> str:
        again = (
            explain_case(changed, one, towards=case["towards"])
            for one, case in zip(inputs, cases, strict=True)
        )
        pairs = zip(map(heat_of, cases), map(heat_of, again), strict=True)
        return with_interval([spearmanr(old.ravel(), new.ravel())[0] for old, new in pairs])

    predictor: Any = model.scorer.predictor
    np.random.default_rng(0).shuffle(predictor.members[0].experts[0].head.weights)
    return [
        {
            "films": len(cases),
            "rank correlation, head shuffled": likeness(model),
            "encoder too": likeness(with_networks(model, shuffled)),
        }
    ]


def lung_mask(image: str) -> np.ndarray | None:
    path = data_folder() / "cohen" / "lung_masks" / f"{Path(image).stem}.png"
    mask = read_picture(path, SIDE).frames[0] > 127 if path.is_file() else np.zeros(1, bool)
    return mask if mask.any() else None


def held_out(films: int) -> list[list[Row]]:
    table = real_cases()
    masked = table.assign(mask=table["image"].map(lung_mask)).dropna(subset="mask")
    new = masked.sample(frac=1, random_state=0).drop_duplicates("patient_id")[:films]
    model = fitted(table[~table["patient_id"].isin(new["patient_id"])], "diagnosis")
    inputs = each_case(model, new.drop(columns="mask"))
    cases = [explain_case(model, one) for one in inputs]
    return [
        adding_up(cases),
        in_lungs(cases, list(new["mask"])),
        removal(model, inputs, cases),
        randomised(model, inputs[:20], cases[:20]),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["planted", "real"])
    parser.add_argument("--films", type=int, default=60)
    arguments = parser.parse_args()
    with silence(), tempfile.TemporaryDirectory() as folder:
        if arguments.only != "planted":
            print(*map(markdown, held_out(arguments.films)), sep="\n\n", end="\n\n", flush=True)
        if arguments.only != "real":
            print(markdown(planted(arguments.films, Path(folder))))


if __name__ == "__main__":
    main()
