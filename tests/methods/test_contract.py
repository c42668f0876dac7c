"""What every registered method promises, checked through the public verbs."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
from methods.quick_settings import QUICK_SETTINGS
from sklearn.metrics import roc_auc_score
from support import cases

import hilum
from hilum.cohort.load import read_new
from hilum.encoders.image import ImageEncoder
from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.methods.registry import METHODS
from hilum.parts import parts_within
from hilum.prepare.fields import FieldScales
from hilum.tables.options import FileOptions
from hilum.workflows.results import Training

PATIENTS = 113
"""No layer is this wide, so an axis of this length has an entry per patient."""
RARE_WORD, RARE_WARD, RARE_NUMBER = "zymurgist", "quixotry", 61.728394
INPUTS = {"image": ["image"], "notes": ["notes"], "fields": ["crp", "age", "sex", "ward"]}
PROBABILITIES = ["p_sick", "p_well"]


def with_wards(table):
    return table.assign(ward=np.random.default_rng(0).choice(["east", "west"], len(table)))


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    """Four patients have a word, a ward and a number that no one else has."""
    table = with_wards(cases(tmp_path_factory.mktemp("planted"), patients=PATIENTS))
    table.loc[:3, "notes"] += f" {RARE_WORD}."
    table.loc[:3, ["ward", "crp"]] = RARE_WARD, RARE_NUMBER
    return table


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    """Notes differ in length, so that a batch has padding."""
    table = with_wards(cases(tmp_path_factory.mktemp("new"), patients=60, seed=1))
    table.loc[::7, "notes"] += " Chest pain since the night. Mild wheeze."
    return table


@pytest.fixture(scope="module")
def random_labels(tmp_path_factory):
    """Each patient is there twice, so remembering a scored patient would be rewarded."""
    table = cases(tmp_path_factory.mktemp("random"), patients=160, seed=2)
    table["label"] = np.random.default_rng(0).permutation(table["label"])
    return pd.concat([table, table.assign(age=table["age"] + 1)], ignore_index=True)


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    settings = dict(QUICK_SETTINGS.get(request.param, {}))
    if "image_encoder" in settings:
        settings["image_encoder"] = request.getfixturevalue(settings["image_encoder"])
    return request.param, settings


@dataclass
class Trained:
    training: Training
    folder: Path
    model: object
    answers: pd.DataFrame
    """Of the model that was loaded from the folder, to the new patients."""


@pytest.fixture(scope="module")
def trained(method, planted, new, tmp_path_factory):
    name, settings = method
    folder = tmp_path_factory.mktemp(name) / "model"
    training = hilum.train(
        planted.assign(copy=planted["label"]),
        "label",
        folder,
        method=name,
        settings=settings,
        folds=2,
    )
    model = hilum.load(folder)
    return Trained(training, folder, model, model.predict(new))


def assert_same(answers, expected):
    np.testing.assert_allclose(answers[PROBABILITIES], expected[PROBABILITIES], atol=1e-4)


def test_it_learns_a_planted_signal(trained, new):
    assert roc_auc_score(new["label"] == "sick", trained.answers["p_sick"]) > 0.75
    assert trained.training["auroc"]["low"] > 0.55


def test_it_scores_chance_on_random_labels(method, random_labels):
    name, settings = method
    comparison = hilum.compare(random_labels, "label", methods=name, settings=settings, folds=2)
    # Three standard errors for 80 patients in each class.
    assert comparison["runs"][0]["auroc"]["value"] == pytest.approx(0.5, abs=0.14)


def test_saving_and_loading_change_nothing(trained, new):
    pd.testing.assert_frame_equal(trained.training.predict(new), trained.answers, atol=1e-9, rtol=0)


def test_a_prediction_does_not_depend_on_its_batch(trained, new, tmp_path, monkeypatch):
    for number, rows in enumerate([[0], [1], list(range(20, 0, -1))]):
        # A cache that already held the images' features would hide their batch.
        monkeypatch.setenv("HILUM_CACHE", str(tmp_path / str(number)))
        assert_same(trained.model.predict(new.iloc[rows]), trained.answers.iloc[rows])


@pytest.mark.parametrize("missing", INPUTS)
def test_missing_inputs_work(trained, new, missing):
    columns, some = INPUTS[missing], new.iloc[:8]
    gaps = some.astype(dict.fromkeys(columns, object))
    gaps.loc[:3, columns] = None
    answers = trained.model.predict(gaps)
    assert_same(answers.iloc[4:], trained.answers.iloc[4:8])
    assert_same(answers.iloc[:4], trained.model.predict(some.drop(columns=columns)).iloc[:4])
    if set(trained.model.columns) - set(columns):
        assert (answers["error"] == "").all()
        np.testing.assert_allclose(answers[PROBABILITIES].sum(axis=1), 1)
    else:
        assert answers["error"].iloc[:4].str.startswith("No usable input").all()


def test_the_folder_has_no_pickle(trained):
    readers = {
        ".json": json.loads,
        ".safetensors": safetensors.numpy.load,
        ".html": bytes.decode,
    }
    for path in trained.folder.iterdir():
        assert path.suffix in readers, path.name
        readers[path.suffix](path.read_bytes())


def test_the_folder_names_no_patient(trained, planted):
    content = b"".join(path.read_bytes() for path in trained.folder.iterdir()).lower()
    films = [Path(path).stem for path in planted["image"]]
    secrets = [RARE_WORD, RARE_WARD, str(RARE_NUMBER)[:7], *planted["patient_id"], *films]
    secrets += [*planted["notes"], str(Path(planted["image"][0]).parent)]
    assert [secret for secret in secrets if secret.lower().encode() in content] == []


def test_the_folder_holds_no_patients_features(trained, planted):
    model = trained.model
    cohort = read_new(planted, model.table_schema, FileOptions()).cohort
    inputs = model.scorer.prepared(Inputs(cohort))
    features = []
    for part in parts_within(model):
        if isinstance(part, ImageEncoder):
            features.append(inputs.image_embeddings("image", part).values[:, 0])
        if isinstance(part, FieldScales):
            features.append(part.matrix(part.apply(inputs.cohort)))
    assert features
    for path in trained.folder.glob("*.safetensors"):
        for name, array in safetensors.numpy.load_file(path).items():
            assert PATIENTS not in array.shape, name
            assert not np.isin(array, [RARE_NUMBER, np.float32(RARE_NUMBER)]).any(), name
            for own in features:
                if array.shape[-1:] == own.shape[1:]:
                    rows = array.reshape(-1, 1, own.shape[1])
                    assert not np.isclose(rows, own, rtol=0.01, atol=1e-5).all(axis=2).any(), name


def test_it_is_audited_calibrated_and_reported(trained, method):
    metrics = json.loads((trained.folder / "metrics.json").read_text())
    assert metrics["method"] == method[0]
    assert metrics["inputs"] == trained.model.columns
    assert "label-in-column" in {finding["kind"] for finding in metrics["findings"]}
    assert "copy" not in metrics["inputs"]
    assert metrics["calibration_error"]["value"] is not None
    assert trained.model.scorer.calibration.weights != 1
    assert "Calibration" in (trained.folder / "report.html").read_text()


CAPABILITIES = {
    "auto": {"late_fusion", "image_evidence", "with_offset"},
    "hofn": {"interaction_order", "added_prior"},
    "kg-attention": {"attention", "added_prior"},
    **{name: {"added_prior"} for name in ("pcn2", "marpda", "mlp", "wide-deep", "deepfm")},
}


def check_late_fusion(fusion, predictor, inputs):
    features, present = zip(*(branch.features(inputs) for branch in fusion.branches), strict=True)
    estimates = [each.estimates(own) for each, own in zip(fusion.branches, features, strict=True)]
    present = np.stack(present, axis=1)
    np.testing.assert_allclose(fusion.fuse(estimates, present), predictor.logits(inputs))
    for branch, own in zip(fusion.branches, features, strict=True):
        assert branch.terms is None or len(branch.terms) == own.shape[1]
    first = next(at for at, branch in enumerate(fusion.branches) if branch.is_embedding)
    old = fusion.branches[first].heads[0]
    head = Linear(weights=-old.weights, offset=old.offset)
    estimates[first][0] = head(features[first])
    changed = fusion.with_heads({first: head}).logits(inputs)
    np.testing.assert_allclose(changed, fusion.fuse(estimates, present))
    assert not np.allclose(changed, predictor.logits(inputs))


def check_image_evidence(evidence_of, predictor, inputs):
    """With the image alone, two cases' scores differ as their evidence does."""
    weights, images = np.array([2.0, -1.0]), inputs.only("image")
    embeddings = images.image_embeddings("image", predictor.frozen_image_encoder()).values[:, 0]
    each = [evidence_of(images.take(np.array([at])), "image", weights) for at in range(len(images))]
    totals = [e @ own.slopes - own.baseline.sum() for e, own in zip(embeddings, each, strict=True)]
    scores = predictor.logits(images) @ weights
    assert np.ptp(scores) > 0.1
    np.testing.assert_allclose(np.diff(totals), np.diff(scores), atol=1e-3)


