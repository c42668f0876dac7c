import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import hilum
from hilum.methods.marpda import ABLATIONS
from hilum.methods.marpda.fitting import NOISE, WEIGHTS_TABLE
from hilum.methods.marpda.network import Substructures

PATTERNS = ("across", "down", "plain")
QUICK = {
    "image_size": 64,
    "frozen_blocks": 2,
    "epochs": 3,
    "learning_rate": 0.003,
    "noise_strength": 100,
}


def films(folder, classes, count, seed, lift=0):
    """Stripes in the middle tell the class. `lift` brightens a whole site."""
    random, rows = np.random.default_rng(seed), []
    stripes = np.tile(60 * np.sin(np.arange(32) * 0.8), (32, 1))
    for number in range(count):
        name, path = classes[number % len(classes)], folder / f"{seed}-{number}.png"
        shades = np.array(Image.fromarray(random.normal(110, 15, (8, 8))).resize((64, 64)))
        shades[16:48, 16:48] += {"across": stripes, "down": stripes.T, "plain": 0}[name]
        Image.fromarray((shades + lift).clip(0, 255).astype("u1")).save(path)
        rows.append({"image": str(path), "label": name})
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("films")
    return films(folder, PATTERNS, 60, 0), films(folder, PATTERNS[:2], 40, 1, lift=10)


@pytest.fixture
def adapt(sites, tiny_resnet):
    def run(settings, target=sites[1], **options):
        options |= {"method": "marpda", "image_encoder": tiny_resnet, "no_blank": True}
        return hilum.adapt(sites[0], target, "label", settings=QUICK | settings, **options)

    return run


def weights(result):
    return {row["class"]: row["weight"] for row in result["tables"][WEIGHTS_TABLE]}


def test_classes_that_the_target_lacks_end_with_low_weights(adapt):
    result = adapt({}, no_guard=True)
    weight = weights(result)
    assert max(weight["plain"], weight[NOISE]) < min(weight["across"], weight["down"]) / 3
    assert result["after"]["accuracy"]["value"] > 0.9
    assert WEIGHTS_TABLE in result.report()
    matrix = result["noise_confusion"]
    assert {name: sum(row.values()) for name, row in matrix.items()} == {"across": 20, "down": 20}
    assert matrix["across"][NOISE] + matrix["down"][NOISE] == 0
    assert "Confusion matrix with the noise class" in result.report()


def test_a_target_of_noisy_films_shows_in_the_noise_column(adapt, sites, tmp_path):
    target, random = sites[1].copy(), np.random.default_rng(0)
    for row in range(0, len(target), 2):
        shades = random.normal(np.array(Image.open(target.loc[row, "image"])), 100)
        target.loc[row, "image"] = path = str(tmp_path / f"{row}.png")
        Image.fromarray(shades.clip(0, 255).astype("u1")).save(path)
    result = adapt(ABLATIONS["no-alignment"] | {"epochs": 2}, target, no_guard=True)
    assert [result["noise_confusion"][name][NOISE] for name in PATTERNS[:2]] == [20, 0]


def test_pada_weighs_a_class_by_its_share_of_the_targets_predictions(adapt):
    result = adapt(ABLATIONS["pada"] | {"noise_share": 0}, no_guard=True)
    weight = np.array([weights(result)[name] for name in PATTERNS])
    predicted = [result["shares"][name]["target"] for name in PATTERNS]
    assert weight / weight.sum() == pytest.approx(predicted, abs=0.1)


def test_the_network_depends_on_the_targets_images_and_not_on_its_labels(adapt, sites):
    def probabilities(settings, target):
        result = adapt({"epochs": 1, "min_epoch_steps": 4} | settings, target, no_guard=True)
        return result.predict(sites[1]).filter(like="p_").to_numpy()

    labelled, fewer = sites[1], sites[1][:24]
    aligned = probabilities({}, labelled)
    assert np.array_equal(aligned, probabilities({}, labelled.drop(columns="label")))
    assert not np.array_equal(aligned, probabilities({}, fewer))
    alone = ABLATIONS["source-only"]
    assert np.array_equal(probabilities(alone, labelled), probabilities(alone, fewer))


def test_an_aligned_network_is_not_kept_for_a_target_of_one_class(adapt, tmp_path):
    result = adapt({"epochs": 1}, films(tmp_path, ["plain"], 40, 2, lift=30))
    assert "was not kept" in result["done"]
    assert result["before"] == result["after"]


def test_the_paper_preset_trains_the_whole_network(adapt):
    brief = {"frozen_blocks": 0, "epochs": 1, "min_epoch_steps": 1}
    result = adapt(brief, preset="paper", prevalence="plain=0")
    assert result.model.scorer.predictor.front.frozen_blocks == 0
    assert result["shares"]["plain"]["after"] == 0


def test_attention_weighs_each_channel_by_its_maximum():
    torch.manual_seed(0)
    maps, part = torch.randn(3, 8, 7, 7), Substructures(8, attention=True).eval()
    outputs = torch.cat([branch(maps) for branch in part.branches], dim=1)
    attention = outputs.amax(dim=(2, 3), keepdim=True).sigmoid()
    assert outputs.shape == (3, 64 + 64 + 96 + 64, 7, 7)
    assert torch.allclose(part(maps), (outputs * attention).mean(dim=(2, 3)), atol=1e-6)
