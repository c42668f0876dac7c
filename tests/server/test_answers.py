"""Every way in gives `predict`'s answer, and bad input is named."""

import io
import json
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from server.talking import FORM, HOSTILE_CLASS, HOSTILE_COLUMN, SICK, dicom_of, parts_of

from hilum.server.description import card_of
from hilum.server.options import ServeOptions
from hilum.tables.write import write_table


@pytest.mark.parametrize("without", [(), ("image",), ("notes", "crp")])
def test_an_answer_is_the_row_that_predict_gives(client, model, table, without):
    cases = table.iloc[:2].drop(columns=list(without))
    for place, expected in model.predict(cases).iterrows():
        answer = client.post("/predict", files=parts_of(table.iloc[place], without)).json()
        assert list(answer) == list(expected.index)
        assert answer[SICK] == pytest.approx(expected[SICK], abs=1e-3)
        for key in (
            "patient_id",
            "prediction",
            "prediction_set",
            "undecided",
            "unfamiliar",
            "error",
        ):
            assert answer[key] == expected[key]


def test_a_case_may_be_a_plain_form_or_have_its_note_in_a_file(client):
    note = "crackles, fièvre"
    answers = [
        client.post("/predict", data={"notes": note, "CRP": "40"}),
        client.post(
            "/predict", files={"notes": ("n.txt", note.encode("utf-16")), "crp": (None, "40")}
        ),
        client.post("/predict", files={"notes": (None, note), "crp": (None, "40")}),
    ]
    assert len({answer.json()[SICK] for answer in answers}) == 1


def test_a_body_may_arrive_a_byte_at_a_time(client):
    body = b'--b\r\nContent-Disposition: form-data; name="crp"\r\n\r\n40\r\n--b--\r\n'
    pieces = (bytes([byte]) for byte in body)
    answer = client.post("/predict", content=pieces, headers={"Content-Type": FORM})
    assert answer.json() == client.post("/predict", data={"crp": "40"}).json()


@pytest.mark.parametrize("route", ["/predict", "/explain"])
@pytest.mark.parametrize(
    ("parts", "status", "named"),
    [
        ([("image", ("a.png", b"\x89PNG\r\n\x1a\n broken"))], 422, "'image'"),
        ([("image", ("a.png", b"")), ("crp", (None, "3"))], 422, "'image'"),
        ([("crp", (None, "high"))], 422, "'crp'"),
        ([("crp", (None, "1")), ("CRP", (None, "2"))], 422, "'CRP'"),
        ([("cpr", (None, "1"))], 422, "'cpr'"),
        ([("notes", (None, "a" * 1_000_001))], 413, "'notes'"),
        ([("patient_id", (None, "1"))], 422, "No usable input"),
    ],
)
def test_bad_input_is_refused_by_name(client, route, parts, status, named):
    answer = client.post(route, files=parts)
    assert answer.status_code == status
    assert named in answer.json()["error"]


@pytest.mark.parametrize(
    ("kind", "body", "status"),
    [
        ("application/json", b"{}", 415),
        ("multipart/form-data", b"", 415),
        (FORM, b"nonsense", 400),
        (FORM, b"--b\r\nContent-Type: text/plain\r\n\r\n4\r\n--b--", 400),
        (FORM, b'--b\r\nContent-Disposition: form-data; name="crp"\r\n\r\n4', 400),
    ],
)
def test_a_malformed_body_is_refused(client, kind, body, status):
    assert (
        client.post("/predict", content=body, headers={"Content-Type": kind}).status_code == status
    )


def test_an_unknown_category_is_told(client):
    answer = client.post("/predict", data={"crp": "40", "sex": "indéterminé"})
    assert json.loads(answer.headers["Hilum-Unknown-Values"]) == ["sex"]


def test_an_explanation_agrees_with_the_prediction(client, table):
    parts = parts_of(table.iloc[0])
    answer = client.post("/predict", files=parts).json()
    explained = client.post("/explain", files=parts, params={"towards": "well"}).json()
    assert explained["probabilities"][HOSTILE_CLASS] == pytest.approx(answer[SICK], abs=1e-3)
    assert explained["towards"] == "well"
    assert [image["column"] for image in explained["images"]] == ["image"]


