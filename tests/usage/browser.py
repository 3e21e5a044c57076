"""Headless Chromium, driven through its DevTools protocol over two pipes."""

import base64
import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from servers import wait_for

FLAGS = """--headless --no-sandbox --disable-gpu --no-zygote --no-first-run --no-proxy-server
--disable-background-networking --disable-component-update --disable-extensions
--disable-dev-shm-usage --remote-debugging-pipe"""


class Browser:
    def __init__(self, folder):
        self.folder, self.session, self.count = folder, None, 0
        self.problems, self.requests = [], []
        # It reads descriptor 3 and writes to 4. No name resolves, so it reaches only loopback.
        self.process = subprocess.Popen(
            [
                *("sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"),
                *FLAGS.split(),
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                f"--user-data-dir={folder}/chromium",
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.unread = b""

    def stop(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method, params = message.get("method"), message.get("params")
        if method == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        elif method == "Runtime.exceptionThrown" or (
            method == "Log.entryAdded" and params["entry"]["source"] == "security"
        ):
            self.problems.append(params)
        return message

    def call(self, method, **params):
        self.count += 1
        request = {"id": self.count, "method": method, "params": params}
        request |= {"sessionId": self.session} if self.session else {}
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.count:
            pass
        assert "error" not in message, message
        return message["result"]

    def open(self, url):
        if not self.session:
            target = self.call("Target.createTarget", url="about:blank")
            self.session = self.call("Target.attachToTarget", flatten=True, **target)["sessionId"]
            for domain in ("Runtime", "Network", "Log"):
                self.call(f"{domain}.enable")
            self.resize(1280, 800)
        self.call("Page.navigate", url=url)

    def resize(self, width, height):
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **metrics)

    def evaluate(self, expression):
        """`$` finds an element. The value of an expression that throws is None."""
        code = f"(($) => {expression})((selector) => document.querySelector(selector))"
        result = self.call("Runtime.evaluate", expression=code, returnByValue=True)
        return None if "exceptionDetails" in result else result["result"].get("value")

    def wait(self, expression):
        return wait_for(lambda: self.evaluate(expression), lambda: (expression, self.problems))

    def mouse(self, kind, selector, x, y, clicks=1):
        """At shares `x` and `y` of an element's width and height."""
        box = self.wait(f"$({json.dumps(selector)}).getBoundingClientRect().toJSON()")
        place = {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
        self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=clicks, **place)

    def click(self, selector, x=0.5, y=0.5, times=1):
        for clicks in range(1, times + 1):
            self.mouse("mousePressed", selector, x, y, clicks)
            self.mouse("mouseReleased", selector, x, y, clicks)

    def drag(self, selector, start, end):
        self.mouse("mousePressed", selector, *start)
        self.mouse("mouseMoved", selector, *end)
        self.mouse("mouseReleased", selector, *end)

    def type(self, selector, text):
        self.evaluate(
            f"[$({json.dumps(selector)})].map((input) => input.focus() ?? input.select())"
        )
        self.call("Input.insertText", text=text)

    def screenshot(self, name):
        """Into the folder that CLVISION_SCREENSHOTS names, for a person to look at."""
        if folder := os.getenv("CLVISION_SCREENSHOTS"):
            data = self.call("Page.captureScreenshot", captureBeyondViewport=True)["data"]
            Path(folder, f"{name}.png").write_bytes(base64.b64decode(data))
