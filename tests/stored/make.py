"""Adds to tests/stored/format-N the model folders that it lacks, each with its predictions.

    python tests/stored/make.py

Run it at the release that brings a new format version, method or kind of task. A folder that is
there is never made again: it stands for the models that users have. All data is simulated and every
encoder is random, so the predictions say nothing of accuracy.
"""

import os
import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
import transformers
from PIL import Image
from tokenizers import Tokenizer, models, pre_tokenizers

import hilum
from hilum.methods.registry import METHODS
from hilum.storage import FORMAT_VERSION
from hilum.workflows.simulate import LABEL, simulate
from hilum.workflows.simulate_outcomes import simulate_outcomes

SET = Path(__file__).parent / f"format-{FORMAT_VERSION}"
SIDE = 64
WITH_COMPANION = "auto"
DENSE = {"epochs": 8, "learning_rate": 0.02, "first_width": 16, "second_width": 16}


def encoders(folder):
    torch.manual_seed(0)
    shapes = {
        "vit_tiny_patch16_224": {"embed_dim": 8, "depth": 2, "num_heads": 2, "patch_size": 8},
        "resnet18": {"channels": [4, 4, 8, 8], "layers": [1, 1, 1, 1], "stem_width": 4},
    }
    shapes["resnet18"]["stem_type"] = "deep"
    for name, arguments in shapes.items():
        model = timm.create_model(name, num_classes=0, **arguments)
        timm.models.save_for_hf(model, folder / name, model_args=arguments, safe_serialization=True)
    words = ["[UNK]", "cough", "fever", "crackles", "clear", "no", "breath", "smoker"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(
        folder / "bert"
    )
    config = transformers.BertConfig(
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=8,
        vocab_size=len(words),
        max_position_embeddings=18,
    )
    transformers.BertModel(config).save_pretrained(folder / "bert")
    return (str(folder / name) for name in (*shapes, "bert"))


def trainings(folder):
    """The options of `train`, by the name of the folder."""
    vit, resnet, bert = encoders(folder)
    auto = {"image_encoder": vit, "image_size": SIDE, "trees": 5}
    convolutional = {"image_encoder": resnet, "image_size": SIDE, "frozen_blocks": 3, "epochs": 4}
    settings = {
        "auto": auto,
        "pcn2": {
            "kernels": 2,
            "text_kernels": 8,
            "characters": 128,
            "hidden_width": 16,
            "learning_rate": 0.01,
        },
        "hofn": convolutional | {"deep_width": 8},
        "kg-attention": {
            "image_encoder": vit,
            "image_size": SIDE,
            "embedding_size": 16,
            "heads": 2,
            "q": 4,
            "channels": 8,
            "classifier_width": 2,
            "classifier_rows": 4,
        },
        "marpda": convolutional,
        "forest": {"trees": 10},
        **dict.fromkeys(("mlp", "wide-deep", "deepfm"), DENSE),
    }
    plain = {name: {"method": name, "settings": settings.get(name, {})} for name in METHODS}
    decided = {"sensitivity": 0.9, "prevalence": 0.3, "coverage": 0.8}
    return plain | {
        "auto-text-encoder": {"settings": auto, "text_encoder": bert, **decided},
        "auto-local-head": {"settings": auto | {"local_head": True}},
    }


def small_table(folder, name, patients, seed, brightness=1.0):
    table = pd.read_csv(simulate(folder, patients, seed, name), dtype={"patient_id": str})
    for path in table["image"]:
        picture = Image.open(folder / path).resize((SIDE, SIDE))
        picture.point(lambda level: level * brightness).save(folder / path, optimize=True)
    table.to_csv(folder / f"{name}.csv", index=False)
    return table


def as_clips(folder, table):
    """Each film becomes a clip of two frames, so that the model gets a lesion detector too."""
    for path in table["image"]:
        frame = Image.open(folder / path)
        frame.save(folder / f"{path}.gif", save_all=True, append_images=[frame.rotate(5)])
    table.assign(image=table["image"] + ".gif").to_csv(folder / "clips.csv", index=False)
    return folder / "clips.csv"


def with_corner_marks(folder, table):
    """A mark on the films of one class, so that the model blanks and crops."""
    for path, marked in zip(table["image"], table[LABEL] == table[LABEL][0], strict=True):
        frame = Image.open(folder / path)
        if marked:
            frame.paste(255, (1, 1, SIDE // 8, SIDE // 8))
        frame.save(folder / f"{path}.marked.png")
    table.assign(image=table["image"] + ".marked.png").to_csv(folder / "marked.csv", index=False)
    return folder / "marked.csv"


def write_cases(scratch, training):
    """New patients, some with gaps and odd values, and last two who were in training."""
    new = small_table(scratch, "new", patients=10, seed=3)
    new.loc[0, "image"] = new.loc[1, "notes"] = None
    new.loc[2, ["age", "sex", "temperature", "crp"]] = np.nan
    new.loc[3, ["sex", "temperature"]] = "X", 99
    new.loc[4, "notes"] = (
        "Suspected pneumonia. No fever, but a cough. Crackles over the lower lobe."
    )
    cases = pd.concat([new, training.drop_duplicates("patient_id")[:2]])
    (SET / "images").mkdir(parents=True)
    for path in cases["image"].dropna():
        shutil.copyfile(scratch / path, SET / path)
    cases.to_csv(SET / "cases.csv", index=False)


def keep(made):
    """Reports are most of a small folder's size, and nothing reads them."""
    names = [made.name, *([f"{made.name}.private"] if made.name == WITH_COMPANION else [])]
    for name in names:
        shutil.copytree(made.with_name(name), SET / name, ignore=shutil.ignore_patterns("*.html"))
        if made.name != WITH_COMPANION:
            (SET / name / "metrics.json").unlink(missing_ok=True)
    answers = hilum.predict(SET / made.name, SET / "cases.csv")
    answers.to_csv(SET / "predictions" / f"{made.name}.csv", index=False, float_format="%.6f")


def main(scratch):
    os.environ.update(HILUM_CACHE=str(scratch), HILUM_DEVICE="cpu", HILUM_PRECISION="float32")
    training = small_table(scratch, "training", patients=60, seed=1)
    small_table(scratch, "target", patients=60, seed=2, brightness=0.7)
    if not (SET / "cases.csv").exists():
        write_cases(scratch, training)
    (SET / "predictions").mkdir(exist_ok=True)
    table, chosen = scratch / "training.csv", trainings(scratch)
    runs = {name: (table, options | {"label": LABEL}) for name, options in chosen.items()}
    runs["auto-local-head"] = as_clips(scratch, training), runs["auto-local-head"][1]
    runs["auto-blanked"] = with_corner_marks(scratch, training), runs["auto"][1]
    for path, outcome in simulate_outcomes(table):
        runs[f"auto-{path.stem}"] = path, chosen["auto"] | outcome
    for name, (path, options) in runs.items():
        if not (SET / name).exists():
            hilum.train(path, out=scratch / name, folds=2, **options)
            keep(scratch / name)
    if not (SET / "auto-adapted").exists():
        hilum.adapt(SET / "auto", scratch / "target.csv", out=scratch / "auto-adapted")
        keep(scratch / "auto-adapted")
    if not (SET / "auto-refitted").exists():
        out = scratch / "auto-refitted"
        hilum.adapt(SET / "auto-local-head", scratch / "target.csv", out=out, use_labels=True)
        keep(out)
    if not (SET / "auto-onnx").exists():
        hilum.export(SET / "auto-text-encoder", scratch / "auto-onnx")
        keep(scratch / "auto-onnx")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
