"""What one case's explanation holds, for every method and kind of input."""

import base64
import io
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import timm
from attribution.planted_cases import (
    HEIGHT,
    PLACES,
    WIDTH,
    first_map,
    fitted,
    inputs_of,
    lesion_film,
    lesion_table,
)
from methods.quick_settings import QUICK_SETTINGS, TINY_RESNET, TINY_VIT
from PIL import Image
from support import cases

import hilum
from hilum.attribution import words
from hilum.attribution.case import explain_case
from hilum.methods.registry import METHODS
from hilum.prepare.blanking import Blanking
from hilum.report.explanation import render_case


@pytest.fixture(scope="module")
def encoders(tiny_encoder, tmp_path_factory):
    arguments = {"channels": [8, 8, 16, 16], "layers": [1, 1, 1, 1]}
    folder = tmp_path_factory.mktemp("encoder") / "resnet"
    resnet = timm.create_model("resnet18", num_classes=0, **arguments)
    timm.models.save_for_hf(resnet, folder, model_args=arguments, safe_serialization=True)
    return {TINY_VIT: tiny_encoder, TINY_RESNET: str(folder)}


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return cases(
        tmp_path_factory.mktemp("cases"), patients=60, classes=("pneumonia", "well", "flu")
    )


@pytest.fixture(scope="module")
def model(table, tiny_encoder):
    return fitted(table, image_encoder=tiny_encoder, settings={"trees": 10})


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return lesion_table(tmp_path_factory.mktemp("films"), 40, seed=0)


@pytest.fixture(scope="module")
def seer(films, tiny_encoder):
    return fitted(films, image_encoder=tiny_encoder, no_blank=True)


def pictures_in(page, kind):
    encoded = (part.partition('"')[0] for part in page.split(f"data:image/{kind};base64,")[1:])
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in encoded]


@pytest.mark.parametrize("method", METHODS)
def test_every_method_is_explained_with_the_answer_of_predict(method, table, encoders):
    settings = dict(QUICK_SETTINGS.get(method, {}))
    if "image_encoder" in settings:
        settings["image_encoder"] = encoders[settings["image_encoder"]]
    if "epochs" in settings:
        settings |= {"epochs": 1, "min_epoch_steps": 1}
    model = fitted(table[:36], method, settings=settings)
    case = hilum.explain(model, table, 40)
    answer = model.predict(table[39:40]).iloc[0]
    assert case["prediction"] == answer["prediction"]
    assert "|".join(case["prediction_set"]) == answer["prediction_set"]
    for name, share in case["probabilities"].items():
        assert share == pytest.approx(answer[f"p_{name}"], abs=1e-3)
    shown = [part["column"] for part in (*case["images"], *case["notes"])]
    assert sorted(shown + [field["name"] for field in case["fields"]]) == sorted(model.columns)
    json.dumps(case.data, allow_nan=False)
    page = case.report()
    assert ("Interactions" in page) == (method == "hofn")
    assert ("Meta-path" in page) == ("Image or sentence" in page) == (method == "kg-attention")
    assert hilum.explain(
        model, table[:1].assign(image=None) if method != "marpda" else table[:1]
    ).report()


def test_an_inputs_evidence_is_what_predict_shows_without_it(model, table):
    options = {"prevalence": {"flu": 0.02}}
    case = hilum.explain(model, table, 1, towards="FLU", **options)
    notes = next(row for row in case["inputs"] if row["name"] == "notes")
    whole, without, alone = (
        model.predict(each, **options)["p_flu"].iloc[0]
        for each in (table[:1], table[:1].assign(notes=""), table[:1][["notes"]])
    )
    assert (notes["without"], notes["alone"]) == pytest.approx((without, alone), abs=1e-3)
    ratio = whole / (1 - whole) * (1 - without) / without
    assert notes["evidence"] == pytest.approx(np.log(ratio), abs=0.01)


@pytest.mark.parametrize(
    ("note", "removed"),
    [
        ("Crackles. Known PNEUMONIA, chest  pain;\nno fever. <b>x</b>", ["PNEUMONIA"]),
        ("咳嗽三天，肺炎伴发热 crackles", ["肺炎"]),
        ("Pneumonia.", ["Pneumonia"]),
        ("ﬁne crackles, ½ night", []),
    ],
)
def test_a_note_is_shown_as_written_with_masked_names_removed(model, table, note, removed):
    case = hilum.explain(model, table[:1].assign(notes=note), 1, towards="pneumonia")
    pieces = case["notes"][0]["pieces"]
    assert "".join(piece["text"] for piece in pieces) == note
    gone = [piece for piece in pieces if piece["removed"]]
    assert len(gone) == len(removed) == case.report().count("<del title")
    assert all(
        name in piece["text"] and not piece["evidence"]
        for name, piece in zip(removed, gone, strict=True)
    )
    assert all(piece["evidence"] > 0 for piece in pieces if piece["text"].lower() == "crackles")
    assert "<b>x" not in case.report()


