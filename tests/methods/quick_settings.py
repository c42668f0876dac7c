"""Small settings for the contract test. A method that is not here runs with its defaults."""

TINY_VIT, TINY_RESNET = "tiny_encoder", "tiny_resnet"
"""As an `image_encoder`, each stands for the folder that the fixture of this name gives."""

_DENSE = {"epochs": 4, "learning_rate": 0.01, "first_width": 32, "second_width": 16}
_RESNET = {"image_encoder": TINY_RESNET, "image_size": 64, "frozen_blocks": 4}

QUICK_SETTINGS = {
    "auto": {"image_encoder": TINY_VIT, "trees": 20},
    "pcn2": {"epochs": 5, "kernels": 4, "text_kernels": 16, "characters": 128},
    "hofn": _RESNET | {"epochs": 4, "deep_width": 16},
    "kg-attention": {"image_encoder": TINY_VIT, "epochs": 3, "embedding_size": 32, "heads": 2},
    "marpda": _RESNET | {"epochs": 2},
    "forest": {"trees": 30},
    "mlp": _DENSE,
    "wide-deep": _DENSE,
    "deepfm": _DENSE,
}
