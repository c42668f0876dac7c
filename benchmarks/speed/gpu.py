"""`auto` on a GPU beside the same machine's processor: encoding, and how far the answers differ.

python -m benchmarks gpu [TASK]
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import hilum
from benchmarks.shared.tasks import TASKS, markdown, table_of
from hilum.console import silence
from hilum.runtime.device import device_and_precision


def main(task: str, work: Path) -> None:
    table, rows, reference = table_of(task), [], None
    hilum.train(table, TASKS[task][1], work / "model", no_blank=True)
    for device, precision in [("cpu", "float32"), ("cuda", "float32"), ("cuda", "float16")]:
        os.environ.update(HILUM_DEVICE=device, HILUM_PRECISION=precision, HILUM_BACKEND="torch")
        device_and_precision.cache_clear()
        model = hilum.load(work / "model")
        for turn in ("warm", "timed")[device == "cpu" :]:
            os.environ["HILUM_CACHE"] = str(work / f"{device}-{precision}-{turn}")
            started = time.perf_counter()
            answers = model.predict(table).filter(like="p_").to_numpy()
        rate = len(answers) / (time.perf_counter() - started)
        reference = answers if reference is None else reference
        gaps = np.abs(answers - reference).max(axis=1)
        rows.append(
            {
                "PyTorch on": f"{device}, {precision}",
                "Cases a second": f"{rate:.0f}",
                "Mean difference": f"{gaps.mean():.4f}",
                "Largest": f"{gaps.max():.4f}",
            }
        )
    print(markdown(rows))


if __name__ == "__main__":
    with silence(), tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1] if sys.argv[1:] else "covid-ct", Path(scratch))