def test_a_words_evidence_is_what_predict_shows_without_it(model, table):
    case = table[:1].assign(notes="crackles, mild cough, cough and zzz pain.")
    found = hilum.explain(model, case, 1, towards="flu")["notes"][0]["words"]
    shortened = [case.assign(notes=case["notes"].str.replace(row["word"], "")) for row in found]
    chances = model.predict(pd.concat([case, *shortened]))["p_flu"].to_numpy()
    odds = np.log(chances / (1 - chances))
    np.testing.assert_allclose([row["evidence"] for row in found], odds[0] - odds[1:], atol=0.005)


def test_a_network_gets_a_note_of_very_many_words_in_runs(table, monkeypatch):
    monkeypatch.setattr(words, "MAX_VARIANTS", 2)
    settings = {"epochs": 1, "min_epoch_steps": 1}
    model = fitted(table[["notes", "label"]], "kg-attention", settings=settings)
    case = hilum.explain(model, pd.DataFrame({"notes": ["Mild cough, chest pain"]}), 1)
    assert {row["word"] for row in case["notes"][0]["words"]} == {"Mild cough", "chest pain"}


def test_an_upload_leaves_nothing_behind(seer, films, tmp_path, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path))
    inputs = inputs_of(seer, films[:1])
    from_file = explain_case(seer, inputs)
    inputs.cohort.images["image"][0] = inputs.cohort.images["image"][0].read_bytes()
    assert explain_case(seer, inputs) == from_file
    assert not list(tmp_path.iterdir())


def test_cases_explained_at_once_do_not_mix(seer, films):
    each = [inputs_of(seer, films[row : row + 1]) for row in range(8)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda inputs: explain_case(seer, inputs), each))
    for inputs, case in zip(each, together, strict=True):
        np.testing.assert_allclose(
            first_map(case), first_map(explain_case(seer, inputs)), atol=1e-4
        )


def test_the_page_keeps_the_films_shape_and_leaves_blanked_margins_clear(seer, films):
    scorer = seer.scorer.model_copy(update={"blanking": {"image": Blanking(margin=0.15)}})
    case = hilum.explain(seer.model_copy(update={"scorer": scorer}), films, 1)
    heat = first_map(case)
    assert heat[1:-1, 1:-1].all()
    assert not heat[[0, -1]].any() and not heat[:, [0, -1]].any()
    page = case.report()
    film, overlay = pictures_in(page, "jpeg")[0], pictures_in(page, "png")[0]
    assert film.width / film.height == pytest.approx(WIDTH / HEIGHT, abs=0.01)
    opacity = np.asarray(overlay.convert("RGBA"))[..., 3]
    assert opacity.any() and not opacity[:33].any() and not opacity[:, -33:].any()
    assert "<script" not in page and "http" not in page.replace("http-equiv", "")


def test_an_image_without_weight_is_said_to_count_for_nothing(seer, films):
    calibration = seer.scorer.calibration.model_copy(update={"weights": np.zeros(1)})
    scorer = seer.scorer.model_copy(update={"calibration": calibration})
    blind = hilum.explain(seer.model_copy(update={"scorer": scorer}), films, 1)
    assert "counted for nothing" in blind.report() and "counted for nothing" in repr(blind)
    assert not pictures_in(blind.report(), "png")
    assert "counted for nothing" not in hilum.explain(seer, films, 1).report()


def test_the_deciding_frames_of_a_clip_are_those_with_the_lesion(seer, tmp_path):
    random = np.random.default_rng(0)
    frames = [lesion_film(random, PLACES[0] if index in (1, 2, 5) else None) for index in range(6)]
    frames[0].save(tmp_path / "clip.gif", save_all=True, append_images=frames[1:])
    clip = pd.DataFrame({"image": [str(tmp_path / "clip.gif")]})
    case = hilum.explain(seer, clip, 1, towards="lesion")
    image = case["images"][0]
    expected = {2, 3, 6} if case["inputs"][0]["evidence"] > 0 else {1, 4, 5}
    assert {frame["frame"] for frame in image["frames"]} == expected
    assert set(np.argsort(image["frame_evidence"])[3:]) == {1, 2, 5}
    assert sum(image["frame_evidence"]) == pytest.approx(case["inputs"][0]["evidence"], abs=1e-3)
    assert len(pictures_in(render_case(case.data), "png")) == 3


def test_a_convolutional_encoder_gets_a_map_of_its_patches(films, encoders):
    model = fitted(films, image_encoder=encoders[TINY_RESNET], no_blank=True)
    case = hilum.explain(model, films, 1)
    assert case["images"][0]["technique"] == "patches"
    assert first_map(case).shape == (14, 14)


def test_an_export_is_explained_without_pytorch(seer, films, tmp_path):
    hilum.export(seer, tmp_path / "onnx")
    films[:1].to_csv(tmp_path / "new.csv", index=False)
    script = "import sys; sys.modules['torch'] = None; from hilum.cli.app import main; main()"
    command = [sys.executable, "-c", script, "explain", "onnx", "new.csv", "--row", "1", "--json"]
    case = json.loads(subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout)
    assert case["images"][0]["technique"] == "patches" and case["images"][0]["counted"]
    assert first_map(case).sum() == pytest.approx(case["inputs"][0]["evidence"], abs=0.01)
    original = hilum.explain(seer, films, 1)
    assert np.corrcoef(first_map(case).ravel(), first_map(original).ravel())[0, 1] > 0.95
    assert case["probabilities"] == pytest.approx(original["probabilities"], abs=0.05)
