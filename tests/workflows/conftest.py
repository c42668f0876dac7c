import pytest
from support import cases

import hilum


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_encoder):
    """A table, and the folder of a model trained on it. Tests leave both as they are."""
    folder = tmp_path_factory.mktemp("trained")
    table = cases(folder)
    hilum.train(table, "label", folder / "model", image_encoder=tiny_encoder)
    return table, folder / "model"
