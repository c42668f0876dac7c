"""The server holds its cases to the model's description, as `predict` does."""

from server.talking import connect

from hilum.server.run import serving


def test_one_case_is_respelled_and_marked(client):
    def answer(**parts):
        return client.post("/predict", data={"notes": "Cough.", **parts}).json()

    clean = answer(crp="40", sex="F")
    assert answer(crp="40", sex="Female") == clean
    assert "crp" not in clean["unfamiliar_inputs"]
    coded = answer(crp="-999", sex="F")
    assert coded["p_well"] == answer(sex="F")["p_well"] != clean["p_well"]
    assert "crp" in coded["unfamiliar_inputs"]
    unchecked = answer(**{"CRP (mg/dL)": "40", "sex": "F"})
    assert unchecked["p_well"] == clean["p_well"]
    assert "crp" in unchecked["unfamiliar_inputs"]


def test_a_table_on_another_scale_is_refused_unless_the_server_accepts_it(client, model, table):
    wrong = table[["sex"]].assign(crp=table["crp"] * 1000).dropna()
    files = {"table": ("t.csv", wrong.to_csv(index=False))}
    refused = client.post("/table", files=files)
    assert refused.status_code == 422
    assert "'crp' is on another scale" in refused.json()["error"]
    with serving(model, port=0, accept="crp") as address, connect(address) as lenient:
        rows = lenient.post("/table", files=files, headers={"Accept": "application/json"}).json()
    assert all("crp" in row["unfamiliar_inputs"] for row in rows["rows"])
