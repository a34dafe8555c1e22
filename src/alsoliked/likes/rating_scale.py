"""The rating scale, and the thresholds that make a rating a like or a dislike."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from alsoliked.arrays import Array
from alsoliked.errors import DataError

_TOPS = (5, 10, 100)
_UNDER_HALF = "ratings under {:g}, half the top of the scale"


@dataclass(frozen=True)
class Scale:
    """`low` and `high` are None past 100, where values are counts and have no top."""

    low: float | None
    high: float | None
    dislike_below: float | None
    min_rating: float | None
    dislikes: str  # Which rule gave `dislike_below`, in words.

    @property
    def are_counts(self) -> bool:
        """Whether the values look like play counts, and not like opinions."""
        return self.high is None or (self.high > 1 and self.dislike_below is None)

    def check(self, ratings: Array) -> None:
        """Refuse later ratings that are off this scale."""
        if self.low is not None and self.high is not None:
            outside = ratings[(ratings < self.low) | (ratings > self.high)]
            if len(outside):
                raise DataError(
                    f"The rating {outside[0]:g} is outside the fitted scale of {self.low:g} to "
                    f"{self.high:g}. Convert the ratings, or fit afresh on all the data."
                )

    def within_scale(self, ratings: Array) -> Array:
        """Ratings that were logged for another scale: none if above this, the lowest if below."""
        if self.low is None or self.high is None:
            return ratings
        return np.where(ratings > self.high, np.nan, np.maximum(ratings, self.low))


def settle_scale(
    ratings: Array, dislike_below: float | None, min_rating: float | None, rows: Array | None = None
) -> Scale | None:
    """The scale of some ratings, each standing for `rows` rows; None if all are missing."""
    present = ~np.isnan(ratings)
    if not present.any():
        return None
    least, most = np.nanmin(ratings), np.nanmax(ratings)
    top = next((float(top) for top in _TOPS if max(most, -least) <= top), None)
    if least >= 0 and most <= 1 and np.isin(ratings[present], (0, 1)).all() and least == 0:
        top, min_rating = 1.0, 1.0 if min_rating is None else min_rating
        default, why = None, "none: ratings are 0 or 1"
    elif least < 0:
        default, why = 0.0, "ratings under 0"
    elif top is None:
        default, why = None, "none: ratings go past 100, like counts"
    else:
        default, why = top / 2, _UNDER_HALF.format(top / 2)
        weights = None if rows is None else rows[present]
        if np.average(ratings[present] < default, weights=weights) > 0.5:
            default, why = None, f"none: most ratings are under {top / 2:g}, like counts"
    if dislike_below is not None:
        default, why = dislike_below, f"ratings under {dislike_below:g}, as set"
    low = None if top is None else -top if least < 0 else 0.0
    return Scale(low, top, default, min_rating, why)


def scale_of_most(ratings: Array, user: Array) -> Scale | None:
    """The scale of ratings that came one by one. A stray user must not change it for the others."""
    present = ~np.isnan(ratings)
    ratings, user = ratings[present], np.unique(user[present], return_inverse=True)[1]
    if not len(ratings):
        return None
    furthest = np.zeros(user.max() + 1)
    np.maximum.at(furthest, user, abs(ratings))
    typical = np.quantile(furthest, 0.5, method="lower")
    thumbs = np.mean(furthest <= 1) > 0.5 and ratings.min() <= 0
    tops = (1,) if thumbs else (*_TOPS, np.inf)
    usual = abs(ratings) <= next(top for top in tops if typical <= top)
    negative_users = len(np.unique(user[ratings < 0]))
    if not thumbs and len(furthest) > 1 and negative_users < max(2, len(furthest) / 10):
        usual &= ratings >= 0
    scale = settle_scale(ratings[usual], None, None)
    if scale and scale.high and scale.dislike_below is None and not thumbs:
        # Mostly low ratings look like counts, but not if a tenth of the users gave a high one.
        half = scale.high / 2
        if np.mean(furthest >= half) >= 0.1:
            return replace(scale, dislike_below=half, dislikes=_UNDER_HALF.format(half))
    return scale
