import pytest

from hilum.cohort.load import read_new, read_training
from hilum.cohort.options import TableOptions
from hilum.errors import HilumError
from hilum.tables.options import FileOptions


def names(pattern):
    return [pattern.format(number) for number in range(101, 113)]


@pytest.mark.parametrize(
    ("header", "pattern"),
    [
        ("x", "films/f{}.png"),
        ("x", "films\\f{}.png"),
        ("x", "./Films/F{}.PNG"),
        ("x", "films/f{}"),
        ("filename", "f{}.png"),
        ("Image ID", "f{}"),
        ("study", "f{}"),
        ("id", "f{}"),
    ],
)
def test_ways_to_name_an_image(cases, read, touch, header, pattern):
    files = touch(*names("films/f{}.png"))
    touch(*names("masks/f{}.png"))
    found = read(cases(**{header: names(pattern)})).cohort.images[header]
    assert all(path.samefile(file) for path, file in zip(found, files, strict=True))


def test_the_folder_that_was_found_is_told(cases, read, touch):
    files = touch(*names("part1/{}.png")[:6], *names("part2/{}.png")[6:])
    reading = read(cases(image=names("{}")))
    assert reading.cohort.images["image"].tolist() == files
    assert "part1" in reading.notices[-1]
    assert "part2" in reading.notices[-1]


def test_two_folders_with_the_same_names_need_a_choice(cases, read, touch, tmp_path):
    touch(*names("small/{}.png")[:5])
    files = touch(*names("large/{}.png"))
    with pytest.raises(HilumError, match=r"'large', 'small'.*--images"):
        read(cases(image=names("{}.png")))
    for pattern in ("{}.png", "D:\\export\\{}.png"):
        reading = read(cases(image=names(pattern)), images=tmp_path / "large")
        assert reading.cohort.images["image"].tolist() == files


def test_numbers_and_categories_are_not_taken_for_files(cases, read, touch):
    touch(*names("films/{}.png"), "Positive/a.png", "Negative/a.png")
    cohort = read(cases(**{"CT score": names("{}"), "CT": ["Positive", "Negative"]})).cohort
    assert not cohort.images


def test_an_empty_cell_is_missing_and_an_absent_file_is_an_error(cases, read, touch):
    cells = names("{}.png")
    touch(*cells[:10])
    assert read(cases(image=[*cells[:10], "", "N/A"])).cohort.filled()["image"].sum() == 10
    with pytest.raises(HilumError, match=r"row 12, column 'image'.*'111.png'.*--images.*2 rows"):
        read(cases(image=cells))


def test_masks_and_repeated_names_are_not_inputs(cases, read, touch):
    touch(*names("a/{}.png"), *names("b/{}.png"), *names("c/m{}.png"), *names("ct/{}/1.dcm"))
    table = cases(
        front=names("a/{}.png"),
        side=names("b/{}.png"),
        chest=names("ct/{}"),
        again=names("a\\{}.png"),
        lung_mask=names("c/m{}.png"),
        original_filename=names("old{}.png"),
    )
    assert list(read(table).cohort.images) == ["front", "side", "chest"]
    assert list(read(table, image=("lung_mask",)).cohort.images) == ["lung_mask"]


def test_a_cell_holds_a_note_or_names_its_file(cases, read, touch):
    for file in touch(*names("notes/{}.txt")):
        file.write_bytes("Fièvre.\r\nNo cough.".encode("utf-16"))
    cells = [*names("notes/{}.txt")[:11], "Typed here."]
    texts = read(cases(x=cells)).cohort.texts["x"]
    assert texts[-2:].tolist() == ["Fièvre.\nNo cough.", "Typed here."]
    with pytest.raises(HilumError, match=r"row 2.*'gone.txt' was not found"):
        read(cases(x=["gone.txt", *cells]))


def test_a_folder_of_classes_is_a_table(touch, tmp_path):
    files = touch(*names("normal/{}.png"), *names("pneumonia/images/{}.jpg"))
    touch("normal/.hidden.png", "normal/Thumbs.db", *names("pneumonia/masks/{}.png"))
    cohort = read_training(tmp_path, TableOptions()).cohort
    assert cohort.images["image"].tolist() == files
    assert cohort.class_indices.tolist() == [0] * 12 + [1] * 12
    assert len(read_new(tmp_path / "normal", cohort.schema, FileOptions()).cohort) == 12


def test_folders_within_a_class_are_patients(touch, tmp_path):
    for label in ("a", "b"):
        touch(*names(f"{label}/{label}{{}}/1.png"), *names(f"{label}/{label}{{}}/2.png"))
    step = read_training(tmp_path, TableOptions()).flow[0]
    assert (step.cases, step.patients) == (48, 24)
