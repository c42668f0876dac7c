import numpy as np

from hilum.methods.kg_attention.dialogue import SparseSteps
from hilum.methods.kg_attention.features import Features
from hilum.methods.kg_attention.linear_start import LinearStart

CASES, LEARNING = 80, np.arange(70)


def noisy_images_and_telling_words(labels):
    random = np.random.default_rng(0)
    images = random.normal(size=(CASES, 1, 400)).astype("f4") / 20
    said = [np.eye(4, dtype="f4")[[label, *random.integers(2, 4, 2)]] for label in labels]
    sparse_steps = [SparseSteps(np.arange(4), values[: random.integers(1, 4)]) for values in said]
    return Features(images, sparse_steps, {"xray": images[:, 0], "text": np.ones((CASES, 4), "f4")})


def test_training_sees_out_of_fold_scores():
    labels = np.arange(CASES) % 2
    features = noisy_images_and_telling_words(labels)
    start = LinearStart.fit(features, LEARNING, np.eye(2)[labels], np.arange(CASES), {})
    of_images, of_words = start.ridges
    arrays = features.arrays(LEARNING)

    def agreement():
        return np.corrcoef(arrays["images"][:, 0] @ of_images.weights[:, 1], labels[LEARNING])[0, 1]

    assert agreement() > 0.8
    start.shift_out_of_fold(arrays, LEARNING)
    assert agreement() < 0.3
    mask = arrays["sentence_mask"]
    summed = (arrays["sentences"] * mask[:, :, None]).sum(axis=1) / mask.sum(1)[:, None] ** 0.5
    scores = summed @ of_words.weights + of_words.offset
    np.testing.assert_allclose(scores, of_words.scores[LEARNING], atol=1e-4)


def test_the_labels_of_cases_set_aside_are_not_used():
    labels = np.arange(CASES) % 2
    features = noisy_images_and_telling_words(labels)
    flipped = np.where(np.isin(np.arange(CASES), LEARNING), labels, 1 - labels)
    first, second = (
        LinearStart.fit(features, LEARNING, np.eye(2)[given], np.arange(CASES), {})
        for given in (labels, flipped)
    )
    np.testing.assert_array_equal(first.stacking_weights, second.stacking_weights)
    np.testing.assert_array_equal(first.ridges[0].weights, second.ridges[0].weights)
