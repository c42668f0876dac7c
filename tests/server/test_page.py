"""The web page, in Chromium. Every test also holds it to its policy and to its own server."""

import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from server.looking import HARD_TO_SEE
from server.talking import HOSTILE_CLASS, HOSTILE_COLUMN, SICK, TOKEN, dicom_of

import hilum
from hilum.model.verdict import verdict_of
from hilum.server.run import serving

STORED = Path(__file__).parents[1] / "stored"
CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")

DROP = """(zone, bytes) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], "<u>film.dcm"));
  zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 340, "height": 700})
    faults, asked = [], []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
    page.on("request", lambda request: asked.append(request.url))
    yield page
    assert page.evaluate(HARD_TO_SEE) == []
    assert page.locator("body").inner_text().count("not a medical device") == 1
    page.close()
    assert faults == []
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:")) for url in asked)


def test_one_case_by_keyboard(page, address, model, table):
    page.goto(address)
    expect(page.get_by_role("heading", level=1)).to_contain_text(HOSTILE_CLASS)
    note = 'crackles <img src=x onerror="document.title=1"> style="x" </main>'
    with page.expect_file_chooser() as choosing:
        for _ in range(3):
            page.keyboard.press("Tab")
        expect(page.locator("#images input")).to_be_focused()
        page.keyboard.press("Space")
    choosing.value.set_files(table["image"][0])
    for typed in (note, "41", "60", "m"):
        expect(page.get_by_alt_text("Preview of")).to_be_visible()
        page.keyboard.press("Tab")
        if typed is note:
            page.keyboard.press("Tab")  # past the button that removes the image
        page.keyboard.type(typed)
    page.keyboard.press("Tab")
    with page.expect_response("**/predict") as answer:
        page.keyboard.press("Enter")

    case = {"image": table["image"][0], "notes": note, "crp": 41, HOSTILE_COLUMN: 60, "sex": "m"}
    expected = model.predict(pd.DataFrame([case])).iloc[0]
    expect(page.locator("#answer")).to_contain_text(expected["prediction"])
    for key in (SICK, "p_well"):
        assert answer.value.json()[key] == pytest.approx(expected[key], rel=0.05)
    expect(page.locator("#answer")).to_be_focused()
    expect(page.locator("#explanation .written")).to_have_text(note)
    expect(page.locator("#explanation")).to_contain_text(HOSTILE_COLUMN)
    assert page.locator("#explanation .track i").first.bounding_box()["width"] > 10
    assert page.locator("#explanation .film img").first.evaluate("image => image.naturalWidth")


def test_dicom_is_dropped_and_previewed_and_a_fault_is_named(page, address, table):
    page.goto(address)
    zone = page.locator("#images .drop")
    zone.evaluate(DROP, list(dicom_of(Image.open(table["image"][0]))))
    expect(page.get_by_alt_text("Preview of <u>film.dcm")).to_have_js_property("naturalWidth", 448)
    page.get_by_label("crp").fill("<b>high</b>")
    page.keyboard.press("Enter")
    expect(page.locator("#answer")).to_contain_text("'crp': '<b>high</b>' is not a number")
    zone.evaluate(DROP, [1, 2, 3])
    expect(zone).to_contain_text("not an image")
    expect(page.locator("#answer")).to_be_empty()


def test_a_table_behind_a_token(page, model, table, tmp_path):
    cases = table.iloc[:3].assign(image=[Path(path).name for path in table["image"][:3]])
    cases.to_csv(tmp_path / "new.csv", index=False)
    with serving(model, port=0, token=TOKEN) as url:
        page.goto(url)
        for token, then in (("mistaken", "That token is wrong"), (TOKEN, "One case")):
            page.get_by_label("Token").fill(token)
            page.keyboard.press("Enter")
            expect(page.get_by_text(then).first).to_be_visible()
        page.locator("#sheet").set_input_files(tmp_path / "new.csv")
        page.locator("#files").set_input_files(list(table["image"][:2]))
        page.get_by_role("button", name="Score the table").click()
        expect(page.locator("#rows")).to_contain_text("3 rows: 1 failed")
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
    answers = pd.read_csv(download.value.path())
    assert list(answers[SICK][:2]) == pytest.approx(model.predict(table[:2])[SICK], abs=1e-3)
    assert "not among the uploaded files" in answers["error"][2]


def test_a_folder_sends_only_named_files_and_doubtful_rows_are_marked(
    page, address, table, tmp_path
):
    folder = tmp_path / "films"
    folder.mkdir()
    shutil.copy(table["image"][0], folder / "film.png")
    Image.effect_mandelbrot((200, 200), (-2, -1, 1, 1), 50).save(folder / "photo.png")
    (folder / "private.bin").write_bytes(bytes(6_000_000))  # More than this server takes.
    (tmp_path / "new.csv").write_text("image\nfilms/film.png\nfilms/photo.png\nfilms/lost.png\n")
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto(address)
    page.locator("#sheet").set_input_files(tmp_path / "new.csv")
    page.locator("#files").set_input_files(folder / "film.png")
    page.locator("#folder").set_input_files(folder)
    page.get_by_role("button", name="Score the table").click()
    top = page.locator("#rows .answer")
    expect(top).to_contain_text("Failed, with no answer: 1 row (row 4)")
    expect(top).to_contain_text("Unlike the training data: 1 row (row 3)")
    marked = page.locator("#rows tr.warning, #rows tr.error")
    expect(marked).to_contain_text(["Unlike the training data: image.", "Failed."])
    assert page.evaluate(HARD_TO_SEE) == []

    page.locator("#sheet").set_input_files(folder / "photo.png")
    page.get_by_role("button", name="Score the table").click()
    expect(page.locator("#rows")).to_contain_text("photo.png is a picture")


def test_after_a_restart_with_another_model_the_page_follows_and_keeps_the_form(page, model, table):
    with serving(model, port=0) as url:
        page.goto(url)
        page.locator("#images input").set_input_files(table["image"][0])
        expect(page.get_by_alt_text("Preview of")).to_be_visible()
        page.get_by_label("crp").fill("41")
        page.get_by_label(HOSTILE_COLUMN).fill("60")
    with serving(STORED / "format-3" / "auto", port=url.rpartition(":")[2]):
        page.keyboard.press("Enter")
        expect(page.locator("#start")).to_contain_text(f"does not take: {HOSTILE_COLUMN}")
        expect(page.get_by_role("heading", level=1)).to_contain_text("pneumonia")
        expect(page.locator("#answer")).to_be_empty()
        expect(page.get_by_label("crp")).to_have_value("41")
        page.get_by_role("button", name="Predict").click()
        expect(page.locator("#explanation .film").first).to_be_visible()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("format-1/auto-adapted", "probability|Undecided"),
        ("format-2/logistic", "probability|Undecided"),
        ("format-3/auto-findings", "Present|Undecided|thresholds"),
        ("format-3/auto-grades", "probability|Undecided"),
        ("format-3/auto-scores", "prediction interval"),
        ("format-3/auto-survival", "Risk of"),
    ],
)
def test_every_kind_of_stored_model_has_its_verdict_above_a_working_form(page, name, words):
    model = hilum.load(STORED / name)
    with serving(model, port=0) as url:
        page.goto(url)
        expect(page.locator("#model li")).to_contain_text(
            [statement.text for statement in verdict_of(model).statements]
        )
        expect(page.locator("#fields label", has_text="crp")).to_contain_text(
            re.compile(r"Usually [\d.]+ to [\d.]+")
        )
        page.get_by_label("crp").fill("41")
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).to_contain_text(re.compile(words))
        expect(page.locator("#explanation")).to_contain_text("How much each input counted")


def test_the_check_of_pages_finds_pale_and_cut_text(browser):
    page = browser.new_page()
    page.set_content(
        '<p style="color: #777">pale</p><p style="color: #767676">just enough</p>'
        '<p style="width: 1em; overflow: hidden">clipped</p>'
    )
    assert page.evaluate(HARD_TO_SEE) == ['contrast 4.48: p "pale"', 'cut off: p "clipped"']


def test_the_api_docs_list_the_parts(page, address):
    policy = page.goto(f"{address}/docs").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    expect(page.get_by_role("heading", name="POST /predict")).to_be_visible()
    expect(page.get_by_role("cell", name=HOSTILE_COLUMN).first).to_be_visible()
