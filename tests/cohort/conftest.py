import pandas as pd
import pytest

from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions

ROWS = 12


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
