"""A user's program for mypy to check. Each ignore marks an error that it must find."""

# mypy: warn-unused-ignores
# pyright: reportUnnecessaryTypeIgnoreComment=error

from datetime import timedelta
from pathlib import Path
from typing import assert_type

import pandas as pd

import hilum


def accepted(frame: pd.DataFrame) -> None:
    training = hilum.train("a.csv", "y", "model", ignore="id", mask=["a"], images="data", seed=None)
    assert_type(training, hilum.Training)
    hilum.train(table=frame, label="y", out=Path("m"), config="a.toml", settings={"trees": 0})
    model = assert_type(hilum.load("model"), hilum.Model)
    model.predict(frame, prevalence={"ill": 0.1}, images=Path("data"))
    training.predict("a.csv", coverage=0.8)
    hilum.predict(model, "a.csv", "out.csv", prevalence="ill=0.1")
    assert_type(hilum.audit("a.csv", label="y", order=("a", "b")), hilum.Findings)
    assert_type(hilum.evaluate(model, frame, out="page.html"), hilum.Evaluation)
    runs = hilum.compare("a.csv", target=frame, methods=["auto"], sweep={"trees": [0, 200]})
    assert_type(runs, hilum.Comparison)
    assert_type(hilum.adapt(model, frame, out="adapted", use_labels=True), hilum.Adaptation)
    assert_type(hilum.explain(model, frame, row=3, out="case.html"), hilum.Explanation)
    assert_type(hilum.export(model, "onnx", overwrite=True), hilum.Export)
    assert_type(hilum.embed(frame, ray="local"), hilum.Embedded)
    joined = hilum.assemble(table=[frame, "b.csv"], window=timedelta(7), also=["lowest"])
    assert_type(joined, hilum.Assembly)
    assert_type(hilum.demo(), hilum.Training)
    assert_type(hilum.list_methods(), hilum.Catalogue)
    hilum.serve(model, port=0, token="secret")
    hilum.HilumClassifier(ignore=["id"])


def refused(model: hilum.Model) -> None:
    hilum.trian("a.csv")  # type: ignore[attr-defined]
    hilum.train("a.csv", fold=3)  # type: ignore[call-arg]
    hilum.train("a.csv", folds="three")  # type: ignore[arg-type]
    hilum.train("a.csv", split="site")  # type: ignore[arg-type]
    hilum.train("a.csv", label=3)  # type: ignore[arg-type]
    hilum.audit("a.csv", ignore=3)  # type: ignore[arg-type]
    hilum.predict(model, "a.csv", folds=3)  # type: ignore[call-arg]
    hilum.evaluate(model, "a.csv", out=3)  # type: ignore[arg-type]
    hilum.compare("a.csv", method="auto")  # type: ignore[call-arg]
    hilum.adapt(model, "a.csv", use_label=True)  # type: ignore[call-arg]
    hilum.explain(model, "a.csv", row="3")  # type: ignore[arg-type]
    hilum.export(model)  # type: ignore[call-arg]
    hilum.embed("a.csv", rey="local")  # type: ignore[call-arg]
    hilum.assemble(also="mean")  # type: ignore[arg-type]
    hilum.serve(model, port="http")  # type: ignore[arg-type]
    model.predict("a.csv", coverge=0.9)  # type: ignore[call-arg]
    model.predict_parts("a.csv", coverage="most")  # type: ignore[arg-type]
    hilum.HilumClassifier(methd="auto")  # type: ignore[call-arg]
