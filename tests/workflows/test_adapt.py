import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import film, run

import hilum
from hilum import HilumError
from hilum.adaptation.groups import Grouping

CENTRES = {"well": (0, 0), "sick": (3, 3), "odd": (-3, 3)}
EVEN = {"well": 150, "sick": 150}


def labs(counts=EVEN, shift=(0, 0), seed=1, apart=1.0):
    """Two simulated lab values tell the class. A site's analyser adds `shift`."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(list(counts), list(counts.values())))
    values = random.normal(apart * np.array([CENTRES[name] for name in labels]) + shift + 20)
    table = pd.DataFrame(values.round(3), columns=["crp", "ldh"])
    return table.assign(sex=random.choice(["F", "M"], len(table)), label=labels)


def train(table, out=None, **options):
    return hilum.train(table, "label", out, keep=["crp", "ldh"], folds=2, **options).model


def gain(result):
    return [result[when]["balanced_accuracy"]["value"] for when in ("before", "after")]


def same_answers(one, other, table):
    return (
        one.predict(table)
        .filter(regex="^p(_|rediction$)")
        .equals(other.predict(table).filter(regex="^p(_|rediction$)"))
    )


@pytest.fixture(scope="module")
def sent(tmp_path_factory):
    """A model folder as a partner gets it: with no private folder."""
    folder = tmp_path_factory.mktemp("sent") / "model"
    train(labs(seed=0), folder, positive="sick", settings={"trees": 0})
    shutil.rmtree(folder.with_name("model.private"))
    return folder


@pytest.mark.parametrize("counts", [EVEN, {"well": 210, "sick": 90}])
@pytest.mark.parametrize("shift", [(-3, -3), (4, 0)], ids=["along the classes", "across"])
def test_a_shift_is_undone_whatever_the_class_shares(sent, counts, shift):
    result = hilum.adapt(sent, labs(counts, shift))
    before, after = gain(result)
    assert before < 0.85
    assert after > 0.94
    assert result["shares"]["sick"]["target"] == pytest.approx(counts["sick"] / 300, abs=0.04)


@pytest.mark.parametrize("counts", [EVEN, {"well": 270, "sick": 30}])
def test_no_shift_changes_nothing(sent, counts):
    target = labs(counts)
    result = hilum.adapt(sent, target)
    assert result["outcome"] == "alike"
    assert same_answers(result, hilum.load(sent), target)


def test_groups_that_are_no_classes_do_not_pass_for_a_shift(sent, monkeypatch):
    def lopsided(training, *_):
        return Grouping(hilum.load(sent).scorer, training.logits, np.array([0.1, 0.9]))

    monkeypatch.setattr("hilum.adaptation.adapt.find_groups", lopsided)
    assert hilum.adapt(sent, labs())["outcome"] == "alike"


def test_with_no_shift_a_prevalence_acts_only_if_it_is_another_one(sent):
    assert same_answers(hilum.adapt(sent, labs(), prevalence=0.47), hilum.load(sent), labs())
    target = labs({"well": 270, "sick": 30})
    corrected = hilum.adapt(sent, target, prevalence=0.1).predict(target)
    assert corrected["p_sick"].equals(hilum.predict(sent, target, prevalence=0.1)["p_sick"])


@pytest.mark.parametrize("ill", [0, 6], ids=["all healthy", "2% ill"])
@pytest.mark.parametrize("shift", [(0, 0), (-2, -1), (2, -2)])
def test_a_healthy_target_is_not_cut_in_two(sent, ill, shift):
    target = labs({"well": 300 - ill, "sick": ill}, shift)
    result = hilum.adapt(sent, target)
    assert same_answers(result, hilum.load(sent), target)
    assert result["shares"]["sick"]["after"] < 0.08


def test_without_two_groups_it_asks_and_then_uses_the_prevalence(sent):
    target = labs(shift=(-4, -4), apart=0.5)
    asked = hilum.adapt(sent, target)
    assert asked["outcome"] == "no-groups"
    assert "--prevalence" in str(asked)
    assert "--use-labels" in str(asked)
    before, after = gain(hilum.adapt(sent, target, prevalence=0.5))
    assert before < 0.55
    assert after > 0.8


def test_a_target_with_only_some_of_the_classes():
    model = train(labs(dict.fromkeys(CENTRES, 80), seed=0), settings={"trees": 0})
    result = hilum.adapt(model, labs(shift=(-3.5, 1.5)))
    before, after = gain(result)
    assert before < 0.7
    assert after > 0.94
    assert result["shares"]["odd"]["after"] == 0


def test_a_method_without_features_has_its_scores_corrected():
    before, after = gain(hilum.adapt(train(labs(seed=0), method="logistic"), labs(shift=(3, 3))))
    assert before < 0.7
    assert after > 0.94


def test_a_source_table_and_its_model_give_the_same_result(sent):
    target, source = labs(shift=(3, 3)), {"positive": "sick", "keep": ["crp", "ldh"]}
    direct = hilum.adapt(labs(seed=0), target, "label", settings={"trees": 0}, **source)
    assert direct["outcome"] == "groups"
    assert same_answers(direct, hilum.adapt(sent, target), target)


def test_target_labels_leave_the_model_the_same_to_the_byte(sent, tmp_path):
    true = labs(shift=(3, 3))
    shuffled = true.assign(label=np.random.default_rng(0).permutation(true["label"]))
    stored = set()
    for number, target in enumerate([true, shuffled, true.drop(columns="label")]):
        result = hilum.adapt(sent, target, out=(out := tmp_path / str(number)))
        assert (result["after"] is None) == ("label" not in target)
        stored.add(
            tuple((out / name).read_bytes() for name in ("model.json", "arrays.safetensors"))
        )
    assert len(stored) == 1


def test_a_few_labels_recalibrate_and_are_not_scored_again(sent, tmp_path):
    target = labs(shift=(-4, -4), apart=0.5).assign(patient_id=range(300))
    few = target.assign(label=target["label"].where(target.index < 40))
    result = hilum.adapt(sent, few, out=tmp_path / "model", use_labels=True)
    assert result["after"]["cases"] == 40
    assert "out of fold" in result.report()
    checked = hilum.evaluate(tmp_path / "model", target)
    assert checked["cases"] == 260
    assert checked["balanced_accuracy"]["value"] > 0.75
    sets = result.predict(target)["prediction_set"]
    assert (
        np.mean([label in held for label, held in zip(target["label"], sets, strict=True)]) > 0.85
    )
    assert (~sets.str.contains("|", regex=False)).any()


def test_a_far_site_is_warned_of_and_labels_show_a_reversed_ranking(sent):
    target = labs(shift=(8, -8), apart=-0.3)
    assert (
        "Do not rely"
        in hilum.adapt(sent, target.drop(columns="label"), accept="ldh")["warnings"][0]
    )
    reversed_ = hilum.adapt(sent, labs(shift=(3, 3), apart=-1))
    assert "reversed" in reversed_["warnings"][0]
    assert not hilum.adapt(sent, labs())["warnings"]


def test_the_command_writes_an_ordinary_model_that_claims_nothing(sent, tmp_path, capsys):
    table, out = tmp_path / "target.csv", tmp_path / "adapted"
    labs(shift=(3, 3)).drop(columns="label").to_csv(table, index=False)
    printed = json.loads(run(capsys, "adapt", sent, table, "--out", out, "--json").out)
    saved = json.loads((out / "metrics.json").read_text())
    assert printed["patients_to_label"] == saved["patients_to_label"] > 0
    assert not {"auroc", "accuracy"} & saved.keys()
    assert "coverage" not in saved["decision"]
    assert all(len(saved["map"][site]) <= 300 / 5 for site in ("source", "before", "after"))
    assert "do not hold at the target" in (out / "report.html").read_text()
    predicted = run(capsys, "predict", out, table, "--json")
    assert "adapted without labels" in predicted.err
    assert {len(row["prediction_set"].split("|")) for row in json.loads(predicted.out)} == {2}


def test_small_counts_stay_out_of_the_folder_for_sending(sent, tmp_path):
    result = hilum.adapt(sent, labs({"well": 97, "sick": 3}), out=tmp_path / "model")
    saved = json.loads((tmp_path / "model" / "metrics.json").read_text())
    assert result["after"]["sensitivity"]["value"] is not None
    assert saved["after"]["sensitivity"]["value"] is None
    assert saved["shares"]["sick"]["target"] == "about 0"


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        (labs()[:12], {}, "at least 20 cases"),
        (labs().assign(crp=None, ldh=None, sex=None), {}, "at least 20 cases"),
        (labs({"well": 40, "sick": 2}), {"use_labels": True}, "5 labelled patients in each"),
        (labs(), {"prevalence": 1.5}, "between 0 and 1"),
        (labs(), {"method": "marpda"}, "--method is for fitting"),
    ],
)
def test_refusals_name_the_remedy(sent, target, options, message):
    with pytest.raises(HilumError, match=message):
        hilum.adapt(sent, target, **options)


def test_notes_that_all_gain_a_telling_word():
    def notes(seed, extra=""):
        random = np.random.default_rng(seed)
        signs = np.array(
            ["cough", "fever", "crackles", "chills", "sputum", "wheeze", "pain", "tired"]
        )
        filler = ["seen", "today", "clinic", "smoker", "tablets", "review", "walks", "home"]
        ill = np.arange(240) % 2 == 0
        said = [signs[random.random(8) < (0.8 if one else 0.1)] for one in ill]
        texts = [" ".join([*random.choice(filler, 5), *words, extra]) for words in said]
        return pd.DataFrame({"notes": texts, "label": np.where(ill, "sick", "well")})

    target = notes(1, "Form: cough fever crackles chills.")
    before, after = gain(hilum.adapt(notes(0), target, "label", text="notes", prevalence=0.5))
    assert before < 0.7
    assert after > 0.85


def test_cases_without_the_moved_image_keep_their_answers(tmp_path, tiny_encoder):
    def site(seed, lift):
        table, random = (
            labs({"well": 40, "sick": 40}, seed=seed, apart=0.2),
            np.random.default_rng(seed),
        )
        table["image"] = [str(tmp_path / f"{seed}-{number}.png") for number in table.index]
        for path, label in zip(table["image"], table["label"], strict=True):
            shades = np.asarray(film(random, label == "sick")).astype(int)
            shades[32:64, 32:64] += lift
            Image.fromarray(shades.clip(0, 255).astype("u1")).save(path)
        return table

    model, target = train(site(0, 0), image_encoder=tiny_encoder, no_blank=True), site(1, 45)
    target.loc[:15, "image"] = None
    result = hilum.adapt(model, target, prevalence=0.5)
    before, after = gain(result)
    assert result["distances"]["image"]["moved"]
    assert after > before + 0.1
    assert same_answers(result, model, target[:16])
