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
    rank: int  # The winner's on it, from 1.
    reserved_users: int
    reserved: dict[str, dict[str, Any]]  # NDCG among the others, with the winner's lead over each.
    # How similar items and baskets did with the setting `related` and with the personal settings.
    related_scores: dict[str, Any]

    @property
    def warning(self) -> str | None:
        """That a plain list did better than the winner, if one did."""
        plain = {name: row for name, row in self.reserved.items() if name in NAMES}
        if not plain:
            return None
        name = max(plain, key=lambda name: plain[name]["ndcg"])
        ours = self.reserved["winner"]["ndcg"]
        theirs, lead = plain[name]["ndcg"], plain[name]["lead"]
        if theirs <= ours:
            return None
        outcome = comparison(ours, theirs, lead, NAMES[name])
        if lead[1] >= 0:
            outcome = f"is behind {NAMES[name]}, though that may be luck"
        return f"The best model found {outcome}: NDCG@{self.n} of {ours:.4f} against {theirs:.4f}."

    def to_dict(self) -> dict[str, Any]:
        return {"warning": self.warning, **asdict(self)}

    def rows(self) -> list[dict[str, Any]]:
        """Without the items to `ignore`, which are the same in every row."""
        return [
            {
                "rank": rank,
                "ndcg": row["ndcg"],
                "settings": as_flags(row["options"] | {"ignore": []}),
            }
            for rank, row in enumerate(self.leaderboard, 1)
        ]

    def __repr__(self) -> str:
        rows = [
            [row["rank"], f"{row['ndcg']:.4f}", row["settings"]]
            for row in self.rows()
            if row["rank"] <= 10 or row["rank"] == self.rank
        ]
        lines = [f"{self.warning}\n"] if self.warning else []
        lines += [
            f"Tried {text.counted(len(self.leaderboard), 'setting')} on {self.held_out}.\n",
            text.table(["rank", f"NDCG@{self.n}", "settings"], rows, ["rank", f"NDCG@{self.n}"]),
        ]
        if self.rank > 1:
            lines.append(
                f"\nNumber {self.rank} wins. The leader is not clearly ahead of it, and learned "
                "weights and fewer settings are preferred."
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
        if self.related_scores:
            lines.append(
                f"\nOn {self.related_scores['cases']:,} sets of items that went together, with a "
                "best seller counting for less, NDCG is"
            )
            for name in ("similar_items", "baskets"):
                row = self.related_scores[name]
                lines.append(
                    f"  {row['related']:.4f} for {name.replace('_', ' ')}, against "
                    f"{row['personal']:.4f} with the personal settings"
                )
        if (self.options.get("related") or {}).get("min_shared") == 2:
            lines.append(
                "Similar items that rest on one user are left out, even at some cost to NDCG."
            )
        lines.append(f"\nTo reuse these settings: {as_flags(self.options)}")
        return "\n".join(lines)


def as_flags(options: dict[str, Any]) -> str:
    flags = []
    for name, value in options.items():
        if isinstance(value, dict):
            flag = "--" + name.removesuffix("s")
            flags += [f"{flag} {quote(f'{key}={_typed(each)}')}" for key, each in value.items()]
        elif isinstance(value, list):
            flags += [f"--{name} {quote(each)}" for each in value]
        else:
            flags.append(f"--{name.replace('_', '-')} {_typed(value)}")
    return " ".join(flags) or "(the defaults)"


def _typed(value: Any) -> str:
    return "all" if value is None else value if isinstance(value, str) else f"{value:g}"
