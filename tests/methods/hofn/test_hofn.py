from dataclasses import replace

import numpy as np
import pytest
import torch
from training.planted import cells, cohort_of, fit_and_score, planted

from hilum.errors import HilumError
from hilum.imaging.read import Picture
from hilum.methods.hofn import METHOD
from hilum.methods.inputs import Inputs
from hilum.methods.resnet import split_resnet
from hilum.runtime.torch_runner import build_module
from hilum.storage import read_part, write_part

BRIEF = {"epochs": 1, "min_epoch_steps": 2}


@pytest.fixture(scope="module")
def resnet():
    import timm

    torch.manual_seed(0)
    arguments = {"layers": [1, 1, 1, 2], "channels": [8, 8, 16, 32]}
    return timm.create_model("resnet18", zero_init_last=False, **arguments).eval(), arguments


@pytest.fixture(scope="module")
def small(resnet, tmp_path_factory):
    """Settings for a small ResNet with random weights, from a folder."""
    from timm.models._hub import save_for_hf

    folder, (model, arguments) = tmp_path_factory.mktemp("resnet"), resnet
    save_for_hf(model, str(folder), model_args=arguments, safe_serialization=True)
    return {"image_encoder": str(folder), "image_size": 64}


@pytest.mark.parametrize("frozen", [0, 2, 16])
def test_front_and_back_together_are_the_pretrained_resnet(frozen, resnet, small):
    inputs, _ = planted("film", 4)
    front, back = split_resnet(small["image_encoder"], 64, frozen)
    maps = back(torch.tensor(front.maps(inputs, "film").values[:, 0]))
    pixels = torch.tensor(front.normalised(inputs.pixels("film", 64).values[:, 0]))
    expected = resnet[0].forward_features(pixels)
    assert (maps - expected).norm() < 0.02 * expected.norm()


@pytest.mark.parametrize("signal", ["crp", "ward", "scan"])
def test_it_learns_from_any_one_input_and_predicts_from_it_alone(signal, small):
    inputs, labels = planted(
        signal, images=("film", "scan") if signal == "scan" else ("film",), frames=2
    )
    fitted, auroc = fit_and_score(METHOD, inputs, labels, epochs=5, **small)
    assert auroc > 0.85
    others = set(fitted.predictor.columns()) - {signal}
    alone = fitted.predictor.logits(inputs.without(others))[80:] @ [-1, 1]
    assert (alone[1::2, None] > alone[::2]).mean() > 0.85
    if signal != "scan":
        assert fitted.tables["Weight of each field"][0]["field"] == signal


def product(kind, fields):
    """Twelve fields, and a label that no smaller set than `fields` says anything about."""
    values = np.random.default_rng(0).normal(size=(12, 750))
    columns = values if kind == "numbers" else cells("ny")[(values > 0).astype(int)]
    cohort = cohort_of(750, **{kind: dict(zip("abcdefghijkl", columns, strict=True))})
    return Inputs(cohort), (values[list(fields)].prod(axis=0) > 0).astype(int)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [("categories", (1, 4)), ("categories", (0, 2, 7, 11)), ("numbers", (0, 2, 3, 5))],
)
def test_the_default_settings_learn_an_interaction_that_a_lower_order_cannot(kind, fields):
    assert fit_and_score(METHOD, *product(kind, fields))[1] > 0.95
    assert fit_and_score(METHOD, *product(kind, fields), highest_order=len(fields) - 1)[1] < 0.65


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_saved_model_scores_each_case_as_it_does_in_a_batch(preset, small, tmp_path):
    inputs, labels = planted("crp", 30, images=("film", "scan"), frames=3)
    changes = small | BRIEF | {"augmentation": 1}
    predictor = fit_and_score(METHOD, inputs, labels, preset, **changes)[0].predictor
    write_part(predictor, tmp_path / "saved")
    loaded = read_part(METHOD.predictor, tmp_path / "saved")
    alone = [loaded.logits(inputs.take(np.array([case])))[0] for case in range(len(inputs))]
    np.testing.assert_allclose(alone, predictor.logits(inputs), atol=2e-3)
    assert (loaded.logits(inputs.without(loaded.columns())) == loaded.log_prior).all()


def test_every_ablation_changes_the_predictions(small):
    inputs, labels = planted("crp", 30)
    changes = small | {"epochs": 1, "min_epoch_steps": 4}
    variants = [{}, {}, *METHOD.ablations.values()]
    fits = [fit_and_score(METHOD, inputs, labels, **changes, **each)[0] for each in variants]
    logits = [fit.predictor.logits(inputs).tobytes() for fit in fits]
    assert logits[0] == logits[1]
    assert len(set(logits)) == len(variants) - 1


@pytest.mark.parametrize(("attention", "count"), [("block", 5), ("stage", 4), ("none", 0)])
def test_attention_follows_each_block_or_stage(attention, count, small):
    changes = small | BRIEF | {"attention": attention, "frozen_blocks": 0}
    (branch,) = fit_and_score(METHOD, *planted("crp", 18), **changes)[0].predictor.images
    names = build_module(branch.network).state_dict()
    assert sum(name.endswith("spatial.weight") for name in names) == count


def test_only_ct_is_cropped_to_the_lungs(small):
    down, across = np.mgrid[-1:1:64j, -1:1:64j]
    lungs = np.hypot(abs(across) - 0.25, down / 2) < 0.18
    frames = (200 * ((np.hypot(down, across) < 0.8) & ~lungs)).astype(np.uint8)[None]
    modalities = {"scan": "ct", "chest_ct": None, "picture": None, "ct_scout": "xray"}
    images = {
        name: cells([Picture(frames, 64, 64, "PNG", m)] * 18) for name, m in modalities.items()
    }
    inputs = Inputs(cohort_of(18, images=images))
    branches = fit_and_score(METHOD, inputs, np.arange(18) % 2, **small, **BRIEF)[
        0
    ].predictor.images
    maps = [branch.front.maps(inputs, branch.column).values for branch in branches]
    assert [np.array_equal(each, maps[2]) for each in maps] == [False, False, True, True]


def test_it_says_which_input_it_lacks():
    inputs, labels = planted("notes", 30, images=())
    notes_only = Inputs(replace(inputs.cohort, numbers={}, categories={}))
    with pytest.raises(HilumError, match="needs number or category columns or images"):
        fit_and_score(METHOD, notes_only, labels)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_batch_may_hold_no_image(preset, small):
    inputs, labels = planted("crp", 60)
    inputs.cohort.images["film"][9:] = None
    changes = small | {"epochs": 1, "batch_size": 4, "augmentation": 1}
    predictor = fit_and_score(METHOD, inputs, labels, preset, **changes)[0].predictor
    assert "film" in predictor.columns()
    assert np.isfinite(predictor.logits(inputs)).all()
