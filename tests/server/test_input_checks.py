"""The server holds its cases to the model's description, as `predict` does."""

from server.talking import connect

from hilum.server.run import serving


def test_one_case_is_converted_and_marked(client):
    def answer(**parts):
        return client.post("/predict", data={"crp": "40", **parts}).json()

    clean = answer(temperature="38.5", sex="F")
    assert answer(**{"Temperature (°F)": "101.3", "sex": "Female"}) == clean
    coded = answer(temperature="-999", sex="F")
    assert coded["p_well"] == answer(sex="F")["p_well"]
    assert "temperature" in coded["unfamiliar_inputs"]
    assert "temperature" not in clean["unfamiliar_inputs"]


def test_a_table_on_another_scale_is_refused_unless_the_server_accepts_it(client, model, table):
    wrong = table[["crp"]].assign(temperature=table["temperature"] * 10).dropna()
    files = {"table": ("t.csv", wrong.to_csv(index=False))}
    refused = client.post("/table", files=files)
    assert refused.status_code == 422
    assert "'temperature' is on another scale" in refused.json()["error"]
    with serving(model, port=0, accept="temperature") as address, connect(address) as lenient:
        rows = lenient.post("/table", files=files, headers={"Accept": "application/json"}).json()
    assert all("temperature" in row["unfamiliar_inputs"] for row in rows["rows"])
