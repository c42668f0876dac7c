import pytest
from server.talking import HOSTILE_CLASS, HOSTILE_COLUMN, connect
from support import cases

import hilum
from hilum.server.run import serving


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    made = cases(tmp_path_factory.mktemp("cases"), patients=40, classes=(HOSTILE_CLASS, "well"))
    return made.rename(columns={"age": HOSTILE_COLUMN})


@pytest.fixture(scope="session")
def model(table, tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "model"
    hilum.train(table, "label", folder, image_encoder=tiny_encoder, folds=2, settings={"trees": 10})
    return hilum.load(folder)


@pytest.fixture(scope="session")
def address(model):
    with serving(model, port=0, max_upload=5) as url:
        yield url


@pytest.fixture(scope="session")
def client(address):
    with connect(address) as opened:
        yield opened
