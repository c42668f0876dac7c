"""Patients and sites that only the cells give away. All tables but the real ones are simulated."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.cohort.ids import id_keys, shared_ids
from hilum.cohort.order import canonical
from hilum.cohort.patients import find_patient_column, read_patients
from hilum.cohort.schema import INPUT_ROLES, Role
from hilum.errors import HilumError
from hilum.privacy import Holders, count_patients
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table


def visits(each=4, patients=120, labs=8, noise=0.5, seed=1):
    """Coin-flip labels. A patient's visits are alike, unless `noise` is large."""
    random = np.random.default_rng(seed)
    own = np.repeat(random.normal(50, 10, (patients, labs)), each, axis=0)
    table = pd.DataFrame(own + random.normal(0, noise, own.shape)).round(1).add_prefix("lab")
    table["label"] = np.repeat(random.choice(["yes", "no"], patients), each)
    return table, np.repeat(np.arange(1, patients + 1), each)


def found(table):
    return read_patients(read_table(table, FileOptions()), None, [], label="label")


@pytest.mark.parametrize("noise", [0.5, 100])
@pytest.mark.parametrize(
    "spell", [str, "K{:04}".format, lambda n: 480_000 + n * n * 7, lambda n: f"{hash((n,)):x}"]
)
def test_an_id_under_any_header_is_the_patient_and_no_input(read, spell, noise):
    table, ids = visits(noise=noise)
    reading = read(table.assign(c1=[spell(int(n)) for n in ids]).sample(frac=1, random_state=0))
    assert count_patients(reading.cohort.groups) == 120
    assert reading.cohort.schema.names(Role.PATIENT) == ["c1"]
    assert "'c1' is taken as the patient" in reading.notices[0]


def test_the_patient_joins_his_admissions(read):
    table, ids = visits()
    stays = [f"A{n // 2 * 7919 % 1009}" for n in range(len(table))]
    cohort = read(table.assign(c1=stays, c2=ids * 131 + 50_021)).cohort
    assert count_patients(cohort.groups) == 120
    assert not {"c1", "c2"} & set(cohort.schema.names(*INPUT_ROLES))


@pytest.mark.parametrize("seed", range(5))
def test_labs_categories_and_sites_are_not_patients(seed):
    table, _ = visits(1, 400, seed=seed)
    random = np.random.default_rng(seed)
    code, site = random.integers(0, 60, 400), random.integers(1, 25, 400)
    table = table.assign(
        platelets=(table.lab0 * 5).round().astype(int),
        age=table.lab1.round().astype(int),
        code=[f"J{n}" for n in code],
        meaning=[f"disease {n * 7}" for n in code],
        centre=site,
        beds=site * 37 % 101,
        label=np.where(table.lab0 + random.normal(0, 4, 400) > 50, "yes", "no"),
    )
    assert count_patients(found(table).groups) == 400


@pytest.mark.parametrize(
    ("path", "patients"),
    [
        ("train/patient{id:05}/study{visit}/view1.png", 120),
        ("files/p{shard}/p{id}77/s{row}/a.png", 120),
        ("{label}/{id:x}/{visit}.png", 120),
        ("notes/{id}/{row}.txt", 120),
        ("films/{id:08}_{visit:03}.png", 120),
        ("{label}/{row}.png", 480),
        ("visit{visit}/{row}.png", 480),
        ("films/{hashed:02x}/{row}.png", 480),
    ],
)
def test_a_folder_is_the_patient_if_it_makes_small_groups_of_like_rows(path, patients):
    table, ids = visits(labs=1)
    hashed = np.random.default_rng(0).integers(0, 100, len(ids))
    table["c1"] = [
        path.format(id=n, visit=row % 4, row=row, shard=n % 10, label=label, hashed=hashed[row])
        for row, (n, label) in enumerate(zip(ids, table.label, strict=True))
    ]
    assert count_patients(found(table[["c1", "label"]]).groups) == patients


def test_equal_rows_are_one_patient_only_beyond_chance_and_without_ids():
    table, _ = visits(1)
    twice = pd.concat([table, table[:60]], ignore_index=True)
    assert count_patients(found(twice).groups) == 120
    assert count_patients(found(twice.assign(c1=[f"X{n}" for n in range(180)])).groups) == 180
    coarse = visits(1, 400, labs=2)[0].round(0)
    assert coarse.duplicated().any()
    assert count_patients(found(coarse).groups) == 400


def test_spellings_of_an_id():
    for same in ("7|7.0|00007|'7", "P-07|p7|P 007", "943 476 0007|9434760007|9.434760007E+09"):
        assert len(set(id_keys(same.split("|")))) == 1
    different = ["1-12", "11-2", "112", "1.1", "1.10", "P_1_1", "P_11", "70", "7"]
    assert len(set(id_keys(different))) == len(different)


@pytest.mark.parametrize(
    ("new", "earlier", "beyond_chance"),
    [
        (range(1, 80), range(1, 200), False),
        (range(1, 300), range(2, 600, 3), False),
        (range(10_000_001, 10_000_080), range(10_000_001, 10_000_200), False),
        (range(48_210_000, 48_210_400, 37), range(48_210_000, 48_215_000, 37), True),
        ([31**3, 40**3, 52**3, 77], [n**3 for n in range(20, 90)], True),
    ],
)
def test_ids_of_two_tables(new, earlier, beyond_chance):
    shared, proven = shared_ids([f"MRN{n}" for n in new], [f"mrn {n}" for n in earlier])
    assert shared.tolist() == [n in earlier for n in new]
    assert proven == beyond_chance


