"""Whether kg-attention, with default settings, learns a signal planted in one of its four inputs.

    python -m benchmarks kg_attention_wiring

The 100 patients are simulated, so this is no evidence of accuracy.
"""

import tempfile
from pathlib import Path

import hilum
from benchmarks.shared.tasks import markdown
from hilum.console import silence
from hilum.evaluation.wording import with_interval
from hilum.workflows.simulate import EXTRAS, LABEL, simulate


def main() -> None:
    rows = []
    for column in ("image", *EXTRAS):
        with tempfile.TemporaryDirectory() as folder, silence():
            table = simulate(Path(folder), extras=EXTRAS, signal=[column], language="zh")
            (run,) = hilum.compare(table, LABEL, methods="kg-attention", fresh=True)["runs"]
        rows.append({"Signal in": column, "AUROC": with_interval(run["auroc"], 2)})
    print(markdown(rows))


if __name__ == "__main__":
    main()
