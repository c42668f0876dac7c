"""The public functions: their docstrings' examples, their signatures and their names."""

import ast
import doctest
import inspect
import pickle
import pkgutil
import pydoc
import shutil
from operator import attrgetter
from pathlib import Path

import pandas as pd
import pytest

import hilum
from hilum.workflows.options import TrainOptions
from hilum.workflows.simulate import simulate

FUNCTIONS = [name for name in hilum.__all__ if name.islower()]
DOCUMENTED = [*FUNCTIONS, "HilumClassifier", "Model.predict", "Model.predict_parts"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tiny_encoder):
    """The files that the package's docstring names."""
    folder = tmp_path_factory.mktemp("reference")
    for seed, name in enumerate(("cases", "new")):
        path = simulate(folder, 60, seed, name)
        pd.read_csv(path).drop(columns=["image", "notes", "site"]).to_csv(path, index=False)
    simulate(folder, 4, name="films")
    shutil.copytree(tiny_encoder, folder / "encoder")
    hilum.train(folder / "cases.csv", "diagnosis", folder / "model", folds=2)
    return folder


@pytest.mark.parametrize("name", DOCUMENTED)
def test_the_examples_run_and_one_is_a_failure(name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    text = inspect.getdoc(attrgetter(name)(hilum))
    examples = doctest.DocTestParser().get_doctest(text, {"hilum": hilum}, name, None, 0)
    assert any(example.exc_msg for example in examples.examples)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed


def test_help_and_the_signature_show_every_option():
    parameters = inspect.signature(hilum.train).parameters
    assert set(parameters) == {"table", "out", "config", *TrainOptions.model_fields}
    assert parameters["folds"].default == 5
    page = " ".join(pydoc.plain(pydoc.render_doc(hilum.train)).split())
    for field in TrainOptions.model_fields.values():
        assert " ".join(field.description.split()) in page


def test_a_command_is_a_plain_function():
    assert pickle.loads(pickle.dumps(hilum.train)) is hilum.train
    with pytest.raises(TypeError, match="by keyword"):
        hilum.audit("cases.csv", "diagnosis", "patient_id")


def test_type_checkers_see_the_names_that_are_there():
    imports = ast.walk(ast.parse(Path(hilum.__file__).read_text("utf-8")))
    seen = {
        alias.asname: node.module
        for node in imports
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert seen == {name: getattr(hilum, name).__module__ for name in hilum.__all__}


def test_no_module_shares_a_name_with_a_function():
    import hilum.attribution.case as case

    assert case.explain_case
    assert not {module.name for module in pkgutil.iter_modules(hilum.__path__)} & {*hilum.__all__}
