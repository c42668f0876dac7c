import json

import numpy as np
import pytest
import torch
import transformers
from support import cases
from tokenizers import Tokenizer, models, pre_tokenizers

import hilum
from hilum.encoders.pretrained import image_encoder, text_encoder

SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 16,
}
VISION = {
    "dinov2": lambda: transformers.Dinov2Config(**SMALL, image_size=70, patch_size=14),
    "vit": lambda: transformers.ViTConfig(**SMALL, image_size=64, patch_size=32),
    "resnet": lambda: transformers.ResNetConfig(
        embedding_size=8, hidden_sizes=[8, 8], depths=[1, 1]
    ),
}


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = ["[UNK]", "cough", "crackles", "quiet"]
    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    config = transformers.BertConfig(**SMALL, vocab_size=len(words), max_position_embeddings=18)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", VISION)
def test_a_transformers_folder_brings_its_own_mean_and_deviation(kind, tmp_path):
    transformers.AutoModel.from_config(VISION[kind]()).save_pretrained(tmp_path)
    settings = {"image_mean": [0.1, 0.2, 0.3], "image_std": [0.5, 0.6, 0.7], "size": 999}
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(settings))
    encoder = image_encoder(str(tmp_path))
    assert (encoder.mean, encoder.deviation) == ((0.1, 0.2, 0.3), (0.5, 0.6, 0.7))
    frames = np.random.default_rng(0).integers(256, size=(2, 224, 224), dtype="u1")
    first, second = encoder.encode(frames)
    assert first.shape == (encoder.width,)
    assert not np.allclose(first, second)


def test_the_end_of_a_long_note_counts(tiny_bert):
    start = "cough " * 100
    quiet, crackles = text_encoder(tiny_bert).encode([start + "quiet", start + "crackles"])
    assert not np.allclose(quiet, crackles, atol=1e-3)


def test_a_model_holds_its_text_encoder_and_not_its_path(tiny_bert, tmp_path):
    table = cases(tmp_path)[["notes", "label"]]
    hilum.train(table, "label", tmp_path / "model", text_encoder=tiny_bert)
    files = list((tmp_path / "model").iterdir())
    assert any(file.name.startswith("network") for file in files)
    assert not any(tiny_bert.encode() in file.read_bytes() for file in files)
    assert (hilum.predict(tmp_path / "model", table)["prediction"] == table["label"]).mean() > 0.7


def test_a_time_limit_leaves_out_the_text_encoder(tiny_bert, tmp_path):
    table = cases(tmp_path)[["notes", "label"]]
    hurried = hilum.train(table, "label", text_encoder=tiny_bert, time_limit=0.01)
    assert hurried["settings"]["text_encoder"] is None


def test_an_encoder_that_cannot_be_loaded_names_the_remedy(tmp_path):
    with pytest.raises(
        hilum.HilumError, match=r"could not be downloaded or loaded.*--image-encoder"
    ):
        image_encoder(str(tmp_path))
