"""Every command reads a volume by the sampling that its model stores."""

import numpy as np
import pandas as pd
import pytest
from methods.quick_settings import QUICK_SETTINGS, TINY_RESNET
from volumes import TISSUE, chest, nifti, spot

import hilum
from hilum.features import image_store
from hilum.imaging.sampling import DEFAULT_SAMPLING, Sampling
from hilum.workflows.options import TrainOptions

CHOSEN = {"frames": 3, "slab_mm": 20}


def scans(folder, count, seed):
    random, rows = np.random.default_rng(seed), []
    for case in range(count):
        volume = chest(12, side=32) + random.integers(0, 400, (12, 32, 32), np.int16)
        if case % 2:
            volume[:, 10:22, 6:14] = TISSUE
        nifti(volume).to_filename(path := folder / f"{random.integers(10**9)}.nii")
        rows.append({"image": str(path), "label": ["well", "sick"][case % 2]})
    return pd.DataFrame(rows)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("volumes")


@pytest.fixture(scope="module")
def table(folder):
    return scans(folder, 24, 0)


@pytest.fixture(scope="module")
def new(folder):
    return scans(folder, 24, 1)


@pytest.fixture(scope="module")
def options(tiny_encoder):
    return {"image_encoder": tiny_encoder, "settings": {"trees": 5}, "folds": 2, **CHOSEN}


@pytest.fixture(scope="module")
def model(folder, table, options):
    hilum.train(table, "label", folder / "model", **options)
    return folder / "model"


@pytest.fixture
def samplings(monkeypatch, tmp_path, model):
    """Those that files are read by, from an empty cache."""
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path / "cache"))
    used, read = set(), image_store.read_picture

    def watched(source, size, sampling):
        used.add(sampling.identity)
        return read(source, size, sampling)

    monkeypatch.setattr(image_store, "read_picture", watched)
    return used


def test_the_sampling_is_stored_and_is_slabs_by_default(model):
    assert hilum.load(model).scorer.sampling == Sampling(**CHOSEN)
    assert TrainOptions(label="label").sampling == DEFAULT_SAMPLING


@pytest.mark.parametrize(
    "command",
    [
        lambda model, new: hilum.predict(model, new[:2]),
        lambda model, new: hilum.explain(model, new, 1),
        lambda model, new: hilum.evaluate(model, new[:6], robustness=True),
        lambda model, new: hilum.adapt(model, new),
        lambda model, new: hilum.export(model, model.with_name("onnx"), table=new[:2]),
        lambda _, new: hilum.audit(new, "label", **CHOSEN),
    ],
    ids=["predict", "explain", "evaluate", "adapt", "export", "audit"],
)
def test_a_command_reads_by_that_sampling_alone(model, new, samplings, command):
    command(model, new)
    assert samplings == {(3, 20)}


@pytest.mark.parametrize("label", [None, "label"])
def test_embed_fills_the_cache_for_that_sampling(model, new, samplings, tiny_encoder, label):
    hilum.embed(new, label, image_encoder=tiny_encoder, **CHOSEN)
    assert samplings == {(3, 20)}


@pytest.mark.parametrize("method", ["hofn", "kg-attention"])
def test_other_methods_read_every_slab(method, table, tmp_path, request):
    settings = QUICK_SETTINGS[method] | {"epochs": 2}
    encoder = settings.pop("image_encoder")
    settings |= {"lung_crop": "never"} if encoder == TINY_RESNET else {}
    fitted = hilum.HilumClassifier(
        method, image_encoder=request.getfixturevalue(encoder), settings=settings, frames=10
    ).fit(table[["image"]], table["label"])
    paths = [str(tmp_path / f"{index}.nii") for index in range(13)]
    for index, path in enumerate(paths):
        volume = chest(12, side=32)
        volume[index : index + 1, *spot(32)] = TISSUE  # The last volume has no lesion.
        nifti(volume).to_filename(path)
    *with_lesion, without = fitted.predict_proba(pd.DataFrame({"image": paths}))[:, 0]
    assert np.abs(np.array(with_lesion) - without).min() > 0
