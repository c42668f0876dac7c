import asyncio
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from hilum.server import form
from hilum.server.form import LONGEST_NAME, FormPart, read_form

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
MULTIPART = "multipart/form-data; boundary=edge"
NAMES = st.text('aé;= "', min_size=1, max_size=5)
CONTENT = st.lists(st.sampled_from([b"\r\n", b"--", b"edg", b"\xff", b"&=+%"])).map(b"".join)
PARTS = st.lists(st.builds(FormPart, NAMES, st.none() | NAMES, CONTENT), max_size=3)


def read(kind, body, step):
    async def chunks():
        for start in range(0, len(body), step):
            yield body[start : start + step]

    # On another thread, since a browser test may have left an event loop running on this one.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(
            asyncio.run, read_form(Headers({"content-type": kind}), chunks())
        ).result()


def multipart(parts):
    body = b""
    for part in parts:
        labels = {"name": part.name} | ({"filename": part.filename} if part.filename else {})
        said = "".join('; {}="{}"'.format(k, v.replace('"', "%22")) for k, v in labels.items())
        head = f"--edge\r\nContent-Disposition: form-data{said}\r\n\r\n"
        body += head.encode() + part.content + b"\r\n"
    return body + b"--edge--\r\n"


@QUICK
@given(PARTS.filter(bool), st.sampled_from([1, 7, 1000]))
def test_a_form_is_read_back_in_pieces_of_any_size(parts, step):
    assert read(MULTIPART, multipart(parts), step) == parts
    values = [FormPart(part.name, None, part.content) for part in parts if part.content]
    body = urlencode([(part.name, part.content) for part in values]).encode()
    assert read("application/x-www-form-urlencoded", body, step) == values


@QUICK
@given(PARTS.filter(bool), st.integers(4, 60))
def test_a_form_that_is_cut_short_is_refused(parts, lost):
    with pytest.raises(HTTPException, match="400"):
        read(MULTIPART, multipart(parts)[:-lost], 7)


def test_a_line_end_in_the_boundary_is_refused():
    with pytest.raises(HTTPException, match="415"):
        read('multipart/form-data; boundary="a\rb"', b"", 1)


def test_files_and_values_count_towards_one_limit(monkeypatch):
    monkeypatch.setattr(form, "MAX_PARTS", 2)
    parts = [FormPart("a", None, b"1"), FormPart("b", "b.png", b"2"), FormPart("c", None, b"3")]
    assert read(MULTIPART, multipart(parts[:2]), 7) == parts[:2]
    with pytest.raises(HTTPException, match="413"):
        read(MULTIPART, multipart(parts), 7)


def test_a_part_needs_a_name_of_bounded_length():
    with pytest.raises(HTTPException, match="413"):
        read(MULTIPART, multipart([FormPart("a" * (LONGEST_NAME + 1), None, b"1")]), 100)
    body = multipart([FormPart("age", None, b"1"), FormPart("b", None, b"2")])
    with pytest.raises(HTTPException, match=r"400.*after the part 'age'"):
        read(MULTIPART, body.replace(b'; name="b"', b""), 7)
