import os
from pathlib import Path

import pytest

from hilum.encoders.image import ImageEncoder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HILUM_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets."""
    folder = os.environ.get("HILUM_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("HILUM_TEST_DATA does not name the real data")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """The folder of a small random vision transformer, for `image_encoder=`."""
    import timm
    import torch

    torch.manual_seed(0)
    arguments = {"embed_dim": 32, "depth": 2, "num_heads": 2, "patch_size": 32}
    model = timm.create_model("vit_tiny_patch16_224", num_classes=0, **arguments)
    folder = tmp_path_factory.mktemp("encoder") / "tiny-vit"
    timm.models.save_for_hf(model, folder, model_args=arguments, safe_serialization=True)
    return str(folder)


@pytest.fixture(scope="session")
def tiny_resnet(tmp_path_factory):
    import timm
    import torch

    torch.manual_seed(0)
    arguments = {"channels": [16, 16, 32, 32], "layers": [1, 1, 1, 1]}
    model = timm.create_model("resnet18", num_classes=0, **arguments)
    folder = tmp_path_factory.mktemp("encoder") / "tiny-resnet"
    timm.models.save_for_hf(model, folder, model_args=arguments, safe_serialization=True)
    return str(folder)


@pytest.fixture
def encoded(monkeypatch, tmp_path):
    """The size of each batch that reaches the encoder, starting from an empty cache."""
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path / "cache"))
    batches, encode = [], ImageEncoder.encode
    monkeypatch.setattr(
        ImageEncoder,
        "encode",
        lambda self, frames: batches.append(len(frames)) or encode(self, frames),
    )
    return batches
