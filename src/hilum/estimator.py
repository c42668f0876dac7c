"""hilum as a scikit-learn classifier."""

import re
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from hilum.console import silence
from hilum.errors import HilumError
from hilum.model.model import NO_INPUT, Model
from hilum.options import parse_options
from hilum.privacy import MIN_PATIENTS
from hilum.tables.cells import fold, is_missing, tidy
from hilum.tables.typed import cell_text
from hilum.tasks.conformal import Conformal
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.setup import Setup
from hilum.workflows.adapt.fit import source_model
from hilum.workflows.audit import Findings
from hilum.workflows.options import TrainOptions

Names = str | Sequence[str] | None


class _Estimator(BaseEstimator):
    def __init__(
        self,
        method: str = "auto",
        *,
        preset: str = "default",
        settings: dict[str, Any] | None = None,
        image_encoder: str | None = None,
        text_encoder: str | None = None,
        patient: str | None = None,
        site: str | None = None,
        image: Names = None,
        text: Names = None,
        ignore: Names = None,
        keep: Names = None,
        mask: Names = None,
        no_mask: bool = False,
        no_blank: bool = False,
        frames: int | None = None,
        slab_mm: float | None = None,
        images: str | Path | None = None,
        missing: Names = None,
        accept: Names = None,
        seed: int = 0,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.preset = preset
        self.settings = settings
        self.image_encoder = image_encoder
        self.text_encoder = text_encoder
        self.patient = patient
        self.site = site
        self.image = image
        self.text = text
        self.ignore = ignore
        self.keep = keep
        self.mask = mask
        self.no_mask = no_mask
        self.no_blank = no_blank
        self.frames = frames
        self.slab_mm = slab_mm
        self.images = images
        self.missing = missing
        self.accept = accept
        self.seed = seed
        self.verbose = verbose

    def set_params(self, **params: Any) -> Self:
        """Also takes `settings__NAME`, so that a grid can range over one setting of the method."""
        nested = [key for key in params if key.startswith("settings__")]
        changes = {key.removeprefix("settings__"): params.pop(key) for key in nested}
        super().set_params(**params)
        if changes:
            self.settings = (self.settings or {}) | changes
        return self

    def _fit(
        self, X: pd.DataFrame, labels: dict[str, Any], groups: ArrayLike | None, task: str
    ) -> None:
        """A column of `X` with the name of a label is replaced, and so is never an input."""
        given = self.get_params() | {"label": tuple(labels), "task": task}
        given |= {"unlabelled": (), "verbose": None}
        table = X.assign(**labels)
        if groups is not None:
            given["patient"] = _unused("patient", table)
            table[given["patient"]] = [f"P{code}" for code in pd.factorize(column_or_1d(groups))[0]]
            if self.patient:
                raise HilumError("Name the patients once: by groups, or by the parameter patient.")
        options = parse_options(TrainOptions, given)
        config = MethodConfig.of(options.method, options)
        with nullcontext() if self.verbose else silence():
            fitter = Fitter(Setup.of(table, options), config)
            self.model_ = _fitted_once(fitter)
        self.findings_ = Findings(fitter.setup.audit.findings)
        self.feature_names_in_ = X.columns.to_numpy(object)
        self.n_features_in_ = X.shape[1]

    def _answers(self, X: pd.DataFrame) -> pd.DataFrame:
        """A row with no input gets the answer for a case of which nothing is known."""
        check_is_fitted(self)
        _check_frame(X)
        model = self.model_
        answers = model.predict(X, images=self.images, accept=self.accept)
        errors = answers["error"].to_numpy()
        for row in np.flatnonzero((errors != "") & (errors != NO_INPUT))[:1]:
            raise HilumError(f"The row of X with index {X.index[row]}: {errors[row]}")
        prior = model.decision.decide(model.task, model.decision.prior[None])
        columns = model.task.estimate_columns(prior.probabilities, prior.predictions)
        return answers.fillna({name: cells[0] for name, cells in columns.items()})


class HilumClassifier(ClassifierMixin, _Estimator):
    """A classifier over a DataFrame of image paths, notes and fields.

    The parameters are the options of `hilum train` with the same names. `fit` audits, masks and
    fits once; cross-validation is left to scikit-learn. It sets `classes_`, `model_` (for
    `hilum.explain` and `hilum.predict`) and `findings_` (the audit's).

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.read_csv("cases.csv")
    >>> y = X.pop("diagnosis")
    >>> classifier = hilum.HilumClassifier(ignore="sex").fit(X, y)
    >>> classifier.predict_proba(X.head(3)).shape
    (3, 2)
    >>> classifier.predict(X.to_numpy())
    Traceback (most recent call last):
    hilum.errors.HilumError: X is a ndarray. Give a pandas DataFrame...
    """

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`y` has a class per row, or a 0/1 column per finding, with NaN for unknown.

        `groups` names each row's patient, for an `X` that has no such column.
        """
        _check_frame(X)
        self._several = np.ndim(y) == 2 and np.shape(y)[1] > 1
        if self._several:
            check_consistent_length(X, y, groups)
            findings = y if isinstance(y, pd.DataFrame) else pd.DataFrame(y).add_prefix("finding ")
            self.classes_, self._names = np.arange(findings.shape[1]), list(map(str, findings))
            self._fit(
                X, dict(zip(self._names, findings.to_numpy().T, strict=True)), groups, "multilabel"
            )
        else:
            header, labels = _one_column(X, y, groups)
            check_classification_targets(labels)
            self.classes_, codes = np.unique(labels, return_inverse=True)
            self._names = _class_names(self.classes_)
            self._fit(X, {header: np.array(self._names)[codes]}, groups, "classes")
        if rare := [name for name in self._names if name not in self.model_.task.explained()]:
            message = f"Never predicted, having fewer than {MIN_PATIENTS} patients: {rare}."
            warnings.warn(message, stacklevel=2)
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        """[rows, classes], ordered as `classes_`. A row with no input gets the prevalences."""
        answers = self._answers(X)
        columns = [f"p_{name}" for name in self._names]
        return answers.reindex(columns=columns, fill_value=0).to_numpy(float)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """The likeliest class, or each finding likelier than not, as scikit-learn expects."""
        probabilities = self.predict_proba(X)
        if self._several:
            return (probabilities > 0.5).astype(int)
        return self.classes_[probabilities.argmax(axis=1)]


class HilumRegressor(RegressorMixin, _Estimator):
    """A regressor over a DataFrame of image paths, notes and fields.

    Its parameters and attributes are those of `HilumClassifier`. `model_.predict` also gives each
    number's interval.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.read_csv("cases.csv")
    >>> y = X.pop("age")
    >>> hilum.HilumRegressor().fit(X, y).predict(X.head(3)).shape
    (3,)
    >>> hilum.HilumRegressor().fit(X, X["sex"])
    Traceback (most recent call last):
    hilum.errors.HilumError: ...is not a number...
    """

    def fit(self, X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """`groups` names each row's patient, for an `X` that has no such column."""
        _check_frame(X)
        header, labels = _one_column(X, y, groups)
        self._fit(X, {header: labels}, groups, "regression")
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return self._answers(X)["prediction"].to_numpy(float)


def _one_column(X: pd.DataFrame, y: ArrayLike, groups: ArrayLike | None) -> tuple[str, np.ndarray]:
    labels = column_or_1d(y, warn=True)
    check_consistent_length(X, labels, groups)
    if pd.isna(labels).any():
        raise HilumError("y has missing labels. Leave those rows out of X and y.")
    header = getattr(y, "name", None)
    return header if isinstance(header, str) and header else _unused("label", X), labels


def _fitted_once(fitter: Fitter) -> Model:
    model, fit = source_model(fitter, None)
    fitter.discard_checkpoints()
    if len(fit.held_out) == len(fitter.setup.cohort):
        return model
    # A network held out only some cases, and sets fitted on the others would be too narrow.
    cases = fit.held_out_cases
    return model.with_decision(conformal=Conformal.fit(fit.held_out, cases.strata, cases.groups))


def _check_frame(X: object) -> None:
    if not isinstance(X, pd.DataFrame):
        raise HilumError(
            f"X is a {type(X).__name__}. Give a pandas DataFrame: its headers decide each column's "
            "role."
        )


def _unused(header: str, table: pd.DataFrame) -> str:
    taken = {fold(str(name)) for name in (*table.columns, *table.index.names)}
    while header in taken:
        header = f"given {header}"
    return header


def _class_names(classes: np.ndarray) -> list[str]:
    """Each class's own text, so that it is masked in notes, unless a table would misread it."""
    names: list[str] = []
    for index, value in enumerate(classes):
        name = tidy(re.sub("[|;]", "/", cell_text(value)))
        misread = is_missing(name) or fold(name) in map(fold, names)
        names.append(f"{name} (class {index})".strip() if misread else name)
    return names
