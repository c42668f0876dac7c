"""One AutoGluon fit, run by `peer.py` in AutoGluon's own environment."""

import json
import os
import shutil
import sys
import time
from pathlib import Path

import pandas as pd

PRESET = "medium_quality"
TEXT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def main(folder: Path, time_limit: int) -> None:
    train, test = pd.read_csv(folder / "train.csv"), pd.read_csv(folder / "test.csv")
    shutil.rmtree(folder / "fit", ignore_errors=True)
    where = {"label": "label", "path": str(folder / "fit")}
    started = time.perf_counter()
    if "image" in train:
        import nltk
        from autogluon.multimodal import MultiModalPredictor

        # Its text augmenter would fetch word lists at run time; it uses only those installed.
        nltk.download = lambda *_, **__: False
        changes = {"model.hf_text.checkpoint_name": TEXT_ENCODER, "env.num_workers": 0}
        predictor = MultiModalPredictor(**where, presets=PRESET)
        predictor.fit(train, time_limit=time_limit, hyperparameters=changes)
    else:
        from autogluon.tabular import TabularPredictor

        predictor = TabularPredictor(**where).fit(train, presets=PRESET, time_limit=time_limit)
    result = {"seconds": time.perf_counter() - started, "processor_seconds": sum(os.times()[:4])}
    probabilities = predictor.predict_proba(test.drop(columns="label")).sort_index(axis=1)
    result["probabilities"] = probabilities.to_numpy().tolist()
    (folder / "result.json").write_text(json.dumps(result))
    shutil.rmtree(folder / "fit")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
