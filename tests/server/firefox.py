"""Debian's Firefox, driven by WebDriver BiDi. Playwright needs a build of its own."""

import json
import re
import subprocess
from contextlib import contextmanager

from server.talking import wait_until
from websockets.sync.client import connect


@contextmanager
def firefox(program, profile):
    profile.mkdir()
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile.with_suffix(".log")
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors) as process:
        try:
            address = wait_until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
            with connect(f"{address}/session", proxy=None, max_size=None) as socket:
                yield Tab(socket)
        finally:
            process.terminate()


class Tab:
    def __init__(self, socket):
        self._socket = socket
        self._send("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        self._context = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self._socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def do(self, method, **params):
        return self._send(method, context=self._context, **params)

    def _result(self, script):
        target = {"context": self._context}
        reply = self._send("script.evaluate", expression=script, target=target, awaitPromise=True)
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url, width):
        self.do("browsingContext.setViewport", viewport={"width": width, "height": 700})
        self.do("browsingContext.navigate", url=url, wait="interactive")

    def evaluate(self, script):
        return json.loads(self._result(f"JSON.stringify(({script}) ?? null)")["value"])

    def text(self, selector, holding):
        """The text of an element, once it has these words."""
        script = f"document.querySelector({selector!r})?.innerText ?? ''"
        wait_until(lambda: holding in self.evaluate(script))
        return self.evaluate(script)

    def choose(self, selector, *paths):
        element = {"sharedId": self._result(f"document.querySelector({selector!r})")["sharedId"]}
        self.do("input.setFiles", element=element, files=list(map(str, paths)))

    def enter(self, selector, text=""):
        """Types into an element, and presses Enter."""
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        keys = [
            {"type": move, "value": key} for key in text + "\ue007" for move in ("keyDown", "keyUp")
        ]
        self.do("input.performActions", actions=[{"type": "key", "id": "keys", "actions": keys}])