@pytest.mark.parametrize("header", ["patient_id", "c1"])
def test_evaluate_leaves_out_later_visits_of_training_patients(tmp_path, header):
    table, ids = visits(2, 90, labs=3)
    table[header] = [f"MRN{48_210_000 + 37 * n}" for n in ids]
    hilum.train(table[:120:2], "label", tmp_path / "model", folds=2)
    assert hilum.evaluate(tmp_path / "model", table[1::2])["patients"] == 30


def test_blank_ids_of_strangers_are_not_filled_down(read):
    table, ids = visits(1)
    blank = (np.random.default_rng(0).random(120) < 0.6) & (ids > 1)
    cohort = read(table.assign(patient_id=np.where(blank, "", ids.astype(str)))).cohort
    assert count_patients(cohort.groups) == 120


def test_row_order_changes_neither_groups_nor_the_canonical_order(read):
    table, ids = visits(3, 30)
    for each in (table, table.assign(patient_id=ids)):
        one, other = (canonical(read(each.sample(frac=1, random_state=k)).cohort) for k in (0, 1))
        assert one.groups.tolist() == other.groups.tolist()
        assert one.numbers["lab0"].tolist() == other.numbers["lab0"].tolist()


def test_sites_from_the_cells(read):
    table, ids = visits(1)
    site = ids % 3
    own_labs = table.assign(**{f"lab{k}": table[f"lab{k}"].where(site != k % 3) for k in range(6)})
    for each, expected in [
        (table.assign(c1=np.where(site, "north_hospital", "St Anne Clinic")), ["c1"]),
        (table.assign(c1=site, MRN=[f"{k}-{n}" for k, n in zip(site, ids, strict=True)]), ["c1"]),
        (own_labs.assign(c1=site), ["c1"]),
        (table.assign(redcap_data_access_group=site), ["redcap_data_access_group"]),
        (table.assign(c1=np.where(site, "hospital acquired", "community acquired")), []),
        (table.assign(c1=site), []),
    ]:
        assert read(each).cohort.schema.names(Role.SITE) == expected


@pytest.mark.parametrize("title", ["Ogółem", ""])
def test_a_row_of_sums_is_no_patient(read, title):
    table, ids = visits(1, 30)
    table.insert(0, "patient_id", ids.astype(str))
    table["label"] = ids % 2.0
    table.loc[30] = [title, *table.iloc[:, 1:].sum().round(1)]
    assert read(table).flow[0].cases == 30


def test_a_table_with_no_header_row_is_refused(read):
    table, ids = visits(1, 30)
    text = table.assign(id=[f"K{n:03}" for n in ids]).to_csv(index=False, header=False)
    with pytest.raises(HilumError, match="no header row"):
        read(text, label=table.label[0])
    assert len(read(table.set_axis([*range(8), "label"], axis=1)).cohort) == 30


@pytest.mark.parametrize(
    ("known", "unknown", "stored"), [(5, 0, True), (4, 3, False), (0, 19, False), (0, 20, True)]
)
def test_a_stored_word_needs_five_patients_or_twenty_rows(known, unknown, stored):
    count = known + unknown
    holders = Holders(np.arange(count), np.arange(count) < known)
    assert holders.enough() == stored
    assert bool(holders.common(np.full(count, "hiv"))) == stored
    assert bool(holders.common_items([["hiv"]] * count)) == stored


@pytest.mark.parametrize(
    ("name", "label", "patients"),
    [
        ("cohen/diagnosis.csv", "diagnosis", 304),
        ("cohen/icu.csv", "went_icu", 118),
        ("cohen/metadata.csv", "finding", 326),
        ("ictcf/severity.csv", "Morbidity", 667),
        ("covid-ct/cases.csv", "label", 289),
        ("pocus/cases.csv", "label", 101),
        ("nih/cases.csv", "label", 508),
        ("nih14/cases.csv", "findings", 1891),
        ("kermany/cases.csv", "label", 1624),
        ("ralo/cases.csv", "extent", 383),
        ("aiforcovid/cases.csv", "Prognosis", 863),
        ("survival/support.csv", "death", 6853),
        ("survival/ncctg_lung.csv", "status", 228),
        ("openi/cases.csv", "problems", 1887),
        ("adaptation/covid.csv", "label", 318),
        ("tongji/time_series_375_prerpocess_en.xlsx", "outcome", 375),
        ("tongji/time_series_test_110_preprocess_en.xlsx", "outcome", 110),
    ],
)
def test_real_tables_keep_their_patients_under_any_headers(data, name, label, patients):
    table = read_table(data / name, FileOptions())
    header = find_patient_column(table, {label})
    assert count_patients(read_patients(table, header, [], label=label).groups) == patients
    new = {old: f"c{place}" for place, old in enumerate(table.columns, 1)}
    renamed = replace(table, columns={new[old]: cells for old, cells in table.columns.items()})
    assert count_patients(read_patients(renamed, None, [], label=new[label]).groups) == patients
