import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from hilum.runtime.torch_runner import build_module

LEARNING = {"epochs": 3, "min_epoch_steps": 10, "classifier": "linear", "learning_rate": 0.02}
PAIRS = {
    "en": ("Ground-glass opacity, but no effusion.", "No ground-glass opacity, but effusion."),
    "zh": ("有咳嗽，但无发热。", "无咳嗽，但有发热。"),
}
OPENINGS = {"en": "Doctor: Good morning.\nPatient: ", "zh": "医生：你好。\n病人："}


@pytest.fixture(scope="module")
def notes(read):
    def inputs_of(texts):
        labels = ["ill", "well"] * (len(texts) // 2)
        table = pd.DataFrame({"patient_id": range(len(texts)), "notes": texts, "diagnosis": labels})
        return read(table, text=("notes",))

    return inputs_of


@pytest.fixture(scope="module")
def tiny_bert(tmp_path_factory):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("bert")
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "no", "but", "opacity", "effusion"]
    BertTokenizer(vocab={word: place for place, word in enumerate(words)}).save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
    model = BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes))
    # Blind to order, so that only the marking can tell which finding is denied.
    model.embeddings.position_embeddings.weight.data.zero_()
    model.save_pretrained(folder)
    return str(folder)


def margins(predictor, inputs):
    """How much likelier the first of each pair is to be ill than the second."""
    ill = -np.diff(predictor.logits(inputs))[:, 0]
    return ill[::2] - ill[1::2]


@pytest.mark.parametrize("language", PAIRS)
def test_notes_that_differ_only_in_the_denial_are_told_apart(fit, notes, language):
    inputs, labels = notes([OPENINGS[language] + text for text in PAIRS[language]] * 12)
    predictor = fit(inputs, labels, **LEARNING).predictor
    assert margins(predictor, inputs).min() > 2
    (attention,) = predictor.attention(inputs.take(np.array([0])))
    greeting, finding = attention.sentences
    assert (finding.column, finding.text) == ("notes", PAIRS[language][0])
    assert finding.weight > greeting.weight


def test_notes_that_differ_only_in_the_doubt_are_told_apart(fit, notes):
    inputs, labels = notes(
        ["Opacity, but possible effusion.", "Possible opacity, but effusion."] * 12
    )
    predictor = fit(inputs, labels, **LEARNING).predictor
    assert {"maybe_opacity", "opacity"} <= set(predictor.reader.dialogue.vocabulary.terms)
    assert margins(predictor, inputs).min() > 2


def test_without_the_marking_they_are_the_same(fit, notes):
    inputs, labels = notes(PAIRS["en"] * 12)
    assert abs(margins(fit(inputs, labels, denials=False).predictor, inputs)).max() < 1e-5


def test_a_text_encoder_gains_from_denials_too(fit, notes, tiny_bert):
    inputs, labels = notes(PAIRS["en"] * 12)
    settings = LEARNING | {"words": False, "text_encoder": tiny_bert}
    predictor = fit(inputs, labels, **settings).predictor
    assert margins(predictor, inputs).min() > 2
    unmarked = predictor.reader.dialogue.model_copy(update={"denials": False})
    stated, denied = (inputs.text_embeddings([t], unmarked.meanings.encoder) for t in PAIRS["en"])
    np.testing.assert_allclose(stated, denied, atol=0.05)


def test_the_paper_preset_runs(fit, four_inputs, tiny_bert):
    inputs, labels = four_inputs
    few = np.arange(16)
    fitted = fit(inputs.take(few), labels[few], "paper", text_encoder=tiny_bert)
    assert np.isfinite(fitted.predictor.logits(inputs.take(few))).all()
    assert len(build_module(fitted.predictor.network).tcsan.blocks) == 10


def test_a_long_dialogue_loses_no_sentence(fit, notes):
    filler = "Doctor: Go on.\nPatient: Yes.\n" * 20
    inputs, labels = notes([filler + ending for ending in ("I cough.", "I sleep.")] * 12)
    predictor = fit(inputs, labels, max_steps=4, **LEARNING).predictor
    assert roc_auc_score(labels, np.diff(predictor.logits(inputs))[:, 0]) == 1
    sentences = predictor.attention(inputs)[0].sentences
    assert len(sentences) == 41
    assert sum(sentence.weight for sentence in sentences) == pytest.approx(1)


def test_notes_with_no_shared_word_give_the_prior(fit, notes):
    inputs, labels = notes([f"{first}{second}x." for first in "abcd" for second in "efg"])
    assert np.ptp(fit(inputs, labels).predictor.logits(inputs), axis=0).max() < 1e-6
