"""`HilumClassifier` inside scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from support import cases

import hilum
from hilum import HilumClassifier, HilumError
from hilum.validation.fitting import Fitter


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return cases(tmp_path_factory.mktemp("cases"), patients=60)


@pytest.fixture(scope="module")
def X(table):
    return table.drop(columns=["label", "image"])


def quick(**parameters):
    return HilumClassifier(settings={"trees": 0}, **parameters)


def test_one_fit_gives_the_model_that_train_gives(table, tiny_encoder, monkeypatch, capsys):
    expected = hilum.train(table, "label", image_encoder=tiny_encoder, folds=2).predict(table)
    fits, fit = [], Fitter.fit
    monkeypatch.setattr(Fitter, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    capsys.readouterr()
    # The label is still in X, as when a whole table is passed.
    classifier = HilumClassifier(image_encoder=tiny_encoder).fit(table, table["label"])
    assert len(fits) == 1 and "label" not in classifier.model_.columns
    np.testing.assert_allclose(classifier.predict_proba(table), expected[["p_sick", "p_well"]])
    assert classifier.predict(table).tolist() == expected["prediction"].tolist()
    assert capsys.readouterr().err == ""
    with pytest.raises(HilumError, match=r"index 7.*'image'"):
        classifier.predict(table[7:8].assign(image="absent.png"))


def test_a_clone_has_the_parameters_and_no_fit(X, table):
    original = quick(ignore=["age"], seed=3).fit(X, table["label"])
    copy = clone(original)
    assert is_classifier(copy) and copy.get_params() == original.get_params()
    assert "age" not in original.model_.columns
    with pytest.raises(NotFittedError):
        copy.predict(X)


def test_cross_validation_by_group(X, table):
    patients = np.arange(len(X)) // 2
    scores = cross_validate(
        quick(),
        X.drop(columns="patient_id"),
        table["label"],
        groups=patients,
        params={"groups": patients},
        cv=GroupKFold(3),
        scoring=["roc_auc", "neg_log_loss", "accuracy"],
        return_estimator=True,
        error_score="raise",
    )
    assert scores["test_roc_auc"].mean() > 0.8
    assert scores["estimator"][0].model_.table_schema.names("patient") == ["patient"]


def test_a_grid_search_picks_the_informative_columns(X, table):
    grid = {"ignore": [["notes", "crp"], ["sex"]], "settings__trees": [5]}
    search = GridSearchCV(quick(), grid, cv=2, scoring="roc_auc", error_score="raise")
    search.fit(X, table["label"])
    assert search.best_params_["ignore"] == ["sex"]
    assert search.best_estimator_.model_.settings["trees"] == 5


@pytest.mark.parametrize(
    "classes",
    [
        [10, 9],
        [True, False],
        [1.0, 0.0],
        ["unknown", "NA"],
        ["a|b", "?"],
        ["ill", "Ill"],
        ["", "-"],
    ],
)
def test_classes_keep_their_type_and_order(X, table, classes):
    y = np.where(table["label"] == "sick", *classes)
    classifier = quick().fit(X, y)
    assert classifier.classes_.tolist() == sorted(classes)
    assert classifier.classes_.dtype == classifier.predict(X).dtype == y.dtype
    assert classifier.score(X, y) > 0.75


def test_a_class_with_too_few_patients_keeps_its_column(X, table):
    y = table["label"].mask(table.index < 2, "rare").astype("category")
    with pytest.warns(UserWarning, match="rare"):
        probabilities = quick().fit(X, y).predict_proba(X)
    assert not probabilities[:, 0].any()
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


def test_an_empty_row_gets_the_class_shares_and_bad_input_a_message(X, table):
    classifier = quick().fit(X, table["label"])
    empty = pd.DataFrame({"notes": ["", "crackles"], "crp": [np.nan, 40]})
    np.testing.assert_allclose(classifier.predict_proba(empty)[0], [0.5, 0.5])
    with pytest.raises(HilumError, match="DataFrame"):
        classifier.predict(X.to_numpy())
    with pytest.raises(HilumError, match="missing labels"):
        quick().fit(X, table["label"].mask(table.index == 0))
