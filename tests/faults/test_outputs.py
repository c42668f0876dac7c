"""No command replaces a file that it did not write, nor ever an input."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from support import cases, run

import hilum
from hilum import HilumError, outputs
from hilum.files import check_output, replacing, write_text

WRITERS = {
    "p.csv": "predict model new.csv --out p.csv",
    "p.xlsx": "predict model new.csv --out p.xlsx",
    "e.html": "evaluate model new.csv --out e.html",
    "x.html": "explain model new.csv --row 1 --out x.html",
    "c/comparison.json": "compare cases.csv --label label --methods auto --first-folds 1 --out c",
    "a.csv": "assemble --table new.csv --out a.csv",
    "a.records.csv": "assemble --table new.csv --out a.csv",
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("outputs")
    for seed, name in enumerate(("cases", "new")):
        table = cases(folder / "films", patients=30, seed=seed)
        table.drop(columns=["image", "notes"]).to_csv(folder / f"{name}.csv", index=False)
    table["image"] = [f"films/{Path(path).name}" for path in table["image"]]
    for row, note in enumerate(table["notes"]):
        (folder / f"films/{row}.txt").write_text(note)
    table["notes"] = [f"films/{row}.txt" for row in range(len(table))]
    table.to_csv(folder / "files.csv", index=False)
    hilum.train(folder / "cases.csv", "label", folder / "model", folds=2)
    settings = {"image_encoder": tiny_encoder}
    hilum.train(folder / "files.csv", "label", folder / "films-model", folds=2, settings=settings)
    return folder


@pytest.fixture
def hilum_here(trained, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "work"))
    return lambda line: run(capsys, *line.split())


def refused(outcome, why):
    return outcome.status == 2 and why in outcome.err


@pytest.mark.parametrize("name", WRITERS)
def test_only_an_untouched_output_is_replaced_unasked(hilum_here, name):
    line, path = WRITERS[name], Path(name)
    assert [hilum_here(line).status for _ in range(2)] == [0, 0]
    edited = path.read_bytes() + b"my remark\n"
    path.write_bytes(edited)
    assert refused(hilum_here(line), "--overwrite")
    assert path.read_bytes() == edited
    assert hilum_here(f"{line} --overwrite").status == 0
    assert b"my remark" not in path.read_bytes()


def test_an_output_is_known_by_its_content_and_its_command(hilum_here):
    hilum.assemble(table="new.csv", out="a.csv")
    for theirs in ("a.csv", "cases.csv"):
        with pytest.raises(HilumError, match="predict did not write it"):
            hilum.predict("model", "new.csv", theirs)
    hilum.predict("model", "new.csv", "p.csv")
    Path("p.csv").rename("moved.csv")
    Path("reserved.csv").touch()
    for ours in ("moved.csv", "reserved.csv"):
        hilum.predict("model", "cases.csv", ours)
        assert pd.read_csv(ours)["patient_id"][0] == "P0-000"


def test_a_recipe_does_not_remember_overwrite(hilum_here):
    hilum.assemble(table="new.csv", out="a.csv", overwrite=True)
    again = {"table": "new.csv", "recipe": "a.recipe.json", "out": "cases.csv"}
    with pytest.raises(HilumError, match="--overwrite"):
        hilum.assemble(**again)
    hilum.assemble(**again, overwrite=True)


@pytest.mark.parametrize("spelling", ["plain", "roundabout", "symlink", "hard link"])
@pytest.mark.parametrize("kind", ["table", "film", "note", "config", "private"])
@pytest.mark.parametrize("command", ["predict", "evaluate", "explain"])
def test_an_input_is_never_replaced(hilum_here, command, kind, spelling):
    Path("options.toml").write_text("# mine\n")
    last = pd.read_csv("files.csv").iloc[-1]
    private = "films-model.private/out-of-fold.csv"
    inputs = {"film": last["image"], "note": last["notes"], "private": private}
    victim = Path((inputs | {"table": "files.csv", "config": "options.toml"})[kind])
    before, out = victim.read_bytes(), {"plain": victim, "roundabout": "films" / Path("..", victim)}
    if spelling not in out:
        (os.symlink if spelling == "symlink" else os.link)(victim, "link")
    line = f"{command} films-model files.csv --config options.toml --overwrite"
    assert refused(hilum_here(f"{line} --out {out.get(spelling, 'link')}"), "replace the input")
    assert victim.read_bytes() == before


def test_a_model_is_not_replaced_by_a_command_that_reads_from_it(hilum_here):
    for line in (
        "adapt model new.csv --out model",
        "train model.private/out-of-fold.csv --label label --out model",
    ):
        assert refused(hilum_here(f"{line} --overwrite"), "replace the input")
    assert hilum_here("train cases.csv --label label --folds 2 --out model --overwrite").status == 0


@pytest.mark.parametrize(
    "line",
    [
        "predict model new.csv --overwrite --out model/model.json",
        "predict model new.csv --out films-model/new/p.csv",
        "predict model new.csv --out shortcut/p.csv",
        "explain model new.csv --out model/x.html",
        "evaluate model new.csv --out model/e.html",
        "assemble --table new.csv --out model/a.csv",
        "train cases.csv --label label --out model/second",
        "demo --out model/demo",
    ],
)
def test_nothing_about_patients_goes_into_a_model_folder(hilum_here, line):
    Path("shortcut").symlink_to("model")
    before = sorted(Path().rglob("*"))
    assert refused(hilum_here(line), "in the model folder")
    assert sorted(Path().rglob("*")) == before


def test_a_link_is_written_through(hilum_here):
    Path("latest.csv").symlink_to("model.private/p.csv")
    assert [hilum_here("predict model new.csv --out latest.csv").status for _ in "12"] == [0, 0]
    assert Path("latest.csv").is_symlink()
    assert len(pd.read_csv("model.private/p.csv")) == 30


def test_a_file_saved_during_the_run_is_kept(tmp_path):
    with outputs.running("predict"):
        check_output(tmp_path / "out")
        (tmp_path / "out").write_text("mine")
        with pytest.raises(HilumError, match="--overwrite"):
            write_text("ours", tmp_path / "out")
    assert (tmp_path / "out").read_text() == "mine"


def test_predict_fails_only_when_every_row_does(hilum_here):
    films = list(Path("films").glob("1-*.png"))
    for lost, status in ((films[1:], 0), (films[:1], 2)):
        for film in lost:
            film.write_bytes(b"damaged")
        assert hilum_here("predict films-model files.csv --out p.csv").status == status
    assert pd.read_csv("p.csv")["error"].notna().all()


def test_a_folder_of_links_is_the_users_once_they_add_to_it(tmp_path):
    def write():
        with outputs.running("assemble"):
            outputs.claim(tmp_path / "a.series", [], overwrite=False)
            with replacing(tmp_path / "a.series") as draft:
                draft.mkdir()
                (draft / "00000.dcm").touch()

    write()
    write()
    (tmp_path / "a.series" / "mine.txt").touch()
    with pytest.raises(HilumError, match="--overwrite"):
        write()
