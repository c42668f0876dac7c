import numpy as np
import pytest
import torch
from torch.nn import functional
from training.planted import cells, cohort_of, fit_and_score, planted

from hilum.errors import HilumError
from hilum.features import spill
from hilum.imaging.picture import Picture
from hilum.methods.inputs import Inputs
from hilum.methods.pcn2 import METHOD
from hilum.methods.pcn2.alphabet import PADDING, RARE, Alphabet
from hilum.methods.pcn2.fitting import TrainingPixels
from hilum.methods.pcn2.network import CharacterCnn, OneHotConvolution
from hilum.methods.pcn2.predictor import stacked_pixels
from hilum.runtime.torch_runner import build_module
from hilum.storage import read_part, write_part

SMALL = {"kernels": 4, "text_kernels": 16, "characters": 256}
BRIEF = SMALL | {"epochs": 1, "min_epoch_steps": 2}


def alphabet_of(cohort, spell_fields=False, length=64):
    return Alphabet.fit(cohort, spell_fields=spell_fields, fold_case=True, length=length)


def growth_at_prediction(branch, values):
    return branch.eval()(values).mean() / branch.train()(values).mean()


@pytest.mark.parametrize("width", [3, 4])
def test_table_look_ups_are_a_convolution_over_one_hot_characters(width):
    layer, characters = OneHotConvolution(9, 5, width), torch.randint(9, (2, 12))
    one_hot = functional.one_hot(characters, 9).float() * (characters != PADDING)[:, :, None]
    padded = functional.pad(one_hot.transpose(1, 2), ((width - 1) // 2, width // 2))
    expected = functional.conv1d(padded, layer.table.permute(2, 1, 0), layer.bias)
    torch.testing.assert_close(layer(characters), expected.transpose(1, 2))


@pytest.mark.parametrize("pool", [2, 3])
def test_cropping_the_padding_changes_nothing(pool):
    branch = CharacterCnn(9, 1000, 6, 3, pool, [0] * 5)
    lengths = torch.tensor([0, 1000, 1, 128, 129, 700, 40])
    characters = torch.randint(1, 9, (7, 1000)) * (torch.arange(1000) < lengths[:, None])
    torch.testing.assert_close(branch(characters), branch._features(characters))


@pytest.mark.parametrize("spell_fields", [False, True])
def test_the_alphabet_holds_only_what_five_patients_share(spell_fields):
    notes = cells(["咳嗽 Ａ"] * 5 + ["咳嗽 鑫"] * 6)
    cohort = cohort_of(11, texts={"notes": notes}, categories={"ward": cells("q" * 5 + "z" * 6)})
    cohort.groups[5:] = 5
    alphabet = alphabet_of(cohort, spell_fields)
    assert {"咳", "嗽", "a"} <= set(alphabet.letters)
    assert not {"鑫", "z"} & {*alphabet.letters, *alphabet.scales.levels["ward"]}
    codes = alphabet.encode(cohort)
    assert (codes == RARE).sum(axis=1).tolist() == [0] * 5 + [1] * 6
    assert codes.max() < alphabet.size


def test_a_long_note_does_not_crowd_out_the_next():
    cohort = cohort_of(5, texts={"long": cells(["a" * 500] * 5), "short": cells(["bbb"] * 5)})
    codes = alphabet_of(cohort).encode(cohort)[0]
    assert np.unique(codes, return_counts=True)[1].tolist() == [2, 59, 3]


@pytest.mark.parametrize("signal", ["crp", "scan"])
def test_it_learns_from_any_one_input(signal):
    inputs, labels = planted(signal, images=("film", "scan") if signal == "scan" else (), frames=2)
    changes = SMALL | {"epochs": 8, "batch_size": 16}
    assert fit_and_score(METHOD, inputs, labels, **changes)[1] > 0.85


def test_only_the_character_branch_learns_the_notes():
    inputs, labels = planted("notes")
    fitted, score = fit_and_score(METHOD, inputs, labels)
    assert score > 0.9
    assert fit_and_score(METHOD, inputs, labels, **METHOD.ablations["scn2"])[1] < 0.7
    characters = torch.tensor(fitted.predictor.alphabet.encode(inputs.cohort)).long()
    assert (
        0.8 < growth_at_prediction(build_module(fitted.predictor.network).text, characters) < 1.25
    )


@pytest.fixture(scope="module")
def textured():
    """The label is the direction of stripes that are too fine for 32 pixels."""
    random, labels = np.random.default_rng(0), np.arange(120) % 2
    stripes = np.tile([30, -30], (64, 32)) * np.outer(*[np.hanning(64)] * 2)
    frames = [
        random.normal(120, 15, (1, 64, 64)) + (stripes.T if ill else stripes) for ill in labels
    ]
    films = cells(Picture(frame.astype(np.uint8), 64, 64, "PNG") for frame in frames)
    return Inputs(cohort_of(120, images={"film": films})), labels


def test_the_default_sees_fine_texture_at_the_scale_it_trained_on(textured):
    fitted, score = fit_and_score(METHOD, *textured)
    assert score > 0.95
    assert fit_and_score(METHOD, *textured, image_size=32)[1] < 0.8
    (branch,) = build_module(fitted.predictor.network).images
    pixels = torch.tensor(textured[0].pixels("film", 64).values[:, 0]).float()
    assert 0.75 < growth_at_prediction(branch, pixels) < 1.33


def test_a_column_that_few_cases_fill_is_learned_from():
    inputs, labels = planted("notes", 60)
    inputs.cohort.images["film"][7:] = None
    fitted, _ = fit_and_score(METHOD, inputs, labels, image_size=32, batch_size=4, **BRIEF)
    assert "film" in fitted.predictor.columns()
    assert np.isfinite(fitted.predictor.logits(inputs)).all()


def test_a_saved_model_scores_each_case_as_it_does_in_a_batch(tmp_path):
    inputs, labels = planted("notes", 36, images=("film", "scan"), frames=3)
    predictor = fit_and_score(METHOD, inputs, labels, "paper", image_size=32, **BRIEF)[0].predictor
    write_part(predictor, tmp_path / "saved")
    loaded = read_part(METHOD.predictor, tmp_path / "saved")
    alone = [loaded.logits(inputs.take(np.array([case])))[0] for case in range(len(inputs))]
    np.testing.assert_allclose(alone, predictor.logits(inputs), atol=1e-4)
    assert np.isfinite(loaded.logits(inputs.without(loaded.columns()))).all()


@pytest.mark.parametrize("ablation", ["scn2", "pcn2v1", "pcn2v2"])
def test_each_ablation_changes_what_the_paper_says(ablation):
    inputs, labels = planted("notes", 36)
    predictor = fit_and_score(METHOD, inputs, labels, **BRIEF, **METHOD.ablations[ablation])[
        0
    ].predictor
    config = predictor.network.config
    reads_notes = not np.array_equal(*map(predictor.logits, (inputs, inputs.without(["notes"]))))
    assert reads_notes == ("notes" in predictor.columns()) == (ablation == "pcn2v1")
    assert (config["text"] is None) == (ablation == "scn2")
    rising = [0.1, 0.2, 0.3, 0.4, 0.5]
    assert config["dropouts"] == pytest.approx([0.5] * 5 if ablation == "pcn2v1" else rising)


def test_it_says_which_input_it_lacks():
    with pytest.raises(HilumError, match="needs an image column"):
        fit_and_score(METHOD, *planted("notes", 30, images=()), use_metadata=False)


def test_a_batch_may_hold_no_image_and_no_text():
    inputs, labels = planted("notes", 36)
    fitted, _ = fit_and_score(METHOD, inputs, labels, input_dropout=0.99, **BRIEF)
    assert np.isfinite(fitted.predictor.logits(inputs)).all()


def test_training_reads_from_disk_the_pixels_that_prediction_reads(monkeypatch):
    monkeypatch.setattr(spill, "IN_MEMORY", 10_000)
    random = np.random.default_rng(0)

    def picture(frames):
        pixels = random.integers(256, size=(frames, 32, 32), dtype=np.uint8)
        return Picture(pixels, 32, 32, "PNG") if frames else None

    images = {name: cells(map(picture, random.integers(4, size=40))) for name in ("film", "clip")}
    inputs = Inputs(cohort_of(40, images=images))
    held = TrainingPixels(inputs, list(images), 32)
    for cases in random.permutation(40).reshape(-1, 2):
        found, wanted = held.of(cases), stacked_pixels(inputs.take(cases), list(images), 32)
        np.testing.assert_array_equal(found.values, wanted.values, strict=True)
        np.testing.assert_array_equal(found.mask, wanted.mask, strict=True)
