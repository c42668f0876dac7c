import json
import re
import shutil
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import LogisticRegression
from support import run

import hilum
from hilum.report.checklist import ITEMS
from hilum.report.paper.contents import contents_of
from hilum.report.paper.drawing import draw

ODD = "=1+1 $x_$ <b>"
QUICK = {"method": "logistic", "folds": 2}
KINDS = {
    "multilabel": ({"label": "findings"}, "odds-ratios", "calibration"),
    "ordinal": ({"label": "grade", "order": ["low", "mid", "top"]}, "odds-ratios", "roc"),
    "regression": ({"label": "extent"}, "mean-differences", "bland-altman"),
    "survival": ({"label": "died", "follow_up": "days"}, "hazard-ratios", "kaplan-meier"),
}


def simulated(*outcomes, seed=0, patients=240):
    random = np.random.default_rng(seed)
    crp = random.normal(100, 30, patients).round(1)
    risk = (crp - 100) / 30 + random.normal(size=patients)
    third = np.digitize(risk, [-0.5, 0.5])
    every = {
        "ill": np.where(risk > 0, "yes", "no"),
        "findings": np.array(["edema", "mass", "edema|mass"])[third],
        "grade": np.array(["low", "mid", "top"])[third],
        "extent": (10 + risk).round(2),
        "died": (random.random(patients) < 0.7).astype(int),
        "days": np.ceil(100 * np.exp(-risk)),
    }
    order = np.arange(patients)
    inputs = {
        "patient_id": [f"{seed}-{k}" for k in order],
        "hospital": np.where(order < 3, "Tiny", np.array([ODD, "North", "South"])[order % 3]),
        "crp": crp,
        "ldh": np.where(order < 2, np.nan, random.normal(300, 50, patients).round()),
        ODD: random.choice(["-a", "@b"], patients),
        "rare": np.isin(order, range(10, 17)).astype(int),
    }
    return pd.DataFrame(inputs | {name: every[name] for name in every if name in outcomes})


def text_of(folder):
    document = docx.Document(folder / "manuscript.docx")
    cells = (cell.text for table in document.tables for row in table.rows for cell in row.cells)
    return "\n".join([*(each.text for each in document.paragraphs), *cells])


def sheets_of(result, exact=False, columns=()):
    contents = contents_of(result.metrics, result.cases, columns, exact=exact)
    return {sheet.name: sheet for sheet in contents.sheets}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    training = hilum.train(
        simulated("ill"), "ill", folder / "model", folds=2, settings={"trees": 10}
    )
    return folder, training, hilum.write_report(folder / "model", folder / "paper")


def test_every_figure_is_vector_and_300_dpi_at_a_columns_width(study):
    paper = study[2]
    assert not paper.missing
    for name in ("flow", "roc", "calibration", "decision-curve", "forest"):
        pdf, png = (
            (paper.folder / f"{name}.pdf").read_bytes(),
            Image.open(paper.folder / f"{name}.png"),
        )
        assert b"/Subtype /Image" not in pdf and b"/Type3" not in pdf
        assert (png.info["dpi"][0], png.width) == pytest.approx((300, 85 / 25.4 * 300), abs=1)


def test_a_model_of_fields_is_never_described_by_images(study):
    folder, training, paper = study
    pages = [(folder / "model" / name).read_text("utf-8") for name in ("model.json", "report.html")]
    for text in (text_of(paper.folder), *pages):
        assert not re.search("dinov2|frozen image|words of the notes", text, re.IGNORECASE)
    assert "Ridge regression on the fields, with extra trees" in text_of(paper.folder)
    assert f"the AUROC was {training['auroc']['value']:.2f}" in text_of(paper.folder)
    performance = pd.read_csv(paper.folder / "performance.csv", index_col=0)
    assert performance.loc["AUROC", "By patient low"] == pytest.approx(
        training["auroc"]["low"], 1e-5
    )


def test_table_1_and_the_odds_ratios_are_those_of_the_table(study):
    table, sheets = simulated("ill"), sheets_of(study[1], exact=True, columns=["crp", "rare"])
    first = sheets["table-1-by-outcome"].frame().set_index("Characteristic")
    ill = table[table["ill"] == "yes"]
    assert first.loc["crp", "yes"] == "{1:.0f} ({0:.0f} to {2:.0f})".format(
        *ill["crp"].quantile([0.25, 0.5, 0.75])
    )
    assert first.loc["rare", "yes"] == f"{ill['rare'].sum()} ({ill['rare'].mean():.0%})"
    _, name, contrast, alone, adjusted = sheets["odds-ratios"].rows[0]
    assert (name, contrast) == ("crp", "Per 10 units")
    for found, columns in ((alone, ["crp"]), (adjusted, ["crp", "rare"])):
        fit = LogisticRegression(C=1e9, solver="newton-cholesky", tol=1e-9).fit(
            table[columns], table["ill"]
        )
        assert found["value"] == pytest.approx(np.exp(10 * fit.coef_[0, 0]), rel=1e-4)


