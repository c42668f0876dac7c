import subprocess
import sys

import numpy as np
import pytest
import torch

from hilum.encoders.backbones import TimmBackbone
from hilum.errors import HilumError
from hilum.runtime.openvino_runner import OpenVinoRunner
from hilum.runtime.pooling import pooled, pooled_by_place

SMALL = {"img_size": 56, "patch_size": 14, "embed_dim": 48, "depth": 6}
PIXELS = np.random.default_rng(0).normal(size=(5, 3, 56, 56)).astype("f4")


def network_of(name, regional=True, zoned=True, **arguments):
    torch.manual_seed(0)
    module = TimmBackbone(56, name, SMALL | arguments, regional=regional, zoned=zoned).eval()
    for key, parameter in module.named_parameters():  # They come uninitialised.
        is_scale = parameter.ndim == 1 and not key.endswith("bias")
        parameter.data = is_scale + 0.2 * torch.randn_like(parameter)
    with torch.no_grad():
        return module.stored(reduced_precision=True), module(torch.tensor(PIXELS)).numpy()


@pytest.fixture(autouse=True)
def on_the_cpu(monkeypatch):
    monkeypatch.setattr("hilum.runtime.network.device_and_precision", lambda: ("cpu", "float32"))


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("vit_small_patch14_dinov2", {}),
        ("vit_base_patch14_reg4_dinov2", {}),
        ("vit_large_patch14_dinov2", {"regional": False}),
        ("vit_tiny_patch16_224", {"zoned": False}),
        ("vit_base_patch32_384", {"num_heads": 2, "in_chans": 3, "global_pool": "token"}),
    ],
)
def test_it_gives_what_timm_gives(name, arguments):
    network, wanted = network_of(name, **arguments)
    assert network.path[0] == "openvino"
    np.testing.assert_allclose(network(pixels=PIXELS), wanted, atol=2e-4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_an_image_does_not_depend_on_its_batch(precision):
    runner = OpenVinoRunner(network_of("vit_small_patch14_dinov2")[0], precision)
    np.testing.assert_array_equal(runner(pixels=PIXELS)[3], runner(pixels=PIXELS[3:4])[0])


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("vit_base_patch16_clip_224", {}),
        ("vit_small_patch14_dinov2", {"act_layer": "relu"}),
        ("vit_tiny_patch16_224", {"global_pool": "avg"}),
    ],
)
def test_any_other_transformer_runs_in_pytorch(name, arguments):
    assert network_of(name, **arguments)[0].path[0] == "torch"


def test_the_back_end_can_be_chosen(monkeypatch):
    network, _ = network_of("vit_small_patch14_dinov2")
    monkeypatch.setenv("HILUM_BACKEND", "torch")
    assert type(network.runner).__name__ == "TorchRunner"
    monkeypatch.setenv("HILUM_BACKEND", "tensorflow")
    with pytest.raises(HilumError, match="HILUM_BACKEND"):
        _ = network.path


def test_pooling_by_hand():
    places = np.zeros((1, 16, 16, 1), "f4")
    places[:, 8:13, 2:7] = 4  # The lower half of one lung field.
    levels = [(np.full((1, 1), 7, "f4"), places.reshape(1, 256, 1))]
    for config, wanted in [
        ({}, [7, places.mean()]),
        ({"regional": True}, [7, places.std(), 1]),
        ({"regional": True, "zoned": True}, [7, places.std(), np.std([4, 0, 0, 0]), 0, 2]),
    ]:
        np.testing.assert_allclose(pooled(levels, config, np)[0], wanted, rtol=1e-5)


@pytest.mark.parametrize("config", [{}, {"regional": True}, {"regional": True, "zoned": True}])
def test_each_pooled_feature_is_a_mean_over_places(config):
    random = np.random.default_rng(0)
    levels = [(random.normal(size=(1, 3)), random.normal(size=(1, 25, 3)))]
    levels.append((None, random.normal(size=(1, 9, 5))))
    means = [weights @ values for weights, values in pooled_by_place(levels, config)]
    np.testing.assert_allclose(np.concatenate(means), pooled(levels, config, np)[0], atol=1e-5)


def test_it_loads_neither_pytorch_nor_a_reporter_of_usage():
    script = "import sys, hilum.runtime.openvino_runner; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "openvino" in loaded
    assert not [name for name in loaded if name == "torch" or "telemetry" in name]
