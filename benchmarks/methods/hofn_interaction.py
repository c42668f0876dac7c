"""Whether HoFN's defaults learn a planted four-way interaction, on simulated tables.

Usage: python -m benchmarks hofn_interaction
"""

import numpy as np
import pandas as pd

from benchmarks.shared.tasks import markdown
from hilum.console import silence
from hilum.stats.class_metrics import auroc
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.setup import Setup
from hilum.workflows.options import TrainOptions

SEEDS, SCORED = 3, 500
TABLES = [("yes or no", 6, 300), ("yes or no", 20, 600), ("number", 6, 400), ("number", 20, 2000)]
"""The kind of field, and the numbers of fields and of training patients."""
VARIANTS = {
    "Default": {},
    "`screening=false`": {"screening": False},
    "`order-3`": {"highest_order": 3},
}


def planted(kind: str, fields: int, patients: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    values = random.normal(size=(patients, fields))
    label = values[:, random.permutation(fields)[:4]].prod(axis=1) > 0
    table = pd.DataFrame(values if kind == "number" else np.where(values > 0, "yes", "no"))
    return table.add_prefix("field_").assign(label=np.where(label, "ill", "well"))


def main() -> None:
    rows = []
    for kind, fields, patients in TABLES:
        found: dict[str, list[str]] = {name: [] for name in VARIANTS}
        learned = np.arange(patients + SCORED) < patients
        for seed in range(SEEDS):
            table = planted(kind, fields, len(learned), seed)
            setup = Setup.of(table, TrainOptions(label="label"))
            for name, settings in VARIANTS.items():
                options = TrainOptions(label="label", settings=settings, seed=seed)
                fitter = Fitter(setup, MethodConfig.of("hofn", options))
                scorer = fitter.fit(learned).scorer
                fitter.discard_checkpoints()
                scores = scorer.probabilities(scorer.prepared(setup.inputs.take(~learned)))
                found[name].append(f"{auroc(setup.cohort.class_indices[~learned], scores):.3f}")
        cells = {name: ", ".join(each) for name, each in found.items()}
        rows.append({"Kind of field": kind, "Fields": fields, "Patients": patients, **cells})
    print(
        f"{markdown(rows)}\n\nSimulated tables whose label is the sign of the product of four "
        f"fields. Cells are the AUROC on {SCORED} new patients, for each of {SEEDS} seeds."
    )


if __name__ == "__main__":
    with silence():
        main()