def check_with_offset(shifted, predictor, inputs):
    for given, offset in ((inputs, [1, -1]), (inputs.without(["image"]), [0, 0])):
        assert np.allclose(shifted.logits(given) - predictor.logits(given), offset)


def check_attention(attention, predictor, inputs):
    assert len(attention) == len(inputs)
    for case in attention:
        weights = [*case.images.values(), *(sentence.weight for sentence in case.sentences)]
        assert sum(weights) == pytest.approx(1, abs=0.01)


def check_interaction_order(order, predictor, inputs):
    assert order >= 2
    assert set(INPUTS["fields"]) <= set(predictor.columns())


def check_added_prior(log_prior, predictor, inputs):
    assert log_prior.shape == (2,)
    assert np.exp(log_prior).sum() == pytest.approx(1)


def test_each_declared_capability_works(trained, method, new):
    scorer = trained.model.scorer
    cohort = read_new(new[:12], trained.model.table_schema, FileOptions()).cohort
    predictor, inputs = scorer.predictor, scorer.prepared(Inputs(cohort))
    offered = {
        check_late_fusion: predictor.late_fusion(),
        check_image_evidence: predictor.image_evidence(),
        check_with_offset: predictor.with_offset(np.array([1, -1]), [["image"]]),
        check_attention: predictor.attention(inputs),
        check_interaction_order: predictor.interaction_order(),
        check_added_prior: predictor.added_prior(),
    }
    declared = {check: value for check, value in offered.items() if value is not None}
    names = {check.__name__.removeprefix("check_") for check in declared}
    assert names == CAPABILITIES.get(method[0], set())
    for check, value in declared.items():
        check(value, predictor, inputs)
