"""Why a list is shorter than was asked for."""

from __future__ import annotations

from collections.abc import Iterable

from alsoliked.queries.plan import Plan

NOBODY_LIKES = "that nobody likes"


def why_short(
    plan: Plan, found: int, noun: str, rest: str, *own: tuple[Iterable[int], str]
) -> list[str]:
    """Notices that account for all that a list lacks.

    noun: "item" or "user". rest: the cause for those that no rule leaves out, and are not listed.
    own: the indices that this list alone leaves out, each with its cause.
    """
    query, blocked = plan.query, plan.blocked
    counts = [(count, _cause(name, noun)) for count, name in plan.rules.left_out]
    so_far: set[int] = set()
    for indices, cause in own:
        fresh = {int(each) for each in indices if not (len(blocked) and blocked[each])} - so_far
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


def _cause(rule: str, noun: str) -> str:
    if rule == "withheld":
        return "hidden" if noun == "item" else "erased"
    return "by a `boost` of 0" if rule == "boost" else f"by `{rule}`"
