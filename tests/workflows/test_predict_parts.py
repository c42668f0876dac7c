import io
import json

import pandas as pd
import pytest
from support import run

import hilum
from hilum.model import prediction
from hilum.tables import table as tables
from hilum.tables import write

READERS = {
    ".csv": pd.read_csv,
    ".tsv": lambda path: pd.read_csv(path, sep="\t"),
    ".jsonl": lambda path: pd.read_json(path, lines=True),
    ".parquet": pd.read_parquet,
    ".xlsx": lambda path: pd.read_excel(path, engine="openpyxl"),
}


@pytest.fixture
def new(trained, tmp_path, monkeypatch):
    """A table whose first parts hold only errors, and its answers from one part."""
    table = trained[0].head(12).copy()
    table.loc[:3, "image"] = "gone.png"
    table.loc[[5, 11], "sex"] = "X"
    table.to_csv(tmp_path / "new.csv", index=False)
    whole = hilum.predict(trained[1], tmp_path / "new.csv")
    monkeypatch.setattr(tables, "PART_SIZE", 500)
    monkeypatch.setattr(prediction, "CASES_WITH_IMAGES", 2)
    monkeypatch.setattr(write, "_ROW_GROUP", 4)
    return tmp_path / "new.csv", whole


def assert_same(found, whole):
    texts = found.fillna(dict.fromkeys(["prediction_set", "unfamiliar_inputs", "error"], ""))
    pd.testing.assert_frame_equal(texts, whole, check_dtype=False, atol=1e-3)


def test_parts_add_up_to_the_whole(trained, new):
    path, whole = new
    parts = list(hilum.load(trained[1]).predict_parts(path))
    assert max(map(len, parts)) == 2
    pd.testing.assert_frame_equal(pd.concat(parts), whole, atol=1e-3)


def test_a_dataframe_keeps_its_index(trained, new):
    frame = pd.read_csv(new[0]).set_axis(list("aabbccddeeff"))
    assert hilum.predict(trained[1], frame).index.equals(frame.index)


@pytest.mark.parametrize("suffix", READERS)
def test_each_format_is_written_in_parts(trained, new, capsys, suffix):
    path, whole = new
    out = path.with_name(f"out{suffix}")
    said = run(capsys, "predict", trained[1], path, "--out", out).err
    assert_same(READERS[suffix](out).astype({"unfamiliar_inputs": "str"}), whole)
    assert said.count("unseen") == said.count("could not be scored") == 1
    assert "2 of 12 values were unseen" in said
    assert "4 of 12 rows could not be scored" in said


def test_standard_output_is_one_table(trained, new, capsys):
    path, whole = new
    printed = run(capsys, "predict", trained[1], path).out
    assert_same(pd.read_csv(io.StringIO(printed), dtype={"unfamiliar_inputs": "str"}), whole)
    printed = run(capsys, "predict", trained[1], path, "--json").out
    assert_same(pd.DataFrame(json.loads(printed)), whole)


def test_a_fault_in_the_last_row_comes_before_any_answer(trained, new, capsys):
    path, _ = new
    path.write_text(path.read_text() + "," * 9 + "spare\n")
    outcome = run(capsys, "predict", trained[1], path)
    assert (outcome.status, outcome.out) == (2, "")
    assert "row 14" in outcome.err


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_a_run_that_stops_leaves_the_earlier_file(trained, new, monkeypatch, suffix):
    path, _ = new
    out = path.with_name(f"out{suffix}")
    out.write_text("earlier")
    identified = prediction.identified

    def stop_late(answers, identifiers):
        if "P0-010" in identifiers["patient_id"].tolist():
            raise KeyboardInterrupt
        return identified(answers, identifiers)

    monkeypatch.setattr(prediction, "identified", stop_late)
    with pytest.raises(KeyboardInterrupt):
        hilum.predict(trained[1], path, out, overwrite=True)
    assert out.read_text() == "earlier"
    assert sorted(path.parent.iterdir()) == [path, out]
