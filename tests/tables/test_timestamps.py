import random
from datetime import datetime, timedelta

import numpy as np
import pytest

from hilum.assembly.time_axis import TimeAxis
from hilum.tables.cells import from_texts
from hilum.tables.timestamps import MINUTE, NONE, parse_timestamps

FORMS = (
    *("%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S.%f", "%Y%m%d%H%M%S", "%Y/%m/%d %I:%M %p"),
    *("%d.%m.%Y %H.%M", "%Y年%m月%d日 %H时%M分", "%d %b %Y %H:%M", "%B %d, %Y %I:%M %p"),
    *("%d%b%Y:%H:%M:%S", "%a, %d %b %Y %H:%M", "%Y-%b-%d %H:%M", "%Y-%m-%d %H%M"),
)
ZONES = ("", "", "", "Z", "+08:00", " -0500")


def read(*texts):
    return parse_timestamps(from_texts(texts), day_first=True)


def moments(chance, count):
    minutes = (chance.randrange(330 * 365 * 1440) for _ in range(count))
    return [datetime(1900, 1, 1) + timedelta(minutes=each) for each in minutes]


def mistyped(chance, count):
    for moment in moments(chance, count):
        letters = list(moment.strftime(chance.choice(FORMS)) + chance.choice(ZONES))
        for _ in range(chance.randrange(4)):
            letters[chance.randrange(len(letters))] = chance.choice(
                [*"00991245-+:/. apm", "", "99"]
            )
        yield "".join(letters)


@pytest.mark.parametrize("form", FORMS)
def test_a_written_time_is_read_back(form):
    times = moments(random.Random(0), 100)
    assert read(*(time.strftime(form) for time in times)).local.astype("M8[us]").tolist() == times


@pytest.mark.parametrize(
    "text",
    [
        *("0001-01-01", "0001-01-01T00:00:00", "1753-01-01", "31 Dec 9999", "1/2/0020", "0930"),
        *("Mar-20", "March 10", "March 2020 14:30"),
        *("2020-03-10 13:00 am", "2020-03-10 99:00 pm", "2020-03-10 24:30", "2020-03-10 1:305"),
        *("2020-03-10 14:30:99", "2020-03-10 14:30-15:30", "2020-03-10 14:30+99:99"),
        "10 Mar 2020 14:30 +9999",
    ],
)
def test_what_is_no_sure_time_is_unreadable_and_not_another_time(text):
    stamps = read(text)
    assert (stamps.local[0], stamps.blank[0]) == (NONE, False)


@pytest.mark.filterwarnings("error")
def test_mistyped_times_can_be_written_again_and_do_not_depend_on_their_neighbours():
    count = 2000
    texts = list(mistyped(random.Random(0), count))
    stamps = read(*texts)
    dated = stamps.take(np.flatnonzero(stamps.local != NONE))
    assert 0 < len(dated.local) < count
    assert (dated.span >= 0).all()
    assert (np.abs(dated.offset[dated.offset != NONE]) <= 14 * 60 * MINUTE).all()
    clock = TimeAxis(None, index_is_zoned=True)
    written = clock.written(clock.earliest(dated), dated.offset)
    np.testing.assert_array_equal(read(*written).local // 10**6, dated.local // 10**6)
    for row in range(0, count, 20):
        assert read(texts[row]).local[0] == stamps.local[row], texts[row]
