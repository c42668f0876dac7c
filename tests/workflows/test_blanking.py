import numpy as np
import pandas as pd
import pytest
from checks.planted import film
from PIL import Image

import hilum


def table_in(folder, change):
    random, rows = np.random.default_rng(0), []
    for case in range(80):
        frame = film(random)
        if case % 2:
            change(frame)
        Image.fromarray(frame).save(folder / f"{case}.png")
        rows.append({"image": str(folder / f"{case}.png"), "label": ["well", "sick"][case % 2]})
    return pd.DataFrame(rows)


def mark(frame):
    frame[2:30, 2:30] = 255


def auroc(model):
    return model.metrics["auroc"]["value"]


def test_a_corner_mark_scores_at_chance(tmp_path, tiny_resnet):
    table = table_in(tmp_path, mark)
    assert auroc(hilum.train(table, "label", image_encoder=tiny_resnet)) < 0.65
    assert auroc(hilum.train(table, "label", image_encoder=tiny_resnet, no_blank=True)) > 0.9


def test_a_saved_model_reads_the_lung_base_and_not_the_corner(tmp_path, tiny_resnet):
    def ill(frame):
        mark(frame)
        frame[155:180][frame[155:180] < 100] = 255

    table = table_in(tmp_path, ill)
    assert auroc(hilum.train(table, "label", tmp_path / "model", image_encoder=tiny_resnet)) > 0.9
    model, frame = hilum.load(tmp_path / "model"), np.array(Image.open(table["image"][0]))
    mark(frame)
    Image.fromarray(frame).save(tmp_path / "marked.png")
    new = pd.DataFrame({"image": [table["image"][0], str(tmp_path / "marked.png")]})
    plain, marked = model.predict(new)["p_sick"]
    assert plain == pytest.approx(marked, abs=1e-6)

    (shown,) = hilum.explain(model, table, 2)["images"][0]["frames"]
    heat = np.array(shown["map"])
    assert heat.any() and not heat[0].any() and shown["outline"]


def test_evaluate_leaves_out_changed_copies_of_training_pictures(tmp_path, tiny_resnet):
    table = table_in(tmp_path, mark)
    hilum.train(table[:50], "label", tmp_path / "model", image_encoder=tiny_resnet)
    for path in table["image"][:6]:
        image = Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        image.rotate(12).crop((15, 10, 215, 210)).save(path)
    metrics = hilum.evaluate(tmp_path / "model", pd.concat([table[:6], table[50:]]))
    assert (metrics["seen_in_training"]["patients_left_out"], metrics["cases"]) == (6, 30)


def test_a_cropped_film_is_mapped_on_the_whole_film(tmp_path, tiny_encoder):
    def ill(frame):
        mark(frame)
        frame[60:84, 60:84] = 255

    table = table_in(tmp_path, ill)
    models = {tmp_path / "cropped": True, tmp_path / "whole": False}
    for model, crop in models.items():
        settings = {"crop": crop, "local_head": True}
        hilum.train(table, "label", model, image_encoder=tiny_encoder, folds=2, settings=settings)
    cropped, whole = (hilum.predict(model, table)["p_sick"] for model in models)
    assert (cropped != whole).all()  # Neither was given the other's features by the cache.

    (image,) = hilum.explain(tmp_path / "cropped", table, 2)["images"]
    heat = np.array(image["frames"][0]["map"])
    peak = (np.array(np.unravel_index(heat.argmax(), heat.shape)) + 0.5) / len(heat) * 224
    assert np.abs(peak - 72).max() < 12
    assert heat.sum() == pytest.approx(image["evidence"], abs=0.005)
