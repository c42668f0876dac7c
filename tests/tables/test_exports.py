"""Tables as databases and form builders export them."""

import pandas as pd
import pytest

from hilum.tables.options import FileOptions
from hilum.tables.table import read_table


def test_each_form_of_a_labelled_export_may_end_alike(tmp_path):
    (tmp_path / "forms.csv").write_text("id,Complete?,crp,Complete?\n1,Complete,7,Incomplete\n")
    assert list(read_table(tmp_path / "forms.csv", FileOptions()).columns) == [
        *("id", "Complete?", "crp")
    ]


@pytest.mark.parametrize(
    "texts",
    [
        ["2020-03-01", "", "2020-03-02"],
        ["2020-03-01 00:00:00", "", "2020-03-01 09:30:00"],
        ["2020-03-01 00:00:00", "", "2020-03-01 09:30:00.250000"],
    ],
)
def test_midnight_is_a_time_only_among_times(texts):
    frame = pd.DataFrame({"id": [1, 2, 3], "time": pd.to_datetime(texts, format="ISO8601")})
    assert read_table(frame, FileOptions()).cells["time"].tolist() == texts
