"""Tests against other projects' real servers. Each file has a make target of its own."""

import socket
import subprocess
import time
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pytest


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def start_server(tmp_path):
    """Start a command, wait until `url` gives a 200, and stop it after the test."""
    servers = []

    def start(words, url, **popen):
        log = tmp_path / "server.log"
        with log.open("w") as file:
            servers.append(subprocess.Popen(map(str, words), stdout=file, stderr=file, **popen))
        while servers[-1].poll() is None:
            with suppress(OSError), build_opener(ProxyHandler({})).open(url):
                return
            time.sleep(0.2)
        pytest.fail(log.read_text())

    yield start
    for server in servers:
        server.kill()
        server.wait()
