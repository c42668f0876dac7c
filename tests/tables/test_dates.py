from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from hilum.errors import HilumError
from hilum.tables.dates import read_dates
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table


def dates(*cells, **options):
    return read_dates(read_table(pd.DataFrame({"d": cells}), FileOptions()), "d", **options)


@pytest.mark.parametrize(
    "cells",
    [
        ("2020-03-04", "2020-03-25"),
        ("2020/3/4", "2020/3/25"),
        ("04/03/2020", "25/03/2020"),
        ("3/4/20", "3/25/20"),
        ("4.3.2020 00:00", "25.3.2020 00:00"),
        ("2020-03-04", "25/03/2020"),
        ("March 4, 2020", "25-Mar-20"),
        ("2020年3月4日", "20200325"),
        ("43894", "43915"),
    ],
)
def test_ways_to_write_two_dates(cells):
    assert dates(*cells, "").tolist() == [datetime(2020, 3, 4), datetime(2020, 3, 25), None]


def test_a_zone_is_kept():
    assert dates("2020-03-04T10:00+02:00")[0] == datetime(2020, 3, 4, 8, tzinfo=UTC)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("01/02/2020", "03/04/2020"), "row 2.*day first or month first"),
        (("25/03/2020", "03/25/2020"), "row 3.*month first"),
        (("2020-03-04", "soon"), "row 3.*not a date"),
        (("2020-02-31",), "not a date"),
    ],
)
def test_unclear_dates_are_refused(cells, cause):
    with pytest.raises(HilumError, match=cause):
        dates(*cells)


def test_the_order_can_be_given():
    assert dates("01/02/2020", day_first=True)[0] == datetime(2020, 2, 1)


def test_time_orders_cases_and_is_no_input(cases, read):
    cohort = read(cases(seen=["25/03/2020", "02/04/2020", ""]), time="Seen").cohort
    assert cohort.times[1] - cohort.times[0] == 8
    assert np.isnan(cohort.times[2])
    assert read(cases(day=[3, 1]), time="day").cohort.numbers.keys() == {"age"}


def test_an_unclear_date_column_stops_only_a_run_that_uses_it(cases, read):
    table = cases(seen=["01/02/2020", "03/04/2020"])
    assert "day first or month first" in read(table).cohort.schema.columns[-1].reason
    with pytest.raises(HilumError, match="Write dates as"):
        read(table, time="seen")
