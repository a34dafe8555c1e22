"""Bringing a model file of an earlier format up to date, in memory and one format at a time."""

from __future__ import annotations

from typing import Any

import numpy as np

from alsoliked.arrays import Array, Rows
from alsoliked.store.container import FORMAT, Stored


def migrated(stored: Stored) -> Stored:
    for version in range(stored.format, FORMAT):
        _STEPS[version](stored.facts, stored.arrays)
    return stored._replace(format=FORMAT)


def _from_format_1(facts: dict[str, Any], arrays: dict[str, Array]) -> None:
    """Format 1 kept a checksum of each input file and the totals of each pair, but no rows."""
    summary = facts["account"]
    del summary["fingerprints"]
    timed = "ledger.time" in arrays
    summary["local_times"] = timed and "epoch" not in summary["evidence"].get("time", ())
    if "ledger.count" not in arrays:
        return  # Each pair is one row.
    pairs = Rows(arrays["pairs.start"], arrays["pairs.indices"])
    totals = {"user": pairs.owners(), "item": pairs.indices}
    for name in ("rating", "time", "quantity", "count", "rated_at"):
        if f"ledger.{name}" in arrays:
            totals[name] = arrays[f"ledger.{name}"]
    totals["summed"] = np.ones(len(pairs.indices), np.uint8)
    # With quantities, even a pair with one purchase may hide a return.
    rows = slice(None) if "quantity" in totals else totals["count"] > 1
    arrays |= {f"repeats.{name}": values[rows] for name, values in totals.items()}


_STEPS = {1: _from_format_1}
