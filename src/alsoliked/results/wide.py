"""Lists with a row each and a set of numbered columns for each rank, as a mail merge takes them."""

from __future__ import annotations

import numpy as np
import pyarrow as pa

from alsoliked.buffers import arrow, numbers
from alsoliked.results.tables import with_reasons_in_words


def wide_table(table: pa.Table, offset: int, n: int) -> pa.Table:
    """From a table of whole lists. An empty list has no row. Reasons are fit for a customer."""
    table = with_reasons_in_words(table, names_words=False).combine_chunks()
    names = table.schema.names
    of_list = [names[0], *(["title"] if "similar_title" in names else [])]
    rank = numbers(table["rank"].combine_chunks(), np.int64) - offset - 1
    firsts = np.flatnonzero(rank == 0)
    sizes = np.diff(firsts, append=len(table))
    columns = {name: table[name].take(arrow(firsts)) for name in of_list}
    for place in range(n):
        rows = arrow(firsts + place, sizes <= place)
        for name in names:
            if name not in (*of_list, "rank"):
                columns[f"{name}_{offset + place + 1}"] = table[name].take(rows)
    return pa.table(columns)
