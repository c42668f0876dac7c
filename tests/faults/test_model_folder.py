"""Damaged and wrongly edited model folders. Only a `HilumError` may come out."""

import json
import random
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from faults.runs import ROUNDS

import hilum
from hilum import HilumError
from hilum.model.private import TrainingPatients
from hilum.storage import ARRAYS, MANIFEST, read_part, write_part
from hilum.workflows.evaluate.run import training_patients

STORED = Path(__file__).parents[1] / "stored" / "format-1"
CASES = STORED / "cases.csv"
MODELS = sorted(path.stem for path in (STORED / "predictions").iterdir())
ODD_VALUES = [None, True, -1, 0, 3, 0.5, "", "x", "array-1", [], [1], ["x"], {}, {"x": 1}, "NaN"]
ODD_ARRAYS = [
    lambda array: array.ravel()[:0],
    lambda array: array.ravel()[:-1],
    lambda array: array.ravel()[:1],
    lambda array: array[None],
    lambda array: np.asarray(array.sum()),
    lambda array: np.atleast_1d(array)[::-1],
    lambda array: np.atleast_1d(array)[:-1],
    lambda array: array.astype(np.int32 if array.dtype.kind == "f" else np.float32),
    lambda array: array.astype(bool),
    lambda array: np.full(array.shape, np.nan),
]


def copied(name, home):
    shutil.rmtree(home / name, ignore_errors=True)
    return Path(shutil.copytree(STORED / name, home / name))


def manifest_of(folder):
    return json.loads((folder / MANIFEST).read_bytes())


def sealed(folder, manifest):
    """Writes the manifest with its checksums made right again."""
    for name in manifest["checksums"]:
        manifest["checksums"][name] = f"{zlib.crc32((folder / name).read_bytes()):08x}"
    manifest["content_checksum"] = f"{zlib.crc32(json.dumps(manifest['content']).encode()):08x}"
    (folder / MANIFEST).write_text(json.dumps(manifest))


def change_array(folder, key, change, file=ARRAYS):
    arrays = safetensors.numpy.load((folder / file).read_bytes())
    arrays[key] = np.array(change(arrays[key]), order="C")
    (folder / file).write_bytes(safetensors.numpy.save(arrays))


def places(value):
    """Each container and key, with few from a long list."""
    keys = value if isinstance(value, dict) else range(len(value))[:2]
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def edit(folder, draws):
    manifest = manifest_of(folder)
    if draws.random() < 0.6:
        container, key = draws.choice(list(places(manifest["content"])))
        if draws.random() < 0.2:
            del container[key]
        else:
            container[key] = draws.choice(ODD_VALUES)
    elif draws.random() < 0.15:
        path = folder / draws.choice(list(manifest["checksums"]))
        path.write_bytes(path.read_bytes()[: draws.randrange(path.stat().st_size)])
    else:
        file = draws.choice([ARRAYS] * 3 + [path.name for path in folder.glob("*.safetensors")])
        key = draws.choice(sorted(safetensors.numpy.load((folder / file).read_bytes())))
        with np.errstate(invalid="ignore"):
            change_array(folder, key, draws.choice(ODD_ARRAYS), file)
    sealed(folder, manifest)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("seed", range(4 * ROUNDS))
def test_an_edited_model_is_refused_or_gives_probabilities(name, seed, tmp_path):
    edit(folder := copied(name, tmp_path), random.Random(f"{name} {seed}"))
    with suppress(HilumError):
        answers = hilum.predict(folder, CASES)
        scored = answers[answers["error"] == ""].filter(regex="^p_")
        np.testing.assert_allclose(scored.sum(axis=1), 1, rtol=1e-5)


@pytest.mark.parametrize("seed", range(7 * ROUNDS))
def test_an_edited_private_folder_is_refused_or_used(seed, tmp_path):
    edit(copied("auto.private", tmp_path), random.Random(seed))
    with suppress(HilumError):
        assert hilum.evaluate(copied("auto", tmp_path), CASES)["cases"] >= 12


@pytest.mark.parametrize("name", ["auto", "auto.private"])
def test_plain_damage_is_refused_or_changes_nothing(name, tmp_path):
    draws, folder = random.Random(0), copied(name, tmp_path)
    kind = TrainingPatients if name.endswith("private") else type(hilum.load(folder))
    original, refused = manifest_of(folder), 0
    for _ in range(100 * ROUNDS):
        path = folder / draws.choice([MANIFEST, *original["checksums"]])
        whole = path.read_bytes()
        at = draws.randrange(min(len(whole), draws.choice([200, 10**9])))
        flipped = bytes([whole[at] ^ 1 << draws.randrange(8)])
        tail = draws.choice(
            [b"", flipped + whole[at + 1 :], bytes(len(whole) - at), whole[at + 1 :]]
        )
        path.write_bytes(whole[:at] + tail)
        try:
            read_part(kind, folder)
            assert path.read_bytes() == whole or manifest_of(folder) == original
            assert path.read_bytes() == whole or path.name == MANIFEST
        except HilumError:
            refused += 1
        path.write_bytes(whole)
    assert refused > 80 * ROUNDS


@pytest.mark.parametrize("text", ["", "[]", "null", "[" * 10**5, '{"format_version": 1}'], ids=len)
def test_a_manifest_of_another_shape_is_refused(text, tmp_path):
    (tmp_path / MANIFEST).write_text(text)
    with pytest.raises(HilumError, match="damaged"):
        hilum.load(tmp_path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "path", "change", "message"),
    [
        ("tree", "scorer.predictor.head.forest.children", lambda each: each[::-1], "before its"),
        ("tree", "scorer.calibration.offset", lambda each: each[:1], "shape"),
        ("tree", "conformal.thresholds", lambda each: each[:9], "shape"),
        ("tree", "familiarity.fields.mean", lambda each: each[:1], "shape"),
        ("tree", "trained_shares", lambda each: each * np.nan, "not numbers"),
        ("tree", "scorer.predictor.head.forest.value", np.negative, "FloatingPointError"),
        ("mlp", "scorer.predictor.head.log_prior", lambda each: each[:1], "shape"),
        ("svm", "scorer.predictor.head.weights", lambda each: each[:-1], "failed on these cases"),
    ],
)
def test_an_array_that_does_not_fit_is_named(name, path, change, message, tmp_path):
    manifest = manifest_of(folder := copied(name, tmp_path))
    key = manifest["content"]
    for step in path.split("."):
        key = key[step]
    change_array(folder, key, change)
    sealed(folder, manifest)
    with pytest.raises(HilumError, match=message):
        hilum.predict(folder, CASES)


def test_a_model_never_runs_the_network_of_one_that_replaced_it(tmp_path):
    opened = hilum.load(folder := copied("mlp", tmp_path))
    file = "network-0.safetensors"
    change_array(folder, "deep.0.weight", np.negative, file)
    with pytest.raises(HilumError, match="since it was opened"):
        opened.predict(CASES)


def test_a_private_folder_opens_only_beside_its_own_model(tmp_path):
    patients = training_patients(hilum.load(STORED / "auto"))
    write_part(patients, tmp_path / "tree.private", beside=copied("tree", tmp_path))
    assert training_patients(hilum.load(tmp_path / "tree")).ids == patients.ids
    shutil.copytree(STORED / "svm", tmp_path / "tree", dirs_exist_ok=True)
    with pytest.raises(HilumError, match="another model"):
        hilum.evaluate(tmp_path / "tree", pd.read_csv(CASES).drop(columns="image"))
