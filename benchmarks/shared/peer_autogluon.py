"""One AutoGluon fit, run by `peer.py` in AutoGluon's own environment."""

import json
import os
import shutil
import sys
import time
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import pandas as pd

TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main(
    folder: Path,
    preset: str,
    metric: str | None,
    backbone: str | None,
    seconds: int,
    kind: str | None,
) -> None:
    train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
    problem = {"label": "label", "problem_type": kind, "eval_metric": metric}
    where, presets = str(folder / "fit"), None if preset == "default" else preset
    started = time.perf_counter()
    if "image" in train:
        import nltk
        from autogluon.multimodal import MultiModalPredictor
        from lightning.pytorch.callbacks import timer

        # Its text augmenter would fetch word lists at run time; it uses only those installed.
        nltk.download = lambda *_, **__: False
        # The limit counts CPU time, so that other work on the machine takes nothing from it.
        timer.time = SimpleNamespace(monotonic=time.process_time)
        changes = {"model.hf_text.checkpoint_name": TEXT_ENCODER, "env.num_workers": 0}
        changes |= {"model.timm_image.checkpoint_name": backbone} if backbone else {}
        predictor = MultiModalPredictor(**problem, path=where, presets=presets)
        predictor.fit(train, time_limit=seconds, hyperparameters=changes)
    else:
        from autogluon.tabular import TabularPredictor

        predictor = TabularPredictor(**problem, path=where)
        predictor.fit(train, presets=presets, time_limit=seconds)
    result = {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": sum(os.times()[:4]),
        "versions": f"AutoGluon {version('autogluon.core')} on PyTorch {version('torch')}",
    }
    cases = test.drop(columns="label")
    if kind == "regression":
        estimates = predictor.predict(cases)
    else:
        estimates = predictor.predict_proba(cases).sort_index(axis=1)
    result["estimates"] = estimates.to_numpy().tolist()
    (folder / "result.json").write_text(json.dumps(result))
    shutil.rmtree(folder / "fit")


if __name__ == "__main__":
    main(Path(sys.argv[1]), **json.loads(Path(sys.argv[1], "settings.json").read_text()))
