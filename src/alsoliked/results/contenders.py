"""How a model and the simple lists that it is measured against are named and compared."""

from __future__ import annotations

NAMES = {
    "model": "the model",
    "popular": "all-time best sellers",
    "recent": "recent best sellers",
    "buy-again": "buy again",
}


def comparison(ours: float, theirs: float, lead: list[float], rival: str) -> str:
    """How one score stands to another, given the 95% interval of the difference."""
    if lead[0] <= 0 <= lead[1]:
        return f"cannot be told apart from {rival}"
    if not theirs:
        return f"beats {rival}"
    change = f"{abs(ours / theirs - 1):.0%}"
    return f"beats {rival} by {change}" if lead[0] > 0 else f"loses to {rival} by {change}"
