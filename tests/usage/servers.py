"""Servers on the loopback interface, and waiting for what they see."""

import json
import os
import socket
import ssl
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from paho.mqtt.client import Client

PATIENCE = int(
    os.getenv("CLVISION_PATIENCE", "180")
)  # seconds: kernels may have to be compiled, on a busy machine


def wait_for(condition, describe=str):
    """Returns the first true value of `condition`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, describe()
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def make_certificate(folder, address="127.0.0.1"):
    """One file with a key, and a certificate that it has signed itself."""
    path = folder / f"{address}.pem"
    line = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2
        -subj /CN=test -addext subjectAltName=IP:{address} -keyout {path} -out {path}"""
    subprocess.run(line.split(), check=True, capture_output=True)
    return path


class Broker:
    """mosquitto. Our own client has a port without a password or TLS."""

    def __init__(self, folder, login=None, certificate=None):
        self.port, self.own_port, self.settings = free_port(), free_port(), folder / "broker.conf"
        lines = ["user root", "per_listener_settings true", f"listener {self.port} 127.0.0.1"]
        if login:
            subprocess.run(["mosquitto_passwd", "-c", "-b", folder / "logins", *login], check=True)
        lines += [f"password_file {folder}/logins" if login else "allow_anonymous true"]
        lines += [f"certfile {certificate}", f"keyfile {certificate}"] if certificate else []
        lines += [f"listener {self.own_port} 127.0.0.1", "allow_anonymous true"]
        self.settings.write_text("\n".join(lines) + "\n")
        self.messages, self.process = [], None

    def start(self):
        command = ["/usr/sbin/mosquitto", "-c", self.settings]
        self.process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        wait_for(lambda: is_open(self.own_port))
        self.client, subscribed = Client(), threading.Event()
        self.client.on_message = lambda _c, _d, m: self.messages.append((m.topic, m.payload))
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.connect("127.0.0.1", self.own_port)
        self.client.subscribe("#")
        self.client.loop_start()
        assert subscribed.wait(PATIENCE)
        return self

    def stop(self):
        if self.process:
            self.client.disconnect()
            self.client.loop_stop()
            self.process.kill()
            self.process.wait()
        self.process = None

    def all(self, topic):
        return [payload for name, payload in self.messages[:] if name == topic]

    def wait(self, topic, value):
        wait_for(lambda: self.all(topic)[-1:] == [value.encode()], lambda: self.all(topic))

    def retained(self):
        """As a client that comes later sees them."""
        line = f"mosquitto_sub -h 127.0.0.1 -p {self.own_port} -v -t # --retained-only"
        with subprocess.Popen(line.split(), stdout=subprocess.PIPE, text=True) as reader:
            wait_for(lambda: self.client.publish("end", "") and reader.poll() is not None)
            return dict(row.split(" ", 1) for row in reader.stdout.read().splitlines())


class Webhook(ThreadingHTTPServer):
    """It answers with `statuses` first, and then takes the events."""

    def __init__(self, statuses=(), certificate=None):
        self.statuses, self.events, self.headers = list(statuses), [], []
        super().__init__(("127.0.0.1", 0), WebhookHandler)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.port = self.server_address[1]
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()


class WebhookHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        event = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if status == 200:
            self.server.headers.append(self.headers)
            self.server.events.append(event)
        self.send_response(status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass
