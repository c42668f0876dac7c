"""No file that --pseudonymise writes, and nothing that it prints, holds an identifier."""

import json

import pandas as pd
from assembly.test_fhir_identity import crp, patient, write

import hilum

PERSONAL = {
    "c1": ["Kowalski", "Nowak"],
    "c2": ["59020512345", "75110254321"],
    "c3": ["050259-1234", "021175-4321"],
    "c4": ["ul. Długa 12, Gdańsk", "ul. Polna 3, Łódź"],
}
BIRTHS = ["19590205", "19751102"]
IDS = ["QX17", "QX18"]


def test_identifiers_are_in_no_output(tmp_path, capsys):
    stays = {"patient_id": IDS, "admitted": "2020-03-10T12:00Z", "c6": ["M", "F"], "c7": [37.5, 39]}
    rows = [
        (id_, "2020-03-10T09:00Z", f"t{test}", value)
        for test, values in (PERSONAL | {"c5": BIRTHS, "c8": ["4.5", "6"]}).items()
        for id_, value in zip(IDS, values, strict=True)
    ]
    rows.append(("qx17", "2020-03-10T09:00Z", "tc8", "1"))
    fhir = write(tmp_path / "fhir", {"Kowalski_QX17.ndjson": [patient("QX17"), crp("QX17", 5)]})
    made = hilum.assemble(
        table=[
            pd.DataFrame(stays | PERSONAL),
            pd.DataFrame(rows, columns=["patient_id", "time", "test", "value"]),
        ],
        fhir=fhir,
        at="admitted",
        pseudonymise=True,
        key=tmp_path / "key",
        out=tmp_path / "out/cases.csv",
    )
    assert sorted(made.cases.columns[2:]) == ["c6", "c7", "crp", "tc8"]
    shown = [path.read_text("utf-8") for path in (tmp_path / "out").iterdir()]
    shown += [*capsys.readouterr(), str(made), json.dumps(made.summary, ensure_ascii=False)]
    secrets = [*IDS, *BIRTHS, "qx17", *(value for values in PERSONAL.values() for value in values)]
    assert [secret for secret in secrets if secret in "".join(shown)] == []
