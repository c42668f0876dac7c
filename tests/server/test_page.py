"""The web page, in Chromium. Every test also holds it to its policy and to its own server."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from server.talking import HOSTILE_CLASS, HOSTILE_COLUMN, SICK, TOKEN, dicom_of

from hilum.server.run import serving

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
    assert page.locator("html").evaluate("root => root.scrollWidth <= root.clientWidth")
    assert page.locator("body").inner_text().count("not a medical device") == 1
    page.close()
    assert faults == []
    assert all(url.startswith(("http://127.0.0.1:", "blob:", "data:")) for url in asked)


def test_one_case_by_keyboard(page, address, model, table):
    page.goto(address)
    expect(page.get_by_role("heading", level=1)).to_contain_text(HOSTILE_CLASS)
    note = 'crackles <img src=x onerror="document.title=1"> style="x" </main>'
    with page.expect_file_chooser() as choosing:
        for _ in range(4):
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
        expect(page.locator("#rows")).to_contain_text("Scored 2 of 3 rows")
        expect(page.locator("#rows th").nth(3)).to_have_text(SICK)
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
    answers = pd.read_csv(download.value.path())
    assert list(answers[SICK][:2]) == pytest.approx(model.predict(table[:2])[SICK], abs=1e-3)
    assert "not among the uploaded files" in answers["error"][2]


def test_the_api_docs_list_the_parts(page, address):
    policy = page.goto(f"{address}/docs").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    expect(page.get_by_role("heading", name="POST /predict")).to_be_visible()
    expect(page.get_by_role("cell", name=HOSTILE_COLUMN).first).to_be_visible()
