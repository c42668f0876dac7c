import numpy as np
import pandas as pd
import pytest

from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention import METHOD
from hilum.methods.protocol import Run
from hilum.workflows.simulate import EXTRAS, simulate


def _read(table, **options):
    cohort = read_training(table, TableOptions(label="diagnosis", **options)).cohort
    return Inputs(cohort), cohort.labels


@pytest.fixture(scope="session")
def read():
    """A table's inputs and labels."""
    return _read


@pytest.fixture(scope="session")
def fit(tiny_encoder):
    """Fits with the tiny encoder; one step, unless told otherwise."""

    def fitted(inputs, labels, preset="default", **changes):
        quick = {"image_encoder": tiny_encoder, "epochs": 1, "min_epoch_steps": 1}
        return METHOD.fit(inputs, labels, METHOD.configure(preset, quick | changes), Run())

    return fitted


@pytest.fixture(scope="session")
def four_inputs(tmp_path_factory):
    """Thirty patients with three kinds of image and a dialogue, each of which some lack."""
    path = simulate(tmp_path_factory.mktemp("four"), patients=30, extras=EXTRAS)
    table = pd.read_csv(path).drop(columns=["notes", "age", "sex", "temperature", "crp"])
    random = np.random.default_rng(0)
    for column in ("image", *EXTRAS):
        table.loc[2:, column] = table[column][2:].where(random.random(len(table) - 2) < 0.8)
    table.to_csv(path, index=False)
    return _read(path, text=("dialogue",))
