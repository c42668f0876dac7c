import random
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from hilum.errors import HilumError
from hilum.tables.dates import looks_like_date, read_times
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table

DAYS = ("%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%d-%b-%y", "%Y%m%d", "%d%m%Y", "%m%d%Y", "%B %d, %Y")
MONTHS = ("%b-%y", "%y-%b", "%b %y", "%m/%Y", "%m.%Y", "%Y.%m", "%Y%m", "%B %Y", "%Y年%m月")
UNSURE = ("%d-%b", "%b-%d", "%d/%m", "%m/%y", "%d.%m", "%m.%y", "%d%m%y", "%m%d%y", "%y-%m-%d")


def times(*cells):
    return read_times(read_table(pd.DataFrame({"d": cells}), FileOptions()), "d")


def since_1970(days):
    return [(day - date(1970, 1, 1)).days for day in days]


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
        ("43894", "20200325"),
    ],
)
def test_ways_to_write_two_dates(cells):
    expected = since_1970([date(2020, 3, 4), date(2020, 3, 25)])
    np.testing.assert_array_equal(times(*cells, ""), [*expected, np.nan])


@pytest.mark.parametrize("form", MONTHS)
def test_months_across_a_new_year(form):
    months = pd.date_range("2020-03", "2021-02", freq="MS").date
    assert times(*(month.strftime(form) for month in months)).tolist() == since_1970(months)


@pytest.mark.parametrize("form", DAYS + MONTHS + UNSURE)
def test_a_column_is_in_the_right_order_or_refused(form):
    chance, refused = random.Random(form), 0
    for _ in range(12):
        start = date(1975, 1, 1) + timedelta(chance.randrange(55 * 365))
        length = chance.choice([100, 400, 1500])
        days = sorted(start + timedelta(chance.randrange(length)) for _ in range(60))
        try:
            found = times(*(day.strftime(form) for day in days))
        except HilumError:
            refused += 1
        else:
            assert (np.diff(found) >= 0).all(), days
    assert form in UNSURE or not refused


def test_two_digit_years_and_shifted_years():
    assert times("25/03/70", "02/04/99").tolist() == since_1970(
        [date(1970, 3, 25), date(1999, 4, 2)]
    )
    assert times("Dec-99", "Jan-00").tolist() == since_1970([date(1999, 12, 1), date(2000, 1, 1)])
    shifted = ("2150-03-25", "2150/3/25", "21500325", "25 Mar 2150")
    assert all(map(looks_like_date, shifted))
    assert set(times(*shifted)) == set(since_1970([date(2150, 3, 25)]))


@pytest.mark.parametrize("cell", ["120/80", "6/60", "2160-0", "1988-5", "2020.03", "43915", "may"])
def test_codes_and_measurements_do_not_look_like_dates(cell):
    assert not looks_like_date(cell)


def test_plain_numbers_stay_numbers():
    for numbers in ([3, 2020, 43915], [2020.03, 2020.5, 2020.75], [1.5, 10.25, 30]):
        assert times(*map(str, numbers)).tolist() == numbers


def test_a_year_has_no_place_among_its_own_days():
    assert np.isnan(times("2019", "2020", "March 4, 2020")).tolist() == [False, True, False]


def test_offsets_are_applied():
    assert np.ptp(times("2020-03-04T12:00+06:00", "4 Mar 2020 05:30 -00:30")) < 1e-9


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("01/02/2020", "03/04/2020"), "row 2.*day first or month first"),
        (("25/03/2020", "03/25/2020"), "row 3.*month first"),
        (("20-03-25", "21-01-04"), "day first or year first"),
        (("28-Dec", "3-Jan", "14-Feb"), "a day with no year"),
        (("250320", "010420"), "no sure year"),
        (("25/03/68", "02/03/70"), "two-digit year"),
        (("2020-03-04 10:00Z", "2020-03-04 11:00"), "row 3.*no time zone"),
        (("2020-03-04", "soon"), "row 3.*not a date"),
        (("2020-02-31",), "not a date"),
    ],
)
def test_unclear_dates_are_refused(cells, cause):
    with pytest.raises(HilumError, match=cause):
        times(*cells)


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
