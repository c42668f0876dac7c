import numpy as np
import pytest
import safetensors.numpy

from hilum.encoders.convert import convert_image_encoder
from hilum.encoders.dinov2 import convert_dinov2
from hilum.encoders.image import DEFAULT_IMAGE_ENCODER


@pytest.mark.parametrize(
    "options", [(224, True, True, False, False), (100, False, False, True, True)]
)
def test_the_default_encoder_is_the_one_that_timm_gives(options, data):
    ours, timms = (
        convert(DEFAULT_IMAGE_ENCODER, *options)
        for convert in (convert_dinov2, convert_image_encoder)
    )
    unlike = {"revision": True, "network": {"weights"}}
    assert ours.model_dump(exclude=unlike) == timms.model_dump(exclude=unlike)
    weights, expected = (safetensors.numpy.load(each.network.weights) for each in (ours, timms))
    assert weights.keys() == expected.keys()
    positions = (each.pop("body.pos_embed") for each in (weights, expected))
    np.testing.assert_allclose(*positions, atol=1e-6, strict=True)
    assert all(np.array_equal(weights[name], expected[name]) for name in expected)