def test_small_counts_appear_only_when_asked_for(study):
    def counts(exact):
        sheets = sheets_of(study[1], exact)
        cells = (
            c for name in sheets if "table-1" in name for row in sheets[name].rows for c in row[2:]
        )
        return {
            int(found[1]) for cell in cells if (found := re.fullmatch(r"(\d+)( \(\d+%\))?", cell))
        }

    assert {2, 3} <= counts(exact=True)
    assert not counts(exact=False) & {1, 2, 3, 4}
    assert "Tiny" not in text_of(study[2].folder)
    assert sheets_of(study[1])["odds-ratios"].rows[-1][1:] == ["rare", "1 against 0", "*", "*"]


def test_users_text_stays_text(study):
    folder = study[2].folder
    assert ODD in text_of(folder)
    for path in folder.glob("*.csv"):
        cells = pd.read_csv(path, dtype=str, header=None).fillna("").to_numpy().ravel()
        assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]
    assert f"'{ODD}" in (folder / "table-1-by-site.csv").read_text("utf-8")


def test_the_checklist_has_every_item_and_the_page_uses_it(study):
    items = pd.read_csv(study[2].folder / "tripod-ai.csv", dtype=str).set_index("Item")
    assert list(items.index) == list(ITEMS) and len(items) == 52
    assert {int(re.match(r"\d+", number)[0]) for number in ITEMS} == set(range(1, 28))
    assert list(items.loc[["17", "21", "24"], "Status"]) == ["Open", "Filled", "Does not apply"]
    assert items.loc["21", "What hilum knows"] in study[1].report()


def test_an_edited_manuscript_is_kept_unless_overwrite_is_given(study, tmp_path, capsys):
    model, out = study[0] / "model", shutil.copytree(study[2].folder, tmp_path / "paper")
    (out / "manuscript.docx").write_text("edited")
    assert "--overwrite" in run(capsys, "report", model, "--out", out).err
    assert (out / "manuscript.docx").read_text() == "edited"
    assert "model folder" in run(capsys, "report", model, "--out", model / "paper").err
    assert "'crp'" in run(capsys, "report", model, "--columns", "crpp").err
    assert run(capsys, "report", model, "--out", out, "--overwrite", "--exact-counts").status == 0
    assert "Tiny" in text_of(out)


def test_a_released_folder_gives_what_it_can_and_says_what_is_missing(tmp_path):
    model = Path(__file__).parents[1] / "stored" / "format-2" / "auto"
    paper = hilum.write_report(model, tmp_path / "paper")
    assert "Table 1" in paper.missing[0] and paper.missing[0] in text_of(paper.folder)
    assert (paper.folder / "roc.pdf").exists() and not list(paper.folder.glob("table-1*"))
    alone = shutil.copytree(model, tmp_path / "alone")
    with pytest.raises(hilum.HilumError, match="--exact-counts needs"):
        hilum.write_report(alone, tmp_path / "other", exact_counts=True)


def test_evaluate_and_compare_leave_their_rows_in_a_private_folder(study, tmp_path):
    model, new = study[0] / "model", simulated("ill", seed=1)
    hilum.evaluate(model, new, out=tmp_path / "external")
    hilum.compare(new, "ill", methods="logistic,tree", folds=2, out=tmp_path / "compared")
    assert not json.loads((tmp_path / "external" / "metrics.json").read_text("utf-8"))["private"]
    for name, said in (("external", "applied to this table unchanged"), ("compared", "compared 2")):
        assert not list((tmp_path / name).glob("*.safetensors"))
        paper = hilum.write_report(tmp_path / name, tmp_path / f"{name}-paper")
        assert not paper.missing and said in text_of(paper.folder)
        assert {"table-1-by-site.csv", "roc.pdf", "flow.png"} <= {each.name for each in paper.files}
    shutil.copy(study[0] / "model.private" / "metrics.json", tmp_path / "external.private")
    with pytest.raises(hilum.HilumError, match="another run"):
        hilum.write_report(tmp_path / "external", tmp_path / "mixed")


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_task_has_its_ratios_and_plots(kind):
    options, ratios, figure = KINDS[kind]
    training = hilum.train(simulated(*options.values()), **options, **QUICK)
    contents = contents_of(training.metrics, training.cases, (), exact=False)
    (chosen,) = (each for each in contents.figures if each.name == figure)
    assert draw(chosen).pdf.startswith(b"%PDF")
    assert kind == "regression" or {"roc", "decision-curve"} <= {f.name for f in contents.figures}
    (sheet,) = (each for each in contents.sheets if each.name == ratios)
    # The last outcome of each kind rises with CRP.
    row = sheet.frame().query("Predictor == 'crp'").iloc[-1]
    assert float(row.iloc[-2]) > (0.25 if kind == "regression" else 1.1)
    assert kind != "regression" or float(row.iloc[-2]) < 1 / 3 < float(row.iloc[-1])


def test_four_patients_get_no_table_1(study):
    evaluation = hilum.evaluate(study[1].model, simulated("ill", seed=1)[:4])
    assert [name for name in sheets_of(evaluation) if not name.startswith("performance")] == []
    assert "table-1-by-outcome" in sheets_of(evaluation, exact=True)
