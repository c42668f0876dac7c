import pytest

from hilum.notes.words import terms, words


def denied(text):
    return [word.term for word in words(text) if word.denied]


@pytest.mark.parametrize(
    ("finding", "affirmed", "negated"),
    [
        ("opacity", "Ground-glass opacity.", "No ground-glass opacity."),
        ("effusion", "There is evidence of effusion.", "There is no evidence of effusion."),
        ("cough", "Reports fever, cough.", "Denies fever, cough."),
        ("cough", "Has fever, chills or cough.", "No fever, chills or cough."),
        ("cough", "Fever, chills, and cough.", "No fever, chills, and cough."),
        ("fever", "I do have a fever", "I don’t have a fever"),
        ("oedema", "Opacity with oedema", "Opacity without oedema"),
        ("pneumothorax", "Pneumothorax is seen.", "Pneumothorax is not seen."),
        ("embolism", "Embolism was confirmed.", "Embolism was ruled out."),
        ("influenza", "Tested positive for influenza.", "Tested negative for influenza."),
        ("pcr", "PCR positive.", "PCR negative."),
        ("pcr", "PCR: positive", "PCR: negative"),
        ("fever", "Fever: yes\nCough: no", "Fever: no\nCough: yes"),
        ("fever", "Fever: yes Cough: no", "Fever: no Cough: yes"),
        ("fever", "Fever (+)", "Fever (-)"),
        ("发热", "有发热", "无发热"),
        ("咳嗽", "伴发热、咳嗽。", "不伴发热、咳嗽。"),
        ("玻璃", "双肺见磨玻璃影。", "双肺未见磨玻璃影。"),
        ("咳嗽", "我咳嗽", "我不咳嗽"),
        ("血压", "有高血压病史", "否认高血压病史"),
        ("核酸", "核酸检测阳性", "核酸检测阴性"),
        ("过敏", "过敏史：有", "过敏史：无"),
    ],
)
def test_pairs_that_differ_only_in_the_denial(finding, affirmed, negated):
    assert finding in terms(affirmed)
    assert f"no_{finding}" not in terms(affirmed)
    assert f"no_{finding}" in terms(negated)
    assert finding not in terms(negated)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No fever but a cough", ["fever"]),
        ("No fever. Cough.", ["fever"]),
        ("No fever\ncough", ["fever"]),
        ("No effusion, bilateral opacities.", ["effusion"]),
        ("No fever and the cough is worse", ["fever"]),
        ("No fever and has a cough", ["fever"]),
        ("No fever, patient has cough or wheeze", ["fever"]),
        ("Cough, fever absent", ["fever"]),
        ("Absent reflexes, cough", ["reflexes"]),
        ("Fever and negative PCR", ["pcr"]),
        ("Cough and fever were absent", ["cough", "fever"]),
        ("Influenza positive PCR negative", ["pcr"]),
        ("Cough and fever with influenza ruled out", ["influenza"]),
        ("Fever and cough and PCR negative", ["pcr"]),
        ("Chest film shows opacity and absent breath sounds", ["breath", "sounds"]),
        ("The radiograph taken on admission shows no\r\neffusion", ["effusion"]),
        ("No nodule over 1.5 cm", ["nodule", "over", "1", "cm"]),
        ("无发热，咳嗽", ["发", "发热", "热"]),
        ("无发热 咳嗽", ["发", "发热", "热"]),
        ("没有发烧但是咳嗽", ["发", "发烧", "烧"]),
        ("不发烧咳嗽", ["发", "发烧", "烧"]),
    ],
)
def test_a_denial_ends_with_its_clause(text, expected):
    assert denied(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "No change in the opacity",
        "Pneumonia cannot be excluded",
        "Pneumonia is not ruled out",
        "Not only fever",
        "It didn't improve the cough",
        "Gram-negative rods",
        "The opacity has not resolved",
        "No, I have a cough",
        "Nodule noted in the knot",
        "Bed no. 4 has fever",
        "无法呼吸",
        "无明显诱因出现发热",
        "不排除肺炎",
        "有没有发热",
        "胸部不适伴肺不张",
    ],
)
def test_what_only_looks_like_a_denial(text):
    assert denied(text) == []


def test_the_denial_itself_is_kept():
    assert terms("No opacity") == ["no", "no_opacity"]