def test_the_card_says_when_the_server_changes_what_was_measured(model):
    card = card_of(model, ServeOptions(threshold=0.2, coverage=model.decision.coverage))
    assert sum("uses its own threshold." in text for text in card["verdict"]) == 1


def test_the_model_is_described(client, model):
    card = client.get("/card").json()
    assert card["metrics"] == json.loads((model.folder / "metrics.json").read_text())
    assert card["statements"] == card["metrics"]["statements"]
    assert card["scores"]["patient"]["auroc"] == card["metrics"]["auroc"]
    assert str(model.folder) not in json.dumps(card)
    columns = {column["name"]: column for column in client.get("/schema").json()["columns"]}
    assert columns["sex"]["values"] == ["f", "m"]
    route = client.get("/openapi.json").json()["paths"]["/predict"]["post"]
    form = route["requestBody"]["content"]["multipart/form-data"]["schema"]["properties"]
    assert set(form) == set(model.columns) == {name for name in columns if columns[name]["read"]}


def test_a_preview_keeps_the_shape_of_a_dicom_image(client):
    answer = client.post("/preview", files={"image": ("a", dicom_of(Image.new("L", (80, 40))))})
    assert Image.open(io.BytesIO(answer.content)).size == (448, 224)


def upload(client, sheet, images, **headers):
    files = [("files", (name, Path(path).read_bytes())) for name, path in images.items()]
    return client.post("/table", files=[("table", ("new", sheet)), *files], headers=headers)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet", ".jsonl"])
def test_a_table_gives_the_file_that_predict_writes(client, model, table, tmp_path, suffix):
    cases = table.astype({"crp": object})
    cases.loc[1, ["patient_id", "image", "crp"]] = "=1+1", None, "pending"
    write_table(cases, sheet := tmp_path / f"cases{suffix}")
    write_table(model.predict(sheet), tmp_path / "expected.csv")
    answer = upload(client, sheet.read_bytes(), {Path(path).name: path for path in table["image"]})
    answers = pd.read_csv(io.BytesIO(answer.content))
    pd.testing.assert_frame_equal(answers, pd.read_csv(tmp_path / "expected.csv"), atol=1e-3)
    assert answers.loc[1, "patient_id"] == "'=1+1"


def test_a_table_shows_what_its_commas_mean(client):
    sheet = f"crp;{HOSTILE_COLUMN}\n1,250;30\n7,5;40\n".encode()
    rows = upload(client, sheet, {}, Accept="application/json").json()["rows"]
    alone = client.post("/predict", data={"crp": "1.25", HOSTILE_COLUMN: "30"}).json()
    assert rows[0][SICK] == pytest.approx(alone[SICK])


def test_a_file_is_never_given_to_the_wrong_row(client, table):
    first, second = table["image"][:2]
    sheet = b"image,crp\na/1.png,3\nb/1.png,3\n"

    def rows(images):
        return upload(client, sheet, images, Accept="application/json").json()["rows"]

    assert all("cannot be told" in row["error"] for row in rows({"1.png": first}))
    assert [bool(row["error"]) for row in rows({"top/a/1.png": first})] == [False, True]
    both = rows({"top/b/1.png": second, "top/a/1.png": first})
    alone = client.post(
        "/predict", files={"image": ("x", Path(first).read_bytes()), "crp": (None, "3")}
    )
    assert both[0][SICK] == pytest.approx(alone.json()[SICK], abs=1e-3)


@pytest.mark.parametrize(
    "sheet",
    [b"", b"a,b\n1,2\n", b"PK\x03\x04 cut", b"PAR1 cut", b"crp\n" + b"1\n" * 10_001],
    ids=["empty", "other columns", "workbook", "parquet", "long"],
)
def test_a_bad_table_is_refused_by_name(client, sheet):
    answer = upload(client, sheet, {})
    assert answer.status_code == 422
    assert answer.json()["error"].startswith("new")
