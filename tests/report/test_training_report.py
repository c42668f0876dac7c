import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from evaluation.studies import FINDING, external_study, simulated_study
from markupsafe import Markup

from hilum.evaluation.public import for_sending
from hilum.evaluation.summary import summarise
from hilum.report.pages import with_columns
from hilum.report.terminal import aligned, describe_metrics
from hilum.report.training import render_report

STUDY = simulated_study()


class Page(HTMLParser):
    def __init__(self, summary):
        super().__init__()
        self.tags, self.attributes, self._parts = set(), [], []
        self.feed(render_report(summary))
        self.text = " ".join(" ".join(self._parts).split())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        if self.lasttag != "style":
            self._parts.append(data)


@pytest.fixture(scope="module")
def summary():
    return summarise(STUDY)


def test_the_sections_come_in_order_with_the_site_score_at_the_top(summary):
    text = Page(summary).text
    site = f"AUROC by site {summary['splits']['site']['auroc']['value']:.2f}"
    marks = [
        *("Verdict", "AUROC by patient", site, FINDING["message"], "ROC curve"),
        *("Precision and recall", "Confusion matrix", "Each patient counted once"),
        *("Always the commonest class", "Each input alone", "80 and over"),
        *("Act on everyone", "From table to analysis", "5-fold", "TRIPOD+AI"),
    ]
    places = [text.index(mark) for mark in marks]
    assert places == sorted(places)
    assert text.count("not a medical device") == 1
    assert "Unsafe" not in text


def test_the_page_stands_alone(summary):
    page = Page(summary)
    links = [value for name, value in page.attributes if name in ("src", "href")]
    assert all(link.startswith(("#", "data:")) for link in links)
    anchors = {f"#{value}" for name, value in page.attributes if name == "id"}
    assert {link for link in links if link.startswith("#")} <= anchors
    assert not re.search(r"https?:|url\(|@import", render_report(summary))


def test_evidence_is_only_in_the_full_report(summary):
    full, sent = Page(summary), Page(for_sending(summary))
    assert "img" in full.tags - sent.tags
    for secret in ("Zebulon tested positive", "quartermain", "Dr Okafor 2 0.5", "Tiny Clinic"):
        assert secret in full.text
        assert secret not in sent.text
    assert FINDING["public_message"] in sent.text


def test_unsafe_marks_open_the_verdict():
    summary = summarise(replace(STUDY, scheme="row", unsafe=["Notes were not masked."]))
    text = Page(summary).text
    assert "Verdict Serious Unsafe: Notes were not masked." in text
    assert "grouped by patient" not in text
    assert "Verdict\n- SERIOUS: Unsafe: Notes were not masked." in describe_metrics(summary)


def test_users_text_stays_text():
    markup = '"><script>alert(1)</script>{{ 7 * 7 }}'
    evidence = {"quotes": [markup], "pictures": [{"caption": markup, "png": '" onerror="x'}]}
    study = simulated_study(
        ("轻型", markup, "items", "\x1b[2Jred"),
        ordered=True,
        findings=[FINDING | {"message": markup, "columns": [markup], "evidence": evidence}],
        inputs=[markup],
        settings={markup: markup},
        tables={markup: [{markup: markup}]},
    )
    cohort = replace(study.cohort, numbers={markup: study.cohort.numbers["Age"]})
    summary = summarise(replace(study, cohort=cohort))
    page = Page(summary)
    assert "script" not in page.tags
    assert "onerror" not in dict(page.attributes)
    assert f"{markup} or worse" in page.text
    assert "轻型" in page.text
    assert "&lt;" not in page.text
    assert "\x1b" not in describe_metrics(summary)


@pytest.mark.parametrize(
    "cases",
    [
        slice(None),
        slice(1),
        slice(8),
        STUDY.cohort.class_indices == 0,
        STUDY.cohort.class_indices == 1,
    ],
)
def test_any_external_table_is_reported_without_talk_of_folds(cases):
    summary = summarise(external_study(STUDY, cases))
    for form in (summary, for_sending(summary)):
        text = f"{Page(form).text} {describe_metrics(form)}"
        assert "nothing was fitted" in text
        assert not re.search(r"fold|cross-validation|audit|\bNone\b|\bnan\b", text)


def test_the_terminal_sets_the_site_score_beside_the_patient_score(summary):
    lines = describe_metrics(summary | {"skipped_splits": {"time": "no dates."}}).splitlines()
    patient = next(k for k, line in enumerate(lines) if line.startswith("By patient"))
    assert f"{summary['auroc']['value']:.3f}" in lines[patient]
    assert f"{summary['splits']['site']['auroc']['value']:.3f}" in lines[patient + 1]
    assert any(line.startswith("notes alone") for line in lines)
    assert "No score by time: no dates." in lines
    assert all(said in " ".join(" ".join(lines).split()) for said in summary["verdict"])


def test_each_cell_names_its_column_for_a_phone():
    rows = Markup("<tr><td>&lt;td</td><td>2</td></tr>") * 2
    named = re.findall('data-column="(.*?)"', with_columns(rows, ["a", '"b']))
    assert named == ["a", "&#34;b"] * 2


def test_columns_allow_for_wide_characters():
    assert aligned([["轻型", "1"], ["a", "2"]]) == ["轻型  1", "a     2"]
