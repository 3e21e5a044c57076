"""Runs gst-clvision-watch, and cameras for it on the loopback interface."""

import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import yaml
from servers import PATIENCE, wait_for

PASSWORD = "s3cr[et@:#"
QUICK = {"model": "none", "pre-roll": 1, "post-roll": 0.5}
YARD = {"yard": {"points": [[0, 60], [160, 60], [160, 120], [0, 120]]}}


class Program:
    """A process whose lines can be waited for."""

    def __init__(self, *command, **environment):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | environment,
            text=True,
            bufsize=1,
        )
        self.lines, self.taken = [], set()
        self.reader = threading.Thread(target=lambda: self.lines.extend(self.process.stdout))
        self.reader.start()

    @property
    def text(self):
        return "".join(self.lines)

    def expect(self, pattern):
        """The first line with `pattern` that no earlier call has taken; or its last group."""

        def find():
            is_running = self.reader.is_alive()
            for number, line in enumerate(self.lines[:]):
                if number not in self.taken and (match := re.search(pattern, line)):
                    self.taken.add(number)
                    return match[match.lastindex or 0]
            assert is_running, self.text
            return None

        return wait_for(find, lambda: f"no line has {pattern}:\n{self.text}")

    def tell(self, line):
        self.process.stdin.write(line + "\n")

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        status = self.process.wait(PATIENCE)
        self.reader.join()
        assert not re.search("Traceback|CRITICAL|WARNING|Sanitizer|s3cr", self.text), self.text
        return status


class Camera(Program):
    def __init__(self, encoder="h264", port=0, password=""):
        script = Path(__file__).with_name("camera.py")
        super().__init__(sys.executable, "-B", script, port, encoder, password)
        self.port = int(self.expect(r"^\d+$"))
        self.url = f"rtsp://{f'admin:{password}@' * bool(password)}127.0.0.1:{self.port}/room"


def write_site(folder, cameras, **keys):
    """A camera is its source, or its settings."""
    settings = {
        name: QUICK | (each if isinstance(each, dict) else {"source": each})
        for name, each in cameras.items()
    }
    text = yaml.dump(yaml.safe_load(yaml.dump(keys)) | {"cameras": settings}, sort_keys=False)
    (folder / "site.yaml").write_text(f"# Our house\n{text}")
    return folder / "site.yaml"


class Watch(Program):
    def __init__(self, site, **environment):
        super().__init__("gst-clvision-watch", site, **environment)

    def reload(self):
        self.process.send_signal(signal.SIGHUP)


def shows_visitor(frame):
    return (np.ptp(frame, axis=2) > 150).sum() > 1000


def story(path):
    """A letter for each frame of a clip: V with the visitor, else a dot."""
    capture, letters = cv2.VideoCapture(str(path)), ""
    while (frame := capture.read()[1]) is not None:
        letters += "V" if shows_visitor(frame) else "."
    return letters
