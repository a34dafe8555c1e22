"""The result of tuning: a leaderboard, the gain, and the settings as options."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from shlex import quote
from typing import Any

from alsoliked import text
from alsoliked.results.contenders import NAMES, comparison


@dataclass(frozen=True)
class Tuning:
    """How a model's settings were chosen. It prints as a leaderboard and a verdict."""

    n: int
    held_out: str
    options: dict[str, Any]  # The winner's settings that differ from the defaults, for `fit`.
    leaderboard: list[dict[str, Any]]  # NDCG among the users who chose, best first.
    reserved_users: int
    reserved: dict[str, dict[str, Any]]  # NDCG among the others, with the winner's lead over each.

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"rank": rank, "ndcg": row["ndcg"], "settings": as_flags(row["options"])}
            for rank, row in enumerate(self.leaderboard, 1)
        ]

    def __repr__(self) -> str:
        rows = [[row["rank"], f"{row['ndcg']:.4f}", row["settings"]] for row in self.rows()[:10]]
        lines = [
            f"Tried {text.counted(len(self.leaderboard), 'setting')} on {self.held_out}.\n",
            text.table(["rank", f"NDCG@{self.n}", "settings"], rows, ["rank", f"NDCG@{self.n}"]),
        ]
        if self.options != self.leaderboard[0]["options"]:
            lines.append(
                f"\nThe leader is not clearly ahead of the best with {self.options['similarity']} "
                "weights, so that wins."
            )
        if self.reserved:
            ours = self.reserved["winner"]["ndcg"]
            lines.append(
                f"\nFor {text.counted(self.reserved_users, 'user')} who played no part in the "
                f"choice, the winner has NDCG@{self.n} {ours:.4f}. It"
            )
            for name, row in list(self.reserved.items())[1:]:
                rival = NAMES.get(name, "the untuned model")
                lines.append(
                    f"  {comparison(ours, row['ndcg'], row['lead'], rival)}, at {row['ndcg']:.4f}"
                )
        lines.append(f"\nTo reuse these settings: {as_flags(self.options)}")
        return "\n".join(lines)


def as_flags(options: dict[str, Any]) -> str:
    flags = []
    for name, value in options.items():
        if isinstance(value, dict):
            flag = "--" + name.removesuffix("s")
            flags += [f"{flag} {quote(f'{key}={each:g}')}" for key, each in value.items()]
        else:
            shown = "all" if value is None else value if isinstance(value, str) else f"{value:g}"
            flags.append(f"--{name.replace('_', '-')} {shown}")
    return " ".join(flags) or "(the defaults)"
