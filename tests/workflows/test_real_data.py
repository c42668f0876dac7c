"""The default encoder on real films."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import hilum


@pytest.fixture(scope="module")
def cohen(data):
    return hilum.train(data / "cohen" / "diagnosis.csv", "diagnosis", no_blank=True)


def test_accuracy_and_findings(cohen):
    assert cohen["auroc"]["value"] >= 0.88
    found = {finding["kind"] for finding in cohen["findings"] if finding["severity"] != "note"}
    assert {"label-in-text", "site-confounding", "duplicate-images"} <= found


def test_ct_slices_are_unlike_films(cohen, data):
    slices = sorted((data / "ct-lung-masks" / "images").iterdir())[:16]
    films = sorted((data / "nih" / "images").iterdir())[:16]
    answers = cohen.predict(pd.DataFrame({"image": slices + films}))
    flags = answers["unfamiliar_inputs"].fillna("").str.contains("image")
    assert flags[:16].all()
    assert flags[16:].sum() <= 1


def test_a_large_jpeg_and_its_lossless_copy_agree(cohen, data, tmp_path):
    original = data / "full-resolution" / "cohen__0cea09eb.jpg"
    with Image.open(original) as picture:
        deep = np.asarray(picture.convert("L")).astype("u2") * 16
    Image.fromarray(deep).save(tmp_path / "copy.tiff")
    first, second = cohen.predict(pd.DataFrame({"image": [original, tmp_path / "copy.tiff"]}))[
        "p_other"
    ]
    assert first == pytest.approx(second, abs=0.02)


def test_lab_values_as_published(data):
    assert hilum.train(data / "ictcf" / "severity.csv", "Morbidity")["auroc"]["value"] >= 0.78
