"""Ways to talk to a server on loopback, well and badly."""

import io
import socket
import time
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

HOSTILE_CLASS = "=<i>sick</i>"
HOSTILE_COLUMN = 'âge <b>"y"</b>'
SICK = f"p_{HOSTILE_CLASS}"
TOKEN = "a-token-for-these-tests"
FORM = "multipart/form-data; boundary=b"


def connect(address, **options):
    return httpx.Client(base_url=address, timeout=60, trust_env=False, **options)


def parts_of(row, without=()):
    """A table's row as the `files` of a request."""
    parts = {name: (None, str(cell)) for name, cell in row.items()}
    parts["image"] = Path(row["image"]).name, Path(row["image"]).read_bytes()
    return {name: part for name, part in parts.items() if name not in without}


def dicom_of(pixels):
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(np.asarray(pixels), "MONOCHROME2", 8)
    file = io.BytesIO()
    dataset.save_as(file, enforce_file_format=True)
    return file.getvalue()


def opened(address, data=b""):
    url = urlsplit(address)
    connection = socket.create_connection((url.hostname, url.port), timeout=30)
    connection.sendall(data)
    return connection


def begun(address, framing):
    """A request to /predict that has sent its headers and the start of an image."""
    head = f"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: {FORM}\r\n{framing}\r\n\r\n"
    start = b'--b\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    return opened(address, head.encode() + (chunk(start) if "chunked" in framing else start))


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def status_on(connection):
    response = HTTPResponse(connection)
    response.begin()
    response.read()
    return response.status


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
