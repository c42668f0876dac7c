"""The web page in Firefox at a phone's width, under a path of an nginx that speaks TLS."""

import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from server.firefox import firefox
from server.looking import HARD_TO_SEE
from server.talking import HOSTILE_CLASS, TOKEN, wait_until

from hilum.report.answer import percent
from hilum.server.run import serving

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
pytestmark = pytest.mark.skipif(
    not (FIREFOX and NGINX and shutil.which("openssl")), reason="needs firefox, nginx and openssl"
)

CONFIG = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location /hilum/ {{
      proxy_pass http://127.0.0.1:{upstream}/;
      proxy_http_version 1.1;
      proxy_request_buffering off;
      proxy_max_temp_file_size 0;
      client_max_body_size 1m;
    }}
  }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def proxy(folder, upstream):
    certificate = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 "
        "-subj /CN=localhost -keyout key.pem -out cert.pem"
    )
    subprocess.run(certificate.split(), cwd=folder, check=True, capture_output=True)
    port = free_port()
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, upstream=upstream))
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as process:
        try:
            wait_until((folder / "nginx.pid").exists)
            yield f"https://localhost:{port}/hilum/"
        finally:
            process.terminate()


def test_a_case_a_table_and_a_restart(model, table, tmp_path):
    port, case = free_port(), table.loc[:0, ["image", "crp"]]
    chance = percent(model.predict(case).filter(like="p_").max(axis=None))
    sheet = tmp_path / "new.csv"
    sheet.write_text(f"image\n{Path(case['image'][0]).name}\nlost.png\n")
    (tmp_path / "large.csv").write_text("crp\n" + "1.00\n" * 300_000)
    crp, options = "#fields input", {"port": port, "allow_host": "localhost"}

    with proxy(tmp_path, port) as url, firefox(FIREFOX, tmp_path / "profile") as tab:
        with serving(model, token=TOKEN, **options):
            tab.open(url, width=340)
            tab.text("#start", "needs its token")
            tab.enter("#start input", TOKEN)
            tab.text("h1", HOSTILE_CLASS)
            tab.text("#model", "AUROC")
            tab.choose("#images input", case["image"][0])
            tab.enter(crp, str(case["crp"][0]))
            answer = tab.text("#answer", chance)
            tab.text("#explanation", "How much each input counted")

            tab.choose("#sheet", tmp_path / "large.csv")
            tab.enter("#table .primary")
            tab.text("#rows", "more than the connection takes")
            tab.choose("#sheet", sheet)
            tab.choose("#files", case["image"][0])
            tab.enter("#table .primary")
            assert "Failed, with no answer: 1 row (row 3)" in tab.text("#rows", "2 rows: 1 failed")
            assert tab.evaluate("[...document.images].every((image) => image.naturalWidth)")
            assert tab.evaluate(HARD_TO_SEE) == []

        tab.enter(crp)
        tab.text("#answer", "may be restarting")
        with serving(model, token=TOKEN[::-1], **options):
            tab.enter(crp)
            tab.text("#start", "token has changed")
            tab.enter("#start input", TOKEN[::-1])
            assert tab.text("#answer", chance) == answer
