import os
from pathlib import Path

import pytest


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
