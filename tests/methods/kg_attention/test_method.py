import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.metrics import roc_auc_score
from support import film

from hilum.errors import HilumError
from hilum.methods.kg_attention import METHOD
from hilum.methods.kg_attention.meta_paths import META_PATHS, TRIPLES
from hilum.runtime.torch_runner import build_module
from hilum.workflows.simulate import EXTRAS

COLUMNS = ("image", *EXTRAS)
SUBSETS = [subset for size in range(1, 5) for subset in combinations(COLUMNS, size)]
SMALL = {"classifier": "linear"}


@pytest.fixture(scope="module")
def fitted(fit, four_inputs):
    return fit(*four_inputs, epochs=2, min_epoch_steps=4)


@pytest.fixture(scope="module")
def all_planted(read, tmp_path_factory):
    """Spots that even the tiny encoder sees, in each of three images, and a telling denial."""
    folder, random = tmp_path_factory.mktemp("planted"), np.random.default_rng(0)
    ill = np.arange(130) % 2 == 0
    table = pd.DataFrame({"diagnosis": np.where(ill, "ill", "well")})
    for column in COLUMNS:
        shows = ill ^ (random.random(len(ill)) < 0.05)
        if column == "dialogue":
            table[column] = np.where(
                shows, "医生：你好。\n病人：我发热。", "医生：你好。\n病人：我无发热。"
            )
            continue
        table[column] = [str(folder / f"{column}-{case}.png") for case in range(len(ill))]
        for path, lesion in zip(table[column], shows, strict=True):
            film(random, lesion).save(path)
    return read(table, text=("dialogue",))


@pytest.mark.parametrize("column", COLUMNS)
def test_a_signal_in_any_one_input_is_learned(fit, all_planted, column):
    inputs, labels = all_planted
    random = np.random.default_rng(0)

    def dealt(cells):
        return {
            name: values if name == column else random.permutation(values)
            for name, values in cells.items()
        }

    cohort = inputs.cohort
    cohort = replace(cohort, images=dealt(cohort.images), texts=dealt(cohort.texts))
    inputs, new = replace(inputs, cohort=cohort), np.arange(len(labels)) >= 90
    predictor = fit(inputs.take(~new), labels[~new], epochs=3, min_epoch_steps=10).predictor
    assert roc_auc_score(labels[new], np.diff(predictor.logits(inputs.take(new)))[:, 0]) > 0.75


@pytest.mark.parametrize("subset", SUBSETS, ids="+".join)
def test_a_table_may_have_any_subset_of_the_inputs(fit, four_inputs, subset):
    inputs, labels = four_inputs
    predictor = fit(inputs.without(set(COLUMNS) - set(subset)), labels, **SMALL).predictor
    assert predictor.columns() == list(subset)
    assert (
        len(set(predictor.meta_paths) - {TRIPLES}) == [1, 1, 3, 6][len(set(subset) - {"dialogue"})]
    )
    assert np.isfinite(predictor.logits(inputs)).all()


def test_a_case_may_have_any_subset_and_each_input_counts(fitted, four_inputs):
    case = four_inputs[0].take(np.array([0]))
    answers = [
        fitted.predictor.logits(case.without(set(COLUMNS) - set(subset)))[0, 0]
        for subset in [(), *SUBSETS]
    ]
    assert np.isfinite(answers).all()
    assert len(set(answers)) == 16


def test_a_prediction_is_the_same_alone_and_in_any_order(fitted, four_inputs):
    inputs, predictor = four_inputs[0], fitted.predictor
    together, order = predictor.logits(inputs), np.random.default_rng(0).permutation(len(inputs))
    alone = [predictor.logits(inputs.take(np.array([case])))[0] for case in order]
    np.testing.assert_allclose(alone, together[order], atol=1e-5)
    np.testing.assert_allclose(predictor.logits(inputs.take(order)), together[order], atol=1e-5)
    assert predictor.logits(inputs.take(order[:0])).shape == (0, 2)


def test_attention_is_given_per_meta_path_image_and_sentence(fitted, four_inputs):
    inputs = four_inputs[0].take(np.arange(2)).without(["ct"])
    for attention in fitted.predictor.attention(inputs):
        assert list(attention.meta_paths) == [*META_PATHS, TRIPLES]
        assert len(attention.sentences) == 6
        assert sum(attention.meta_paths.values()) == pytest.approx(1)
        assert attention.images["ct"] == 0 < attention.images["image"]
        weights = [*attention.images.values(), *(said.weight for said in attention.sentences)]
        assert sum(weights) == pytest.approx(1)
    assert len(fitted.tables["Weight of each meta-path"]) == 7


@pytest.mark.parametrize("name", METHOD.ablations)
def test_each_ablation_changes_the_answers(fit, four_inputs, name):
    base = {} if name == "linear-head" else SMALL
    inputs, labels = four_inputs
    with_field = replace(inputs, cohort=replace(inputs.cohort, numbers={"crp": labels[:, 0]}))
    whole, ablated = (
        fit(with_field, labels, **base | changes).predictor.logits(with_field)
        for changes in ({}, METHOD.ablations[name])
    )
    assert np.isfinite(ablated).all()
    assert not np.array_equal(whole, ablated)


def test_any_number_of_heads_fits_any_size(fit, four_inputs):
    predictor = fit(*four_inputs, embedding_size=10, heads=3, q=1).predictor
    assert np.isfinite(predictor.logits(four_inputs[0])).all()


def test_a_table_with_nothing_to_read_is_refused(fit, four_inputs):
    inputs, labels = four_inputs
    with pytest.raises(HilumError, match="needs images or notes"):
        fit(inputs.without(COLUMNS), labels)
    with pytest.raises(HilumError, match="needs a text_encoder"):
        fit(inputs, labels, words=False)


def test_the_network_traces_with_any_number_of_cases_and_steps(fit, four_inputs):
    inputs = four_inputs[0]
    predictor = fit(*four_inputs, blocks=1, **SMALL).predictor
    module, free = build_module(predictor.network), torch.export.Dim.DYNAMIC
    axes = {
        name: dict.fromkeys((0, *module.free_axes().get(name, ())), free)
        for name in module.example()
    }
    traced = torch.export.export(module, (), module.example(), dynamic_shapes=axes).module()
    arrays = predictor.arguments(inputs)
    found = traced(**{name: torch.tensor(arrays[name]) for name in axes})
    np.testing.assert_allclose(found, predictor.network(**arrays), atol=1e-5)


def test_the_predictor_imports_no_torch():
    code = "import sys, hilum.methods.kg_attention; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
