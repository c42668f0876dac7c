"""The explain command: rows, files, tables and mistakes. The example makes the model."""

import html
import json
import runpy
import sys
from pathlib import Path

import pandas as pd
import pytest
from support import run

import hilum

EXAMPLE = Path(__file__).parents[2] / "examples" / "table_to_explanation.py"


@pytest.fixture(scope="module")
def example(tmp_path_factory, tiny_encoder):
    """The example's variables, once it has run."""
    folder = tmp_path_factory.mktemp("example")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [str(EXAMPLE), str(folder), "--image-encoder", tiny_encoder])
        return runpy.run_path(str(EXAMPLE))


@pytest.fixture
def folder(example, monkeypatch):
    monkeypatch.chdir(example["folder"])
    return example["folder"]


def test_the_example_goes_from_table_to_explanation(example, folder):
    assert "Row 1 of the table" in (folder / "case.html").read_text("utf-8")
    assert "For and against pneumonia" in (folder / "model.html").read_text("utf-8")
    assert example["scores"]["test_score"].mean() > 0.7


def test_rows_count_from_one_as_predict_writes_them(folder, capsys):
    answer = hilum.predict("model", "new.csv").iloc[2]
    outcome = run(capsys, "explain", "model", "new.csv", "--row", 3, "--out", "3.html", "--json")
    case = json.loads(outcome.out)
    assert case["ids"] == {"patient_id": answer["patient_id"], "image": answer["image"]}
    assert case["probabilities"]["pneumonia"] == pytest.approx(answer["p_pneumonia"], abs=0.005)
    assert set(case["images"][0]["frames"][0]) == {"frame", "name", "source", "map", "outline"}
    page = (folder / "3.html").read_text("utf-8")
    assert "Row 3 of the table" in page and f"<b>{answer['patient_id']}</b>" in page
    hilum.explain("model", "new.csv", 3, out="3.json")
    assert json.loads((folder / "3.json").read_text("utf-8")) == case


def test_a_table_is_the_mean_of_its_cases(folder):
    table = pd.read_csv("new.csv")[:4]
    table.loc[3, "image"] = "images/absent.png"
    summary = hilum.explain("model", table)
    assert (summary["cases"], [failure["row"] for failure in summary["failures"]]) == (3, [4])
    each = [hilum.explain("model", table, row)["inputs"] for row in (1, 2, 3)]
    for row in summary["inputs"]:
        sizes = [
            abs(one["evidence"]) for case in each for one in case if one["name"] == row["name"]
        ]
        assert row["evidence"] == pytest.approx(sum(sizes) / 3, abs=1e-4)


def test_a_table_shows_which_way_words_and_values_point(folder):
    summary = hilum.explain("model", pd.read_csv("cases.csv").drop(columns="image"), cases=40)
    (group,) = summary["classes"]
    words = {(row["word"], row["denied"]): row["evidence"] for row in group["words"]}
    assert summary["cases"] == 40
    assert words["crackles", False] > 0 > words["clear", False]
    warmth = {
        row["value"][0]: row["evidence"] for row in group["values"] if row["name"] == "temperature"
    }
    assert warmth[">"] > warmth["≤"]


def test_a_table_says_what_it_found_and_a_rare_field_is_not_first(folder):
    table = pd.read_csv("cases.csv").drop(columns=["image", "notes"])[:20]
    table["temperature"] = table["temperature"].where(
        table.index.isin(table["temperature"].nlargest(2).index)
    )
    summary = hilum.explain("model", table)
    rare = summary["fields"][-1]
    assert (rare["name"], rare["cases"]) == ("temperature", 2)
    assert rare["evidence_where_given"] == max(
        row["evidence_where_given"] for row in summary["fields"]
    )
    sentence = "Too few cases have these fields to rank them: “temperature” (2)."
    assert sentence in summary["summary"]
    assert sentence in repr(summary) and sentence in summary.report()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["new.csv", "--row", "0"], "row"),
        (["new.csv", "--row", "99"], "Rows count from 1"),
        (["new.csv", "--row", "1", "--towards", "neumonia"], "'pneumonia'"),
        (["new.csv", "--towards", "neumonia"], "'pneumonia'"),
        (["new.csv", "--out", "new.csv"], "would replace"),
        (["bad.csv", "--row", "1"], "'image'"),
        (["bad.csv", "--row", "2"], "No usable input"),
        (["bad.csv"], "No row could be explained"),
    ],
)
def test_a_mistake_is_one_message(folder, capsys, arguments, cause):
    (folder / "images" / "broken.png").write_text("not a picture")
    (folder / "bad.csv").write_text("patient_id,image,age\nA,images/broken.png,50\nB,,\n")
    outcome = run(capsys, "explain", "model", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err


def test_results_show_their_pages_in_a_notebook(example, folder):
    table = pd.read_csv("cases.csv").drop(columns="image")
    results = {
        "AUROC": example["training"],
        "Label in column": hilum.audit(table.assign(copy=table["diagnosis"]), "diagnosis"),
        "&lt;i&gt;P": hilum.explain("model", table.assign(patient_id="<i>P"), 1),
    }
    for expected, result in results.items():
        frame = result._repr_html_()
        assert frame.startswith("<iframe sandbox") and frame.count("<") == 2
        assert expected in html.unescape(frame)
