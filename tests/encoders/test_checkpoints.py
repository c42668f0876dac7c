"""An encoder's features come from its checkpoint, and its checkpoint from the hub alone."""

import hashlib
import json
import socket
import threading
from urllib.parse import urlparse

import huggingface_hub
import numpy as np
import pytest
import timm
import torch
import transformers
from encoders.test_pretrained import SMALL, tiny_bert  # noqa: F401
from huggingface_hub.utils import _http
from safetensors.torch import load_file, save_file

from hilum import HilumError
from hilum.encoders.pretrained import image_encoder, text_encoder

FRAMES = np.random.default_rng(0).integers(256, size=(2, 64, 64), dtype="u1")


def saved(folder, kind="vit"):
    if kind == "timm":
        arguments = {"embed_dim": 16, "depth": 2, "num_heads": 2, "patch_size": 32}
        model = timm.create_model("vit_tiny_patch16_224", **arguments)
        timm.models.save_for_hf(model, folder, model_args=arguments, safe_serialization=True)
    else:
        config = transformers.AutoConfig.for_model(kind, **SMALL, image_size=64, patch_size=16)
        transformers.AutoModel.from_config(config).save_pretrained(folder)
        (folder / "preprocessor_config.json").write_text(json.dumps({"do_normalize": False}))
    return folder


def rewrite(folder, rename):
    weights = {rename(key): value for key, value in load_file(folder / "model.safetensors").items()}
    weights.pop(None, None)
    save_file(weights, folder / "edited", {"format": "pt"})
    (folder / "edited").replace(folder / "model.safetensors")


@pytest.mark.parametrize(
    "rename",
    [lambda key: f"backbone.{key}", lambda key: None if ".0." in key and "norm" in key else key],
    ids=["prefixed", "incomplete"],
)
@pytest.mark.parametrize("kind", ["vit", "timm"])
def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path, kind, rename):
    image_encoder(str(saved(tmp_path, kind)), 64)
    rewrite(tmp_path, rename)
    with pytest.raises(HilumError, match="checkpoint lacks"):
        image_encoder(str(tmp_path), 64)


def test_a_text_checkpoint_may_lack_only_what_is_unused(tiny_bert, tmp_path):  # noqa: F811
    for library in (transformers.AutoModel, transformers.AutoTokenizer):
        library.from_pretrained(tiny_bert).save_pretrained(tmp_path)
    rewrite(tmp_path, lambda key: None if "pooler" in key else key)
    features = [text_encoder(str(path)).encode(["cough"]) for path in (tiny_bert, tmp_path)]
    np.testing.assert_array_equal(*features)
    rewrite(tmp_path, lambda key: f"backbone.{key}")
    with pytest.raises(HilumError, match="checkpoint lacks"):
        text_encoder(str(tmp_path))


def test_a_masked_autoencoder_sees_every_patch_in_its_place(tmp_path):
    encoder = image_encoder(str(saved(tmp_path, "vit_mae")), 64, regional=True, zoned=True)
    features = encoder.encode(FRAMES)
    np.testing.assert_array_equal(encoder.encode(FRAMES), features)
    hidden = np.stack([FRAMES[0]] * 16)
    for patch, frame in enumerate(hidden):
        frame.reshape(4, 16, 4, 16)[patch // 4, :, patch % 4] = 0
    assert np.abs(encoder.encode(hidden) - features[0]).max(axis=1).min() > 1e-3


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A mock hub that serves `tmp_path/model`. Yields every host that is asked for."""
    client, hosts = type(huggingface_hub.get_session()), set()
    http = __import__(client.__module__.partition(".")[0])

    def answer(_, request):
        hosts.add(request.url.host)
        file = tmp_path / "model" / request.url.path.rpartition("/")[2]
        if "/gated/" in request.url.path and file.name != "config.json":
            return http.Response(403, headers={"X-Error-Code": "GatedRepo"})
        if "/api/models/" in request.url.path:
            commit = dict.fromkeys(("id", "title", "message", "authors"), "")
            listed = {"commits": [commit | {"date": "2020-01-01T00:00:00.000Z"}], "tree": []}
            about = {"id": "a/b", "private": False, "discussions": [], "count": 0, "start": 0}
            parts = request.url.path.split("/")
            return http.Response(200, json=next((listed[p] for p in parts if p in listed), about))
        if not file.is_file():
            return http.Response(404, headers={"X-Error-Code": "EntryNotFound"})
        content = file.read_bytes()
        headers = {"X-Repo-Commit": "0" * 40, "ETag": hashlib.sha256(content).hexdigest()}
        return http.Response(200, headers=headers, content=content)

    def refuse(host, *_, **__):
        hosts.add(host)
        raise OSError("There is no network in this test.")

    monkeypatch.setattr(http.HTTPTransport, "handle_request", answer)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", lambda _, address: refuse(address))
    monkeypatch.setattr(_http.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(_http.constants, "HF_HUB_OFFLINE", False)
    return hosts


@pytest.mark.parametrize("kind", ["vit", "timm"])
def test_loading_contacts_only_the_hub(hub, tmp_path, kind):
    folder = saved(tmp_path / "model", kind)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    image_encoder(str(folder), 64)
    assert not hub
    before = set(threading.enumerate())
    image_encoder(f"someone/{kind}", 64)
    for thread in set(threading.enumerate()) - before:
        thread.join(0 if thread.daemon else 10)
    assert hub == {urlparse(_http.constants.ENDPOINT).hostname}


@pytest.mark.parametrize("kind", ["vit", "timm"])
def test_a_gated_model_is_said_to_be(hub, tmp_path, kind):
    saved(tmp_path / "model", kind)
    with pytest.raises(HilumError, match=r"is gated.*HF_TOKEN"):
        image_encoder(f"{kind}/gated", 64)
