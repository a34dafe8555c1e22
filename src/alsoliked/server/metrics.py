"""Prometheus metrics. No label holds anything that a client chose."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from alsoliked.server.live import Live

_BUCKETS = (0.0005, 0.002, 0.01, 0.05, 0.25, 1, 5)


class Metrics:
    def __init__(self, live: Live, paths: Collection[str]) -> None:
        self._live, self._paths, self._registry = live, paths, CollectorRegistry()
        seconds = Histogram(
            "alsoliked_request_seconds",
            "Time to answer.",
            ("route", "status"),
            buckets=_BUCKETS,
            registry=self._registry,
        )
        self._series = cache(seconds.labels)
        self._registry.register(self)

    def count(self, path: str, status: int, seconds: float) -> None:
        self._series(path if path in self._paths else "other", status).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        live, likes = self._live, self._live.engine.snapshot.likes
        for name, meaning, value in (
            ("users", "Users in the model.", likes.users.active),
            ("items", "Items in the model.", likes.items.active),
            ("likes", "Likes in the model.", likes.total),
            ("pending_events", "Events that wait for a refresh.", live.waiting),
        ):
            yield GaugeMetricFamily(f"alsoliked_{name}", meaning, value)
        yield CounterMetricFamily("alsoliked_refreshes", "Refreshes done.", live.refreshes)
        yield CounterMetricFamily("alsoliked_refresh_failures", "And failed.", live.failures)

    def text(self) -> bytes:
        return generate_latest(self._registry)
