"""A real Redis server on loopback."""

import shutil
import socket
import subprocess
import time

PROGRAM = shutil.which("redis-server") or shutil.which("valkey-server")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class RedisServer:
    """A server that keeps its append-only file in `folder`."""

    password = "open-sesame"

    def __init__(self, folder):
        import redis

        if not PROGRAM:
            raise FileNotFoundError("redis-server is not installed")
        self._errors = redis.ConnectionError
        self._folder = folder
        self.port = free_port()
        self.url = f"redis://:{self.password}@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.client.close()
        self.kill()

    def start(self):
        options = {"bind": "127.0.0.1", "port": self.port, "requirepass": self.password}
        options |= {"dir": self._folder, "appendonly": "yes", "save": ""}
        words = [str(word) for name, value in options.items() for word in (f"--{name}", value)]
        self._process = subprocess.Popen([PROGRAM, *words], stdout=subprocess.DEVNULL)
        wait_until(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        assert self._process.poll() is None, "redis-server did not start"
        try:
            return self.client.ping()
        except self._errors:
            return False
