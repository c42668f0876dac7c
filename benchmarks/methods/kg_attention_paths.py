"""The two attentions over meta-paths, which a table with one kind of image cannot test.

    python -m benchmarks kg_attention_paths

Three real sets are stacked into one table of COVID-19 against the rest. As in the paper's data,
no patient has two kinds of image. Only the first of five folds is scored.
"""

import pandas as pd

import hilum
from benchmarks.shared.tasks import TASKS, table_of

COLUMNS = {"cohen diagnosis": "xray", "covid-ct": "ct", "pocus": "ultrasound"}
RUNS = ("kg-attention", "kg-attention:no-multiple-level", "kg-attention:no-cross-level")


def cases_of(task: str) -> pd.DataFrame:
    table = pd.read_csv(table_of(task), dtype=str)
    is_covid = table[TASKS[task][1]].str.lower().str.startswith("covid")
    return pd.DataFrame(
        {
            "patient_id": f"{task} " + table["patient_id"],
            COLUMNS[task]: [str(table_of(task).parent / image) for image in table["image"]],
            "notes": table.get("notes"),
            "diagnosis": is_covid.map({True: "COVID-19", False: "other"}),
        }
    )


def main() -> None:
    table = pd.concat(map(cases_of, COLUMNS), ignore_index=True)
    print(hilum.compare(table, "diagnosis", methods=RUNS, no_blank=True, first_folds=1))


if __name__ == "__main__":
    main()
