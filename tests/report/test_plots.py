import pytest

from hilum.report.plots import HEIGHT, WIDTH, Axis, IntervalPlot, LinePlot, Series


@pytest.mark.parametrize("values", [[0, 1], [-0.03, 0.11], [7, 7], [0], [], [12, 98765]])
def test_an_axis_holds_its_values_and_has_a_few_ticks(values):
    axis = Axis.around("x", values)
    assert all(0 <= axis.share(value) <= 1 for value in values)
    assert 2 <= len(axis.ticks()) <= 7


def test_points_land_where_the_axes_say():
    plot = LinePlot("t", [Series("s", [10, 20], [0, 0.5])], Axis("x", 10, 20), Axis("y"))
    assert f'points="0.0,{HEIGHT:.1f} {WIDTH:.1f},{HEIGHT / 2:.1f}"' in plot.__html__()


def test_intervals_and_bars_land_where_the_axis_says():
    rows = [("a", {"value": 0.7, "low": 0.6, "high": 0.9}), ("b", {"value": None})]
    plot = IntervalPlot("t", rows, Axis("AUROC", 0.5, 1)).__html__()
    assert plot.count("<circle") == 1
    assert 'cx="40.0%"' in plot
    assert 'x1="20.0%" x2="80.0%"' in plot
    bars = IntervalPlot("t", [("c", {"value": -0.5})], Axis("x", -1, 1), reference=0, bars=True)
    assert 'x1="50.0%" x2="25.0%"' in bars.__html__()
