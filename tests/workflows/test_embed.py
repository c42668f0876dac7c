import pandas as pd
import pytest
from support import cases, run

import hilum


@pytest.mark.parametrize("label", [None, "label"])
def test_train_finds_the_images_encoded(label, encoded, tiny_encoder, tmp_path):
    table = cases(tmp_path, patients=30)
    assert hilum.embed(table, label, image_encoder=tiny_encoder).images == sum(encoded) == 30
    hilum.train(table, "label", image_encoder=tiny_encoder, no_blank=label is None)
    assert sum(encoded) == 30


def test_bad_files_are_counted_and_the_rest_encoded(encoded, tiny_encoder, tmp_path, capsys):
    table = cases(tmp_path, patients=12)
    (tmp_path / "broken.png").write_text("no picture")
    table.loc[:2, "image"] = ["absent.png", "broken.png", ""]
    table.to_csv(tmp_path / "cases.csv", index=False)
    outcome = run(capsys, "embed", tmp_path / "cases.csv", "--image-encoder", tiny_encoder)
    assert (outcome.status, sum(encoded)) == (0, 9)
    assert "9 images are in the cache. 2 failed" in outcome.out
    assert "row 2, column 'image'" in outcome.out


def test_it_refuses_what_the_cache_cannot_hold(encoded, tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("HILUM_CACHE_GB", "0.000001")
    with pytest.raises(hilum.HilumError, match="Raise HILUM_CACHE_GB"):
        hilum.embed(cases(tmp_path, patients=12), image_encoder=tiny_encoder)
    assert not encoded


def test_a_table_without_images_is_refused():
    with pytest.raises(hilum.HilumError, match="no column of images"):
        hilum.embed(pd.DataFrame({"age": [50, 60]}))
