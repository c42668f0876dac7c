import os
from pathlib import Path

import pandas as pd
import pytest

from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.encoders.image import ImageEncoder

ROWS = 12


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HILUM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session", autouse=True)
def one_cross_validation():
    """Repeats and a learning curve only where a test asks, since they multiply its time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hilum.validation.repeats.MOST_REPEATS", 1)
        patch.setattr("hilum.validation.learning_curve.drawn_by_default", lambda fitter: False)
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


@pytest.fixture
def cases():
    """Twelve simulated patients in two classes, with the given columns repeated to fit."""

    def make(**columns):
        base = {"age": [61, 34, 78, 45, 52, 29, 66], "label": ["ill", "well"]}
        filled = {name: (list(cells) * ROWS)[:ROWS] for name, cells in (base | columns).items()}
        return pd.DataFrame(filled)

    return make


@pytest.fixture
def read(tmp_path):
    """Save a DataFrame as CSV, or text as it is, and read it for training."""

    def run(table, *, sep=",", strict=True, **options):
        path = tmp_path / "cases.csv"
        text = table if isinstance(table, str) else table.to_csv(index=False, sep=sep)
        path.write_bytes(text.encode())
        return read_training(path, TableOptions(**{"label": "label"} | options), strict=strict)

    return run


@pytest.fixture
def touch(tmp_path):
    def make(*names):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).touch()
        return [tmp_path / name for name in names]

    return make
