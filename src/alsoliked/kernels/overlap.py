"""The walk inside loop 1: how much one row has in common with every other.

Named for items: a row's links are its users, and `lists` holds each user's items, both in
ascending order. `counts` and `sums` have a value per item. They are zero before a walk, and
`clear` makes them so again.
"""

from __future__ import annotations

from alsoliked.arrays import Array, Sparse
from alsoliked.kernels.jit import inline_step, kernel, signed, step, unsigned
from alsoliked.kernels.processor import RUN, copy_run, prefetch

_AHEAD = 12
_MOST_FETCHED = 512


@kernel
def count_steps(
    rows: Array, links: Sparse, list_start: Array, first_single: int, steps: Array
) -> None:
    """Set `steps[r]` to the total length of the lists that `rows[r]` walks. See `tally`."""
    start, users = links
    for r in range(len(rows)):
        total = 0
        for place in range(unsigned(start[rows[r]]), unsigned(start[rows[r] + 1])):
            user = signed(users[place])
            if user >= first_single:
                break
            total += list_start[unsigned(user + 1)] - list_start[unsigned(user)]
        steps[r] = total


@step
def _seek(items: Array, first: int, last: int, item: int) -> int:
    """The first place in `items[first:last]`, which is not empty, that holds `item` or more."""
    size = last - first
    while size > 1:
        half = size >> 1
        first += half * (items[unsigned(first + half - 1)] < item)
        size -= half
    return first + (items[unsigned(first)] < item)


@inline_step
def tally(
    users: Array,
    links: tuple[int, int],
    link_weight: Array | None,
    lists: Sparse,
    list_weight: Array | None,
    smaller: bool,
    first_single: int,
    below: int | None,
    dense: bool,
    counts: Array,
    sums: Array,
    met: Array,
) -> int:
    """Count each item's users among `users[links]`, and sum their weights.

    Users from `first_single` on are passed over, as they have no other item. So are items from
    `below` on.
    Two weights meet by their minimum if `smaller`, else by their product. No list may be empty, and
    a counter that is given more users than it can hold starts again from zero.

    A `dense` walk returns 0. Any other puts the items that it met in `met`, and returns how many.
    For that, `met` needs room for all the steps and `RUN` more, and nothing checks it.
    """
    start, items = lists
    end, steps = len(users) - 1, signed(0)
    for link in range(links[0], links[1]):
        prefetch(start, min(signed(users[unsigned(min(link + 2 * _AHEAD, end))]), first_single))
        user = max(min(signed(users[unsigned(min(link + _AHEAD, end))]), first_single - 1), 0)
        first, last = start[unsigned(user)], start[unsigned(user + 1)]
        prefetch(items, first)
        prefetch(items, first + RUN)
        for place in range(first + 2 * RUN, min(last, first + _MOST_FETCHED), RUN):
            prefetch(items, place)
        if list_weight is not None:
            for place in range(first, min(last, first + _MOST_FETCHED), RUN // 2):
                prefetch(list_weight, place)

        user = signed(users[unsigned(link)])
        if user >= first_single:
            break
        first, last = start[unsigned(user)], start[unsigned(user + 1)]
        if below is not None:
            last = _seek(items, first, last, below)
        if link_weight is not None:
            weight, places = link_weight[link], range(unsigned(first), unsigned(last))
            if list_weight is None:
                for place in places:
                    sums[items[place]] += weight
            elif smaller:
                for place in places:
                    sums[items[place]] += min(weight, list_weight[place])
            else:
                for place in places:
                    sums[items[place]] += weight * list_weight[place]
        if dense:
            for place in range(unsigned(first), unsigned(last)):
                counts[items[place]] += 1
        elif last + RUN <= len(items):
            # Short lists are laid end to end first, so that no loop's length is hard to predict.
            for place in range(first, last, RUN):
                copy_run(items, place, met, steps + place - first)
            steps += last - first
        else:
            for place in range(first, last):
                met[steps] = items[place]
                steps += 1
    total = signed(0)
    for place in range(unsigned(steps)):
        item = met[unsigned(total)] = met[place]
        total += counts[item] == 0
        counts[item] += 1
    return total


@inline_step
def clear(values: Array, dense: bool, met: Array, total: int) -> None:
    """Zero what `tally` left in `counts` or `sums`."""
    if dense:
        for item in range(unsigned(len(values))):
            values[item] = 0
    else:
        for place in range(unsigned(total)):
            values[met[place]] = 0
