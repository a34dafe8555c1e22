"""The result of an evaluation: figures, a table, and one plain sentence."""

from __future__ import annotations

import copy
from typing import Any

from alsoliked import text
from alsoliked.evaluation.metrics import COLUMNS
from alsoliked.evaluation.page import Sample, page
from alsoliked.evaluation.splits import FEW_USERS
from alsoliked.likes.summary import Summary
from alsoliked.options.reading import FilePath
from alsoliked.results.contenders import NAMES, comparison
from alsoliked.store.files import replacing


class Report:
    """What `evaluate` found. It prints as a table that ends with the verdict."""

    def __init__(self, figures: dict[str, Any], samples: list[Sample], summary: Summary) -> None:
        self._figures, self._samples, self.read_summary = figures, samples, summary

    @property
    def results(self) -> list[dict[str, Any]]:
        """A row for each contender, the model first."""
        return self.to_dict()["results"]

    @property
    def verdict(self) -> str:
        ours, *others = self._figures["results"]
        best = max(others, key=lambda row: row["ndcg"])
        outcome = comparison(
            ours["ndcg"], best["ndcg"], best["model_lead"]["ndcg"], NAMES[best["name"]]
        )
        return (
            f"The model {outcome}: NDCG@{self._figures['n']} of {ours['ndcg']:.4f} against "
            f"{best['ndcg']:.4f}, over {text.counted(self._figures['users'], 'user')}."
        )

    def to_dict(self) -> dict[str, Any]:
        return {**copy.deepcopy(self._figures), "verdict": self.verdict}

    def to_html(self) -> str:
        """One page that needs no other file."""
        return page(self.to_dict(), self._samples, self._method(), self._newcomers())

    def save(self, path: FilePath) -> None:
        """Write the HTML page."""
        with replacing(path) as file:
            file.write(self.to_html().encode())

    def _method(self) -> str:
        figures = self._figures
        held = "; then ".join(cut["held_out"] for cut in figures["cuts"])
        kind = {
            "exclude": "of items new to them",
            "include": "new or repeated",
            "only": "repeats only",
        }
        users, likes = (
            text.counted(figures["users"], "known user"),
            text.counted(figures["likes"], "like"),
        )
        return (
            f"Held out: {held}.\nLists of {figures['n']} for {users} are checked against {likes}, "
            f"{kind[figures['repeats']]}."
        )

    def _newcomers(self) -> str:
        newcomers = self._figures["newcomers"]
        if not newcomers["users"]:
            return "There were no newcomers."
        return (
            f"Counted apart: {text.counted(newcomers['users'], 'newcomer')}, given popular items "
            f"(NDCG {newcomers['ndcg']:.4f}, hit rate {newcomers['hit_rate']:.4f})."
        )

    def __repr__(self) -> str:
        rows = []
        for row in self._figures["results"]:
            lead = (
                "{:+.4f} to {:+.4f}".format(*row["model_lead"]["ndcg"]) if row["model_lead"] else ""
            )
            rows.append([row["name"], *(f"{row[name]:.4f}" for name in COLUMNS), lead])
        parts = [
            self._method(),
            text.table(["name", *COLUMNS, "model's NDCG lead, 95%"], rows, COLUMNS),
        ]
        if len(cuts := self._figures["cuts"]) > 1:
            names = [row["name"] for row in cuts[0]["results"]]
            rows = [
                [cut["held_out"], *(f"{row['ndcg']:.4f}" for row in cut["results"])] for cut in cuts
            ]
            parts.append(text.table(["NDCG on", *names], rows, names))
        if self._figures["users"] < FEW_USERS:
            parts.append(
                "So few users make for wide intervals. A split by last rows may have more."
            )
        if self._figures["settings"]["related"]:
            parts.append("These are personal lists, in which the setting related plays no part.")
        return "\n\n".join([*parts, self._newcomers(), self.verdict])
