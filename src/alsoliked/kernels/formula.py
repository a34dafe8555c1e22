"""The one formula behind every similarity. It is plain Python, usable without loading Numba."""

from __future__ import annotations

Terms = tuple[float, float, float, float]

# Sums of centred ratings that are zero on paper come out as about 1e-16.
LEAST_SCORE = 1e-12


def formula(overlap: float, shared: float, norm: float, terms: Terms) -> float:
    """`norm` belongs to the candidate; `terms` to the row asked about and the similarity."""
    offset, scale, slope, damping = terms
    score = overlap / (offset + scale * norm + slope * overlap)
    return score * shared / (shared + damping) if damping else score
