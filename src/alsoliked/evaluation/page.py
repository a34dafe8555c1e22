"""The evaluation as one self-contained HTML page. Every text from the data is escaped."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

from alsoliked.evaluation.metrics import COLUMNS
from alsoliked.results.contenders import NAMES
from alsoliked.results.records import Recommendation, Results
from alsoliked.text import printable

_LABELS = {
    "recall": ("Recall", "The share of a user's held-out likes that the list found."),
    "precision": ("Precision", "The share of the list that the user went on to like."),
    "ndcg": ("NDCG", "Finds count for more near the top. A perfect list has 1."),
    "map": ("MAP", "Precision at each find, over all of the user's held-out likes."),
    "hit_rate": ("Hit rate", "The share of users with at least one find."),
    "coverage": ("Coverage", "The share of all items that appear in somebody's list."),
    "gini": ("Concentration", "Gini: 0 if all items are listed equally, near 1 if few are."),
}
_STYLE = """
body{font:16px/1.5 system-ui,sans-serif;color:#1f2a2e;background:#faf8f4;margin:0}
main{max-width:64rem;margin:auto;padding:2rem 1rem}h1{font:600 1.7rem/1.3 Georgia,serif}
h2{margin-top:2.5rem;font-size:1.15rem}h3{margin:0;font-size:1rem}small,.quiet{color:#5a676b}
.cards{display:grid;gap:1rem;grid-template-columns:repeat(auto-fit,minmax(min(24rem,100%),1fr))}
section{background:#fff;border:1px solid #e2ddd3;border-radius:10px;padding:1rem}
svg{width:100%;font-size:12px}rect{fill:#b9c2c4}rect.model{fill:#0b6e69}path{stroke:#1f2a2e}
.wide{overflow-x:auto}table{border-collapse:collapse;width:100%;font-variant-numeric:tabular-nums}
th,td{padding:.4rem .6rem;border-bottom:1px solid #e2ddd3;text-align:right}
tr>:first-child{text-align:left}li{margin:.3rem 0;overflow-wrap:anywhere}li small{display:block}
mark{background:#d5efe9;color:#07504c;border-radius:4px;padding:0 .4rem;font-size:.8rem}
"""


@dataclass(frozen=True)
class Sample:
    """One user's list, without their id."""

    liked: int
    held_out: int
    picks: Results[Recommendation]
    hits: list[bool]


def _text(value: object) -> str:
    return escape(printable(value))


def _chart(metric: str, results: list[dict[str, Any]]) -> str:
    ranges = [row["intervals"].get(metric, [row[metric]] * 2) for row in results]
    scale = 220 / (min(max(high for _, high in ranges), 1) or 1)
    bars = []
    for place, (row, (low, high)) in enumerate(zip(results, ranges, strict=True)):
        y, left, right = 28 * place + 14, 140 + max(low, 0) * scale, 140 + min(high, 1) * scale
        whisker = f'<path d="M{left:.1f} {y - 4}v8m0 -4H{right:.1f}m0 -4v8"/>' if low < high else ""
        bars.append(
            f'<text x="0" y="{y + 4}">{NAMES[row["name"]]}</text>'
            f'<rect class="{row["name"]}" x="140" y="{y - 9}" width="{row[metric] * scale:.1f}" '
            f'height="18" rx="2"/><text x="{right + 6:.1f}" y="{y + 4}">{row[metric]:.4f}</text>'
            + whisker
        )
    title, meaning = _LABELS[metric]
    return (
        f'<section><h3>{title}</h3><small>{meaning}</small><svg role="img" aria-label="{title}" '
        f'viewBox="0 0 420 {28 * len(results)}">{"".join(bars)}</svg></section>'
    )


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = ["".join(f"<th>{_text(cell)}</th>" for cell in header)]
    lines += ["".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows]
    return f'<div class="wide"><table><tr>{"</tr><tr>".join(lines)}</tr></table></div>'


def _sample(sample: Sample) -> str:
    header, rows = sample.picks.to_rows()
    entries = []
    for pick, row, hit in zip(sample.picks, rows, sample.hits, strict=True):
        # User-based reasons name other people, and a report gets passed around.
        why = {"popular": "popular", "users": "similar users liked it"}.get(pick.source)
        entries.append(
            f"<li>{_text(pick.title or pick.item)} {'<mark>liked later</mark>' if hit else ''}"
            f"<small>{_text(why or row[header.index('because')])}</small></li>"
        )
    return (
        f"<section><h3>A user with {sample.liked:,} earlier likes and {sample.held_out:,} held out"
        f"</h3><ol>{''.join(entries)}</ol></section>"
    )


def page(figures: dict[str, Any], samples: list[Sample], method: str, newcomers: str) -> str:
    results, cuts = figures["results"], figures["cuts"]
    charts = "".join(
        _chart(metric, results) for metric in ("ndcg", "recall", "hit_rate", "coverage")
    )
    scores = _table(
        ["", *(_LABELS[name][0] for name in COLUMNS)],
        ([NAMES[row["name"]], *(f"{row[name]:.4f}" for name in COLUMNS)] for row in results),
    )
    leads = _table(
        ["The model's lead over", *(_LABELS[name][0] for name in results[0]["intervals"])],
        (
            [NAMES[row["name"]], *(f"{a:+.4f} to {b:+.4f}" for a, b in row["model_lead"].values())]
            for row in results[1:]
        ),
    )
    by_cut = "<h2>At each cut</h2>" + _table(
        ["NDCG on", *(NAMES[row["name"]] for row in results)],
        ([cut["held_out"], *(f"{row['ndcg']:.4f}" for row in cut["results"])] for cut in cuts),
    )
    given = {**figures["settings"], "parameters": None, **figures["settings"]["parameters"]}
    settings = ", ".join(f"{name} {value}" for name, value in given.items() if value is not None)
    return f"""<!doctype html>
<html lang="en"><head><meta charset="utf-8"><title>alsoliked evaluation</title>
<meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>{_STYLE}</style></head><body><main>
<p class="quiet">alsoliked evaluation</p><h1>{_text(figures["verdict"])}</h1>
<p>{_text(method)} {_text(newcomers)}</p><p class="quiet">Settings: {_text(settings)}.</p>
<div class="cards">{charts}</div><h2>All the figures</h2>{scores}
<h2>Is the difference real?</h2><p>These are 95% intervals of the difference, paired by user.
Where one includes 0, the difference may be chance.</p>{leads}{by_cut if len(cuts) > 1 else ""}
<h2>Sample lists</h2><div class="cards">{"".join(map(_sample, samples))}</div>
</main></body></html>
"""
