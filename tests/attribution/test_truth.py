"""Explanations find what was planted, predict what removal does, and follow the weights."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from attribution.planted_cases import PLACES, first_map, fitted, inputs_of, lesion_table, peaks_at
from methods.quick_settings import QUICK_SETTINGS
from PIL import Image
from safetensors.numpy import load, save
from support import cases

import hilum
from hilum.attribution.occlusion import hidden
from hilum.imaging.read import read_picture
from hilum.model.export import with_networks
from hilum.runtime.network import Network

NETWORK = QUICK_SETTINGS["pcn2"] | {"epochs": 12, "image_size": 64}


@pytest.fixture(scope="module")
def films(tmp_path_factory):
    return lesion_table(tmp_path_factory.mktemp("films"), 48, seed=0)


@pytest.fixture(scope="module")
def lesions(tmp_path_factory):
    """One new film for each of `PLACES`."""
    return lesion_table(tmp_path_factory.mktemp("lesions"), 2 * len(PLACES), seed=1)[::2]


@pytest.fixture(scope="module", params=["auto", "pcn2"])
def seer(request, films):
    """The patches of the default encoder, and occlusion of a network."""
    settings = NETWORK if request.param == "pcn2" else {}
    return fitted(films, request.param, settings=settings, no_blank=True)


@pytest.fixture(scope="module")
def maps(seer, lesions):
    rows = range(1, len(lesions) + 1)
    return [first_map(hilum.explain(seer, lesions, row, towards="lesion")) for row in rows]


def test_the_map_peaks_on_the_lesion_of_a_film_that_is_not_square(maps):
    assert [peaks_at(heat, place) for heat, place in zip(maps, PLACES, strict=True)] == [True] * 4


def test_the_lesion_speaks_against_the_other_class(seer, lesions, maps):
    against = first_map(hilum.explain(seer, lesions, 1, towards="clear"))
    np.testing.assert_allclose(against, -maps[0], atol=0.02 * maps[0].max())


def test_hiding_the_hottest_regions_moves_the_answer_more_than_hiding_others(seer, lesions, maps):
    def lesion_chance(row, heat):
        inputs = inputs_of(seer, lesions[row : row + 1])
        picture = read_picture(inputs.cohort.images["image"][0])
        hottest = Image.fromarray((heat >= np.quantile(heat, 0.92)).astype("f4"))
        cover = np.asarray(hottest.resize((224, 224), Image.Resampling.NEAREST))
        inputs.cohort.images["image"][0] = replace(
            picture, frames=hidden(picture.frames[0], cover)[None]
        )
        return seer.score(inputs).probabilities[0, seer.classes.index("lesion")]

    random = np.random.default_rng(0)
    ranked = [lesion_chance(row, heat) for row, heat in enumerate(maps)]
    shuffled = [lesion_chance(row, random.random(heat.shape)) for row, heat in enumerate(maps)]
    assert np.mean(ranked) < np.mean(shuffled) - 0.1


def test_a_map_adds_up_to_the_evidence_of_its_image(seer, films):
    signs = set()
    for row in (1, 2):
        case = hilum.explain(seer, films, row, towards="lesion")
        assert first_map(case).sum() == pytest.approx(case["inputs"][0]["evidence"], abs=0.01)
        signs.add(np.sign(first_map(case).sum()))
    assert signs == {1, -1}


def test_random_weights_give_another_map(seer, lesions, maps):
    random = np.random.default_rng(0)

    def shuffled(network):
        stored = network.weights
        arrays = load(stored.read_bytes() if isinstance(stored, Path) else stored)
        mixed = {name: random.permuted(a.ravel()).reshape(a.shape) for name, a in arrays.items()}
        return Network(
            architecture=network.architecture, config=network.config, weights=save(mixed)
        )

    other = with_networks(seer, shuffled)
    for row, before in zip((1, 2), maps, strict=False):
        after = first_map(hilum.explain(other, lesions, row, towards="lesion"))
        assert np.abs(after - before).sum() > 0.7 * np.abs(before).sum()


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    return cases(folder, patients=160).drop(columns="image")


def one_case(notes, crp):
    return pd.DataFrame([{"notes": notes, "crp": crp, "age": 55, "sex": "F"}])


def chance(model, table):
    return model.predict(table)["p_sick"].iloc[0]


@pytest.mark.parametrize(("method", "settings"), [("auto", {}), ("kg-attention", {"epochs": 6})])
@pytest.mark.parametrize(
    ("word", "other", "sign"), [("crackles", "quiet", 1), ("quiet", "crackles", -1)]
)
def test_the_planted_word_leads_with_its_sign(records, method, settings, word, other, sign):
    model = fitted(
        records[["notes", "label"]].replace(other, "", regex=True), method, settings=settings
    )
    case = one_case(f"cough since the night, {word} chest, mild pain.", 20)
    words = hilum.explain(model, case, 1, towards="sick")["notes"][0]["words"]
    assert (words[0]["word"], np.sign(words[0]["evidence"])) == (word, sign)
    shortened = pd.concat([case.replace(row["word"], "", regex=True) for row in words])
    moves = np.abs(model.predict(shortened)["p_sick"].to_numpy() - chance(model, case))
    assert moves[0] > 2 * moves[1:].mean()


@pytest.mark.parametrize("method", ["auto", "hofn"])
def test_the_planted_field_leads_with_its_sign(records, method):
    model = fitted(records.drop(columns="notes"), method)
    for crp, sign in ((45, 1), (8, -1)):
        case = one_case("", crp)
        fields = hilum.explain(model, case, 1, towards="sick")["fields"]
        assert (fields[0]["name"], np.sign(fields[0]["evidence"])) == ("crp", sign)
        for field in fields:
            odds = [
                p / (1 - p)
                for p in (chance(model, case), chance(model, case.drop(columns=field["name"])))
            ]
            assert field["evidence"] == pytest.approx(np.log(odds[0] / odds[1]), abs=1e-3)


def test_hofn_finds_a_planted_interaction():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 4)), columns=list("abcd"))
    table["label"] = np.where(table["a"] * table["b"] > 0, "sick", "well")
    model = fitted(table, "hofn")
    for b, sign in ((1.5, 1), (-1.5, -1)):
        case = pd.DataFrame([{"a": 1.5, "b": b, "c": 1.0, "d": -1.0}])
        first = hilum.explain(model, case, 1, towards="sick")["interactions"][0]
        assert (sorted(first["fields"]), np.sign(first["evidence"])) == (["a", "b"], sign)


def test_the_planted_word_leads_beside_a_text_encoder(records, tmp_path):
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    known = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "crackles", "quiet"]
    BertTokenizer(vocab={word: at for at, word in enumerate(known)}).save_pretrained(tmp_path)
    config = BertConfig(
        vocab_size=len(known),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    BertModel(config).save_pretrained(tmp_path)
    notes = records["notes"] + [" Pain." * (row % 5) for row in range(len(records))]
    model = fitted(records[["label"]].assign(notes=notes), text_encoder=str(tmp_path))
    case = one_case("again since the night, crackles, mild pain.", 20)
    words = hilum.explain(model, case, 1, towards="sick")["notes"][0]["words"]
    assert (words[0]["word"], np.sign(words[0]["evidence"])) == ("crackles", 1), words
    # Only the encoder reads words that no training note had.
    assert any(row["evidence"] for row in words if row["word"] in ("the", "again"))
