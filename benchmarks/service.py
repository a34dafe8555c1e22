"""The service under load, beside a constant body: `python benchmarks/service.py`. Needs wrk."""

import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import workloads
from harness import heading, row

import alsoliked

SECONDS, CONNECTIONS = 10, 32
CONSTANT = """
import sys, uvicorn
from starlette import applications, responses, routing
async def constant(request):
    return responses.JSONResponse({"results": [], "notices": []})
app = applications.Starlette(routes=[routing.Route("/{route}", constant)])
uvicorn.run(app, port=int(sys.argv[-1]), access_log=False, log_level="warning")
"""


@contextmanager
def serving(*command):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        [sys.executable, *command, "--port", str(port)], stderr=subprocess.DEVNULL
    ) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if not probe.connect_ex(("127.0.0.1", port)):
                        break
                time.sleep(0.1)
            fetch(f"{address}/health")
            yield address
        finally:
            process.terminate()


def fetch(address, body=None):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        address, body
    ) as response:
        return response.read().decode()


def load(address, script):
    """Requests a second, the 99th percentile in milliseconds, and the failures."""
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}", "--latency", "-s", script, address]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    slow, unit = re.search(r"99%\s+([\d.]+)(\w+)", report).groups()
    failures = re.findall(r"(?:responses:|connect|read|write|timeout) (\d+)", report)
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", report)[1])
    return rate, float(slow) * {"us": 1e-3, "ms": 1, "s": 1e3}[unit], sum(map(int, failures))


def main(folder):
    matrix = workloads.matrix("gowalla" if workloads.public_file("") else "mid")
    alsoliked.fit(matrix).save(folder / "model")
    script = folder / "users.lua"
    address = f'"/recommend?user=" .. math.random(0, {matrix.shape[0] - 1})'
    script.write_text(f'request = function() return wrk.format("GET", {address}) end')
    heading(f"{CONNECTIONS} connections", "route", "requests/s", "share", "p99 ms", "failures")
    with serving("-c", CONSTANT) as address:
        ceiling, *rest = load(address, script)
    row("a constant body", ceiling, "", *rest)
    with serving("-m", "alsoliked", "serve", folder / "model", "--refresh", "1") as address:
        rate, *rest = load(address, script)
        row("/recommend with reasons", rate, f"{rate / ceiling:.0%}", *rest)
        done = threading.Event()

        def write():
            while not done.wait(0.1):
                fetch(f"{address}/events", b'[{"user": %d, "item": 1}]' % (time.time() * 10 % 1000))

        threading.Thread(target=write).start()
        rate, *rest = load(address, script)
        done.set()
        refreshes = re.search(r"refreshes_total (\d+)", fetch(f"{address}/metrics"))[1]
        row(
            f"the same, amid writes and {int(refreshes) - 1} refreshes",
            rate,
            f"{rate / ceiling:.0%}",
            *rest,
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
