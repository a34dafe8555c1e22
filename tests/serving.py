"""A real service in a process of its own, on a free loopback port."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

import httpx
from support import COMMAND


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
    return found


def stored(folder):
    """Every byte of a folder's files."""
    return b"".join(file.read_bytes() for file in folder.iterdir())


class Service(httpx.Client):
    def __init__(self, *arguments, key="", refresh=3600):
        self.folder = tempfile.TemporaryDirectory()
        self.messages = Path(self.folder.name) / "messages"
        command = [
            *COMMAND,
            "serve",
            *map(str, arguments),
            "--port",
            "0",
            "--refresh",
            str(refresh),
        ]
        with self.messages.open("w") as file:
            self.process = subprocess.Popen(
                command, stderr=file, env=os.environ | {"ALSOLIKED_API_KEY": key}
            )
        super().__init__(base_url=wait_for(self._address), timeout=120, trust_env=False)

    def _address(self):
        assert self.process.poll() is None, self.messages.read_text()
        found = re.search(r"Serving at (\S+) ", self.messages.read_text())
        return found and found[1]

    def __exit__(self, *failure):
        self.process.kill()
        self.process.wait()
        self.folder.cleanup()
        super().__exit__(*failure)

    def ask(self, route, **parameters):
        response = self.get(route, params=parameters)
        assert response.status_code == 200, response.text
        return response.json()

    def ids(self, route, **parameters):
        return [
            each.get("item") or each["user"] for each in self.ask(route, **parameters)["results"]
        ]

    def tell(self, *events, **headers):
        names = ("user", "item", "rating", "time", "kind")
        return self.post(
            "/events",
            json=[dict(zip(names, each, strict=False)) for each in events],
            headers=headers,
        )

    def settle(self):
        wait_for(lambda: not self.ask("/health")["pending"])
