"""What --pseudonymise allows, on simulated columns with a header that says nothing."""

import numpy as np
import pytest
from faker import Faker

from hilum.assembly.pseudonyms import why_identifying
from hilum.tables.cells import from_texts
from hilum.tables.numbers import parse_number

LOCALES = ("pl_PL", "da_DK", "de_DE", "es_ES", "fr_FR", "en_GB", "pt_BR", "ru_RU", "zh_CN", "ko_KR")
PERSONAL = ("last_name", "first_name", "name", "ssn", "phone_number", "street_address", "email")


def why(cells, header="c1", patients=None):
    texts = list(map(str, cells))
    numbers = np.array([read.value if (read := parse_number(t)) else np.nan for t in texts])
    owners = np.arange(len(texts)) if patients is None else np.array(patients)
    return why_identifying(header, from_texts(texts), numbers, owners)


@pytest.mark.parametrize("locale", LOCALES)
@pytest.mark.parametrize("count", [3, 40, 600])
def test_personal_columns_are_refused_in_any_language(locale, count):
    fake = Faker(locale)
    fake.seed_instance(count)
    allowed = [kind for kind in PERSONAL if not why(getattr(fake, kind)() for _ in range(count))]
    assert allowed == []


@pytest.mark.parametrize("count", [4, 40, 600])
def test_numbers_that_identify_are_refused(count):
    chance = np.random.default_rng(count)
    births = np.datetime64("1940-01-01") + chance.integers(0, 20_000, count)
    columns = {
        "birth": [str(day).replace("-", "") for day in births],
        "short birth": [str(day).replace("-", "")[2:] for day in births],
        "written birth": [day.item().strftime("%d %b %Y") for day in births],
        "serial birth": births.astype(int) + 25_569,
        "year": [str(day)[:4] for day in births],
        "record": chance.integers(100_000, 999_999, count),
        "padded": [f"{number:04}" for number in chance.integers(1, 999, count)],
        "as floats": [f"{number}.0" for number in chance.integers(10**10, 10**11, count)],
        "mostly none": [
            n if i % 3 == 0 else 0 for i, n in enumerate(chance.integers(10**8, 10**9, count))
        ],
        "mostly unknown": ["unknown"] * (count - 1) + ["601-234-567"],
        "latitude": chance.normal(52.2, 0.1, count).round(6),
    }
    assert [name for name, cells in columns.items() if not why(cells)] == []


def test_a_second_numbering_of_the_patients_is_refused():
    assert why(np.random.default_rng(0).permutation(60) + 100)


def test_a_few_surnames_that_many_share_are_refused():
    assert why(["Kowalski", "Nowak", "Wiśniewski", "Kamiński", "Zieliński"] * 12) == "names"


@pytest.mark.parametrize("header", ["crp", "platelets", "notes", "hospital", "sex"])
def test_a_harmless_header_allows_no_identifier(header):
    fake = Faker("pl_PL")
    fake.seed_instance(0)
    for make in (fake.ssn, fake.name, fake.email):
        assert why([make() for _ in range(30)], header)


@pytest.mark.parametrize("count", [2, 8, 40, 600])
def test_measurements_and_categories_are_allowed(count):
    chance = np.random.default_rng(count)
    columns = {
        "age": chance.integers(18, 90, count),
        "crp": chance.lognormal(3, 1, count).round(1),
        "temperature": chance.normal(37, 0.6, count),
        "platelets": chance.integers(150, 450, count) * 1000,
        "birth weight": chance.normal(3300, 500, count).astype(int),
        "ferritin": chance.lognormal(6, 1.2, count).astype(int),
        "pressure": [f"{s}/{s - 45}" for s in chance.integers(100, 180, count)],
        "sex": chance.choice(["M", "F"], count),
        "smoking": chance.choice(["Never smoker", "Former", "Current"], count),
        "race": chance.choice(["White", "Black", "Asian", "Other"], count),
        "pcr": chance.choice(["Detected", "Not detected", "阳性"], count),
        "stage": chance.choice(["IIa", "IIIb", "IV", "T2N0M0"], count),
        "blood": chance.choice(["A+", "O-", "AB+"], count),
        "symptom": chance.choice(["cough", "fever", "short of breath"], count),
        "prose": [
            f"Cough for {n} days, and since last night some pain on the left." for n in range(count)
        ],
    }
    if count >= 40:
        columns["foreign"] = chance.choice(["Tak", "Nie"], count)
        columns["unit"] = chance.choice(
            ["Kardiologia", "Chirurgia", "Interna", "Neurologia"], count
        )
        columns["viral load"] = (10 ** chance.uniform(1, 9, count)).astype(int)
    assert {name: why(cells) for name, cells in columns.items() if why(cells)} == {}


def test_a_large_exact_count_needs_its_name_or_to_change():
    counts = np.random.default_rng(0).integers(150_000, 450_000, 60)
    assert why(counts)
    assert not why(counts, "Platelet count")
    assert not why(counts, patients=np.arange(60) // 3)
