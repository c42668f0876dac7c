"""Train on the Tongji patients' first 24 hours, and on their last values.

python -m benchmarks assemble_leakage DATA/tongji
"""

import argparse
from pathlib import Path

import hilum
from hilum.console import silence

# The file, and its columns of admission, discharge and outcome.
TABLES = {
    "English": (
        "time_series_375_prerpocess_en.xlsx",
        "Admission time",
        "Discharge time",
        "outcome",
    ),
    "Chinese": ("time_series_375_prerpocess.xlsx", "入院时间", "出院时间", "出院方式"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for language, (name, admission, discharge, label) in TABLES.items():
        joins = {
            "first 24 hours": {"at": admission, "after": "24h"},
            "first 24 hours, still in hospital": {
                "at": admission,
                "after": "24h",
                "label_at": discharge,
            },
            "last values": {"at": discharge, "after": "3d", "window": "60d"},
        }
        for join, options in joins.items():
            with silence():
                cases = hilum.assemble(table=folder / name, label=label, **options).cases
                auroc = hilum.train(cases, label).metrics["auroc"]
            figure = "{value:.3f} ({low:.3f} to {high:.3f})".format(**auroc)
            print(f"{language}, {join}: {len(cases)} patients, AUROC {figure}", flush=True)


if __name__ == "__main__":
    main()
