"""What only MARPDA's alignment can learn, on simulated films."""

import numpy as np
from training.planted import cells, cohort_of

from hilum.imaging.picture import Picture
from hilum.methods.inputs import Inputs
from hilum.methods.marpda import ABLATIONS, METHOD
from hilum.methods.protocol import Run

LABELS = np.arange(60) % 2
QUICK = {
    "image_size": 64,
    "frozen_blocks": 3,
    "epochs": 3,
    "learning_rate": 0.003,
    "noise_strength": 100,
    "mixed_precision": False,
}


def site(seed, contrast, border):
    """The direction of the middle's stripes tells the class. A border looks like one of them."""
    random, wave = np.random.default_rng(seed), np.sin(np.arange(64) * 0.8)
    stripes, pictures = contrast * np.tile(wave[:32], (32, 1)), []
    for label in LABELS:
        shades = random.normal(110, 10, (64, 64))
        shades[16:48, 16:48] += stripes if label else stripes.T
        shades[np.r_[:16, 48:64]] += border * wave
        pictures.append(Picture(shades.clip(0, 255).astype(np.uint8)[None], 64, 64, "PNG"))
    return Inputs(cohort_of(len(LABELS), images={"film": cells(pictures)}))


def test_a_border_that_only_the_target_has_misleads_it_unless_it_aligns(tiny_resnet):
    source, target = site(0, 60, 0), site(1, 30, 60)

    def accuracy(changes):
        settings = METHOD.configure("default", QUICK | {"image_encoder": tiny_resnet} | changes)
        predictor = METHOD.fit(source, LABELS[:, None], settings, Run(), target).predictor
        return (predictor.logits(target).argmax(axis=1) == LABELS).mean()

    aligned = accuracy({})
    assert aligned > 0.75
    assert aligned > accuracy(ABLATIONS["no-alignment"]) + 0.1
