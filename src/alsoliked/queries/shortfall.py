"""Why a list is shorter than was asked for."""

from __future__ import annotations

from alsoliked.arrays import Array
from alsoliked.options.settings import Settings
from alsoliked.queries.plan import Plan

NOBODY_LIKES = "that nobody likes"


def why_short(plan: Plan, found: int, noun: str, rest: str, *own: tuple[Array, str]) -> list[str]:
    """Notices that account for all that a list lacks.

    noun: "item" or "user". rest: the cause for those that no rule leaves out, and are not listed.
    own: the indices that this list alone leaves out, each with its cause.
    """
    query, blocked = plan.query, plan.blocked
    counts = [(count, _cause(name, noun)) for count, name in plan.rules.left_out]
    so_far: set[int] = set()
    for indices, cause in own:
        unblocked = indices[~blocked[indices]] if len(blocked) and len(indices) else indices
        fresh = set(unblocked.tolist()) - so_far
        counts.append((len(fresh), cause))
        so_far |= fresh
    allowed = plan.width - sum(count for count, _ in counts)
    short = f"Found {found} of the {query.n} asked for."
    if query.offset and not found and allowed:
        return [short, f"The list ends before the `offset` of {query.offset:,}."]
    counts.append((allowed - found - query.offset if allowed else 0, rest))
    causes = "; ".join(f"{count:,} {cause}" for count, cause in counts if count > 0)
    if not causes:
        return [short, f"There are no more {noun}s."]
    return [short, f"{noun.capitalize()}s left out: {causes}."]


def not_alike(settings: Settings, common: str) -> str:
    """Why an item or a user is no neighbour. `common` is what two neighbours share."""
    cause = f"with no {common} in common"
    if settings.min_shared > 1:
        cause = f"with fewer than {settings.min_shared} {common}s in common (`min_shared`)"
    if settings.text and common == "user":
        cause += " and no word"
    return f"{cause}, or no positive score" if settings.rated else cause


def _cause(rule: str, noun: str) -> str:
    if rule == "withheld":
        return "hidden" if noun == "item" else "erased"
    return "by a `boost` of 0" if rule == "boost" else f"by `{rule}`"
