import pytest
from support import run

import hilum


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (["Temp, max"], ("Temp, max",)),
        (["temp,max", "age,crp"], ("temp,max", "age", "crp")),
        (["Temp, max=0"], ("Temp, max=0",)),
        (['age,"Temp, max"'], ("age", "Temp, max")),
    ],
)
def test_a_whole_header_is_not_split_at_its_commas(
    cases, tmp_path, monkeypatch, capsys, given, names
):
    def audit(table, ignore):
        raise hilum.HilumError(repr(ignore))

    cases(**{"Temp, max": [37, 38]}).to_csv(tmp_path / "t.csv", sep=";")
    monkeypatch.setattr(hilum, "audit", audit)
    flags = [part for value in given for part in ("--ignore", value)]
    assert repr(names) in run(capsys, "audit", tmp_path / "t.csv", *flags).err
