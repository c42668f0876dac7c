"""An export answers as its original does, for every method, and needs no PyTorch."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
import transformers
from methods.quick_settings import QUICK_SETTINGS, TINY_RESNET, TINY_VIT
from support import cases, run
from tokenizers import Tokenizer, models, pre_tokenizers

import hilum
from hilum.methods.registry import METHODS
from hilum.runtime import onnx_convert
from hilum.runtime.network import Network

WITHOUT_PYTORCH = """
import json, os, sys, urllib.request

class Blocker:
    def find_spec(self, name, path, target=None):
        if name in ("torch", "timm", "transformers", "sklearn", "accelerate", "onnx"):
            raise ModuleNotFoundError(name=name)

sys.meta_path.insert(0, Blocker())
import hilum
from hilum.server.run import serving

table, *folders = sys.argv[1:]
found = {folder: hilum.predict(folder, table)["p_sick"].tolist() for folder in folders}
found["cases"] = hilum.evaluate(folders[0], table)["cases"]
ask = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
with serving(folders[0], port=0) as address:
    found["served"] = json.load(ask(f"{address}/predict", b"crp=40"))["p_sick"]
    found["explained"] = json.load(ask(f"{address}/explain", b"crp=40"))["probabilities"]["sick"]
try:
    hilum.predict(folders[0].removesuffix("-onnx"), table)
except hilum.HilumError as error:
    found["original"] = str(error)
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("export")


@pytest.fixture(scope="module")
def new(folder):
    """With missing inputs, and notes of different lengths."""
    table = cases(folder, patients=12, seed=1).astype(object)
    for row, columns in enumerate([["image"], ["notes"], ["crp", "age", "sex"], ["crp"]]):
        table.loc[row, columns] = None
    table.loc[4, "notes"] += " Chest pain since the night." * 9
    table.to_csv(folder / "new.csv", index=False)
    return folder / "new.csv"


@pytest.fixture(scope="module")
def encoders(folder, tiny_encoder):
    torch.manual_seed(0)
    arguments = {"channels": [16, 16, 32, 32], "layers": [1, 1, 1, 1]}
    resnet = timm.create_model("resnet18", num_classes=0, **arguments)
    timm.models.save_for_hf(
        resnet, folder / "resnet", model_args=arguments, safe_serialization=True
    )
    tokenizer = Tokenizer(models.WordLevel({"[UNK]": 0, "crackles": 1, "quiet": 2}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(
        folder / "bert"
    )
    bert = transformers.BertConfig(
        vocab_size=3,
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=16,
    )
    transformers.BertModel(bert).save_pretrained(folder / "bert")
    return {TINY_VIT: tiny_encoder, TINY_RESNET: str(folder / "resnet")}


@pytest.fixture(scope="module")
def original(folder, encoders):
    """Gives a method's model folder, trained on first use. `auto` has a text encoder too."""
    table = cases(folder, patients=60)

    def train(method):
        if not (folder / method).exists():
            settings = {
                key: encoders.get(value, value)
                for key, value in QUICK_SETTINGS.get(method, {}).items()
            }
            if method == "auto":
                settings["text_encoder"] = str(folder / "bert")
            hilum.train(table, "label", folder / method, method=method, settings=settings, folds=2)
        return folder / method

    return train


@pytest.fixture(scope="module")
def exported(original):
    def export(method):
        out = original(method).with_name(f"{method}-onnx")
        return out if out.exists() else hilum.export(original(method), out).folder

    return export


@pytest.mark.parametrize("method", METHODS)
def test_an_export_is_an_ordinary_folder_that_names_no_path(original, exported, method):
    before, after = (sorted(each(method).iterdir()) for each in (original, exported))
    names = [path.name for path in before]
    expected = [
        name.replace("safetensors", "onnx") if "network" in name else name for name in names
    ]
    assert [path.name for path in after] == expected
    content = b"".join(path.read_bytes() for path in after)
    for path in (Path(hilum.__file__).parent, Path(torch.__file__).parent, after[0].parents[1]):
        assert str(path).encode() not in content
    assert b'.py", line' not in content


def test_exports_predict_evaluate_and_serve_without_pytorch(original, exported, new):
    folders = [exported(method) for method in METHODS]
    command = [sys.executable, "-c", WITHOUT_PYTORCH, new, *folders]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    assert process.returncode == 0, process.stderr
    found = json.loads(process.stdout)
    for method, folder in zip(METHODS, folders, strict=True):
        expected = hilum.predict(original(method), new)["p_sick"]
        np.testing.assert_allclose(found[str(folder)], expected, atol=0.02, err_msg=method)
    assert found["cases"] == 12
    assert "hilum export" in found["original"]
    alone = hilum.predict(original("auto"), pd.DataFrame({"crp": [40]}))["p_sick"][0]
    assert [found["served"], found["explained"]] == pytest.approx([alone] * 2, abs=1e-3)


def test_the_command_checks_on_a_table_and_replaces_nothing_unasked(
    original, new, tmp_path, capsys
):
    model, out = original("logistic"), tmp_path / "out"
    report = json.loads(run(capsys, "export", model, new, "--out", out, "--json").out)
    assert report["agreement"]["cases"] > 12
    assert "--overwrite" in run(capsys, "export", model, "--out", out).err
    assert "synthetic" in run(capsys, "export", model, "--out", out, "--overwrite").out
    for kept in (model, f"{model}.private", model.parent):
        assert "would replace" in run(capsys, "export", model, "--out", kept, "--overwrite").err
    assert run(capsys, "export", model, "--out", original("tree"), "--overwrite").status == 2


def test_an_export_is_not_exported_again(exported, tmp_path):
    with pytest.raises(hilum.HilumError, match="export already"):
        hilum.export(exported("mlp"), tmp_path / "out")


@pytest.mark.parametrize("on_table", [False, True])
def test_a_wrong_export_is_caught_and_leaves_nothing(
    original, exported, new, tmp_path, monkeypatch, on_table
):
    # The right embeddings are now in the cache, where the check must not find them.
    hilum.predict(exported("auto"), new)
    graphs = iter(sorted(exported("auto").glob("*.onnx")))

    def converted(network):
        return Network(architecture="onnx", config=network.config, weights=next(graphs))

    def slightly_wrong(self, call=Network.__call__, **arrays):
        if self.architecture == "onnx" and "pixels" in arrays:
            arrays["pixels"] = arrays["pixels"] * 0.8
        return call(self, **arrays)

    monkeypatch.setattr(onnx_convert, "to_onnx", converted)
    monkeypatch.setattr(Network, "__call__", slightly_wrong)
    with pytest.raises(hilum.HilumError, match="differ from the original"):
        hilum.export(original("auto"), tmp_path / "out", new if on_table else None)
    assert list(tmp_path.iterdir()) == []
