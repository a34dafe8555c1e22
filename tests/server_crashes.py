"""Kill the service amid writes, erasures and refreshes: `python tests/server_crashes.py KILLS`."""

import random
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

import httpx
from serving import Service

import alsoliked


def crash_repeatedly(folder, kills):
    """Check the service after each kill, and return the number of events acknowledged."""
    chance, path = random.Random(0), folder / "model"
    leavers = [f"leaver{number}" for number in range(10 * kills)]
    alsoliked.fit({user: ["a", "b"] for user in ["stayer", *leavers]}).save(path)
    acknowledged, erased, unanswered, batches = Counter(), [], None, 0

    def send(service, key, items):
        response = service.tell(
            *(("buyer", item, None, 1e9) for item in items), **{"Idempotency-Key": key}
        )
        assert response.status_code == 200
        acknowledged.update(items)

    for turn in range(kills + 1):
        with Service(path, refresh=0) as service:
            if unanswered:
                send(service, *unanswered)
            picks = service.ask("/recommend", user="buyer", repeats="only")["results"]
            assert {each["item"]: each["score"] for each in picks} == acknowledged
            assert not set(erased) & set(service.ids("/users", n=1000))
            if turn == kills:
                break
            threading.Timer(chance.uniform(0.1, 0.8), service.process.kill).start()
            try:
                while True:
                    batches += 1
                    unanswered = str(batches), chance.choices("abcde", k=20)
                    send(service, *unanswered)
                    unanswered = None
                    if chance.random() < 0.03 and leavers:
                        user = leavers.pop()
                        assert service.delete("/users", params={"user": user}).status_code == 200
                        erased.append(user)
            except httpx.TransportError:
                pass
    return acknowledged.total()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        events = crash_repeatedly(Path(name), int(sys.argv[1]))
    print(f"{events:,} events acknowledged; none lost or doubled, and no erased user back")
