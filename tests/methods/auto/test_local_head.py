"""The local head: its maths, and that it finds what pooled features miss, in any kind of task."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
from attribution.planted_cases import first_map, fitted, inputs_of
from PIL import Image
from scipy.special import logsumexp
from sklearn.metrics import roc_auc_score

import hilum
from hilum.console import silence
from hilum.encoders.pretrained import image_encoder
from hilum.methods.auto import AutoSettings
from hilum.methods.auto.detector import fit_detector
from hilum.methods.auto.experts import ExpertData
from hilum.methods.auto.local_network import SHARPNESS, LocalNetwork
from hilum.methods.inputs import Inputs
from hilum.methods.table_size import count_frames
from hilum.storage import write_part
from hilum.tasks.classes import Classes
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.setup import Setup
from hilum.workflows.options import TrainOptions

SIDE, CELL = 224, 32


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    network = LocalNetwork(np.random.default_rng(0).normal(size=(16, 6)).astype("f4"), 2.0, 3)
    for weights in network.parameters():
        weights.data.normal_(0, 0.3)
    return network.eval()


def patches(frames, seed=0):
    random = np.random.default_rng(seed)
    return random.integers(-9, 9, (frames, 16, 6), np.int8), random.random(frames, np.float32)


def test_numpy_scores_a_case_as_pytorch_does_whatever_its_batch(network):
    cases, head = [patches(frames, frames) for frames in (1, 5, 2)], network.stored()
    ours = [head.pooled(head.scores(*case)) for case in cases]
    np.testing.assert_allclose(ours, network(cases).detach(), atol=1e-4)


def test_the_patches_of_all_frames_are_pooled_alike_and_their_parts_add_up(network):
    head = network.stored()
    scores = head.scores(*patches(4))
    pooled = logsumexp(SHARPNESS * scores.reshape(64, 3), axis=0, b=1 / 64) / SHARPNESS
    np.testing.assert_allclose(head.pooled(scores), pooled, atol=1e-5)
    parts = head.contributions(scores)
    np.testing.assert_allclose(parts.sum(axis=(0, 1)), pooled, atol=1e-4)
    assert (np.sign(parts) == np.sign(scores)).all()
    assert not head.contributions(0 * scores).any()


def test_patch_features_come_back_from_the_cache_within_half_a_step(tiny_encoder):
    encoder = image_encoder(tiny_encoder, patches=True)
    frame = np.random.default_rng(0).integers(256, size=(SIDE, SIDE), dtype=np.uint8)
    rows = encoder.rows_in(encoder.packed(encoder.encode(frame[None])))
    whole, steps = encoder.patches_in(rows)
    exact = np.mean([places for _, places in encoder.levels(frame)], axis=0)
    assert np.abs(whole * steps[0] - exact).max() <= 0.51 * steps[0] < exact.std() / 7
    plain = image_encoder(tiny_encoder).encode(frame[None])
    np.testing.assert_allclose(encoder.embeddings_in(rows), plain, atol=1e-5)


def test_it_is_used_from_a_thousand_frames_unless_it_is_set():
    def chosen(frames, **given):
        settings = AutoSettings(**given).for_frames(frames)
        return settings.local_head, settings.image_size

    assert [chosen(999), chosen(1000)] == [(False, 224), (True, 280)]
    assert chosen(5000, local_head=False) == (False, 224)
    assert chosen(10, local_head=True, image_size=112) == (True, 112)


def striped(folder, count, seed):
    """Every cell has a shade of its own. In odd rows, one cell is striped."""
    random, rows = np.random.default_rng(seed), []
    for case in range(count):
        pixels = np.kron(random.uniform(60, 190, (7, 7)), np.ones((CELL, CELL)))
        down, across = random.integers(1, 6, 2)
        if case % 2:
            pixels[down * CELL :, across * CELL :][:CELL:2, :CELL] += 60
        path = folder / f"{random.integers(10**9)}.png"
        Image.fromarray(pixels.astype("u1")).save(path)
        rows.append({"image": str(path), "lesion": case % 2, "cell": down * 7 + across})
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return striped(tmp_path_factory.mktemp("striped"), 160, seed=0)


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    return striped(tmp_path_factory.mktemp("new"), 40, seed=1)


@pytest.fixture(scope="module")
def options(tiny_encoder):
    settings = {"local_head": True, "image_size": SIDE}
    return {"image_encoder": tiny_encoder, "settings": settings, "no_blank": True}


@pytest.fixture(scope="module")
def model(films, options):
    return fitted(
        films[["image"]].assign(label=films["lesion"].map(["no", "yes"].__getitem__)), **options
    )


def test_a_patient_counts_once_and_a_clip_by_its_frames(read, films, tmp_path):
    frames = [Image.open(path) for path in films["image"][:5]]
    frames[0].save(tmp_path / "clip.gif", save_all=True, append_images=frames[1:])
    table = films[:24].assign(patient_id=np.arange(24) // 2, label=["a", "a", "b", "b"] * 6)
    assert count_frames(Inputs(read(table).cohort)) == 12
    assert count_frames(Inputs(read(table.assign(image=tmp_path / "clip.gif")).cohort)) == 60


def test_the_head_alone_finds_a_small_lesion_and_the_map_shows_where(model, new):
    member = model.scorer.predictor.members[1]
    assert member.source.kind == "patches"
    estimates, _ = member.source.features(model.scorer.prepared(inputs_of(model, new[["image"]])))
    assert roc_auc_score(new["lesion"], estimates @ [-1, 1]) > 0.95
    for row in (2, 4, 6):
        case = hilum.explain(model, new[["image"]], row, towards="yes")
        assert first_map(case).argmax() == new["cell"][row - 1]
        assert first_map(case).sum() == pytest.approx(case["inputs"][0]["evidence"], abs=0.01)


def test_a_saved_model_predicts_the_same_without_pytorch(model, new, tmp_path):
    write_part(model, tmp_path / "model")
    new[["image"]].to_csv(tmp_path / "new.csv", index=False)
    script = "import sys; sys.modules['torch'] = None; from hilum.cli.app import main; main()"
    command = [sys.executable, "-c", script, "predict", "model", "new.csv", "--out", "out.csv"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    saved = pd.read_csv(tmp_path / "out.csv")["p_yes"]
    np.testing.assert_allclose(saved, model.predict(new[["image"]])["p_yes"], atol=1e-3)


@pytest.mark.parametrize("kind", ["multilabel", "ordinal", "regression", "survival"])
def test_it_learns_every_kind_of_task(kind, films, options):
    random, lesion = np.random.default_rng(0), films["lesion"].to_numpy()
    coin = random.integers(2, size=len(films))
    label, more = {
        "multilabel": (np.array(["none", "other", "spot", "spot|other"])[2 * lesion + coin], {}),
        "ordinal": (np.array(list("abcd"))[2 * lesion + coin], {"order": list("abcd")}),
        "regression": (3 * lesion + random.normal(size=len(films)), {}),
        "survival": (
            (random.random(len(films)) < 0.1 + 0.8 * lesion).astype(int),
            {"follow_up": "days"},
        ),
    }[kind]
    table = films[["image"]].assign(label=label)
    if kind == "survival":
        table["days"] = np.where(label, random.integers(1, 100, len(films)), 100)
    with silence():
        chosen = TrainOptions(label="label", **options, **more)
        setup = Setup.of(table, chosen)
        fit = Fitter(setup, MethodConfig.of("auto", chosen)).fit(np.arange(len(films)) < 120)
    source, task = fit.scorer.predictor.members[1].source, setup.cohort.task
    estimates, _ = source.features(fit.scorer.prepared(setup.inputs.take(np.arange(120, 160))))
    assert task.kind == kind
    output = task.explained().index("spot") if kind == "multilabel" else 0
    assert roc_auc_score(lesion[setup.cohort.rows[120:]], estimates[:, output]) > 0.9


def simulated_volumes(lesion, look_alikes=0):
    """Patch features of 16 frames. Patients differ far more than three patches can show."""
    random, cases = np.random.default_rng(0), []
    look = random.normal(size=24)
    for has in lesion:
        features = random.normal(size=(16, 49, 24)) + random.normal(0, 0.3, 24)
        start, place = random.integers(14), random.integers(49)
        features[start : start + 3, place] += has * 1.5 * look
        for _ in range(look_alikes):
            features[random.integers(16), random.integers(49), :18] += 2 * look[:18]
        cases.append((np.rint(4 * features).astype(np.int8), np.full(16, 0.25, np.float32)))
    return cases


def volume_data(labels):
    task = Classes(label="y", classes=("clear", "lesion"))
    return ExpertData(task, np.zeros((len(labels), 1)), labels[:, None], np.arange(len(labels)))


def test_the_detector_finds_three_patches_among_800_and_ignores_the_class_without_any():
    lesion = np.arange(100) % 2
    cases = simulated_volumes(lesion)
    detector, held_out, weights = fit_detector(cases[:40], volume_data(lesion[:40]), 0)
    assert roc_auc_score(lesion[:40], held_out[:, 1]) > 0.95
    assert roc_auc_score(lesion[40:], detector(cases[40:])[:, 1]) > 0.95
    assert weights[0] * held_out[:, 0].std() < 0.2 * weights[1] * held_out[:, 1].std()


def test_the_detector_tells_a_lesion_from_look_alikes_that_every_case_has():
    lesion = np.arange(120) % 2
    cases = simulated_volumes(lesion, look_alikes=3)
    detector, _, _ = fit_detector(cases[:60], volume_data(lesion[:60]), 0)
    assert roc_auc_score(lesion[60:], detector(cases[60:])[:, 1]) > 0.85


def test_the_detector_is_no_better_than_chance_out_of_fold_on_random_labels():
    cases, labels = simulated_volumes(np.zeros(200)), np.arange(200) % 2
    _, held_out, _ = fit_detector(cases, volume_data(labels), 0)
    assert roc_auc_score(labels, held_out[:, 1]) < 0.62


def test_no_detector_is_made_of_a_few_patients():
    lesion = (np.arange(40) < 4).astype(int)
    detector, _, _ = fit_detector(simulated_volumes(lesion), volume_data(lesion), 0)
    assert not detector.weights[:, 1].any() and detector.weights[:, 0].any()
