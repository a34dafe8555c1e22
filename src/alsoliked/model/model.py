"""The Model, and the two ways to get one."""

from __future__ import annotations

import os
from dataclasses import asdict
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any, Unpack

from alsoliked import files
from alsoliked.errors import FileError, OptionError
from alsoliked.model import container, similar, storage
from alsoliked.model.erasures import Erasures
from alsoliked.model.fitted import Fitted
from alsoliked.model.results import (
    Id,
    Match,
    Recommendation,
    Results,
    SimilarItem,
    SimilarUser,
)
from alsoliked.model.rules import as_list
from alsoliked.model.settings import (
    DEFAULT_N,
    METHODS,
    SETTINGS,
    QueryOptions,
    checked_query,
    checked_threads,
    refuse_unknown,
    split_options,
)
from alsoliked.reading.options import READ_OPTIONS, ReadOptions

if TYPE_CHECKING:
    from collections.abc import Iterator

    import pyarrow as pa

    from alsoliked.model.fitting import Books

# Modules that load Numba or the readers are imported where they are used, for a quick start.


@cache
def _recommending() -> Any:
    """An import statement would cost a tenth of a query."""
    return import_module("alsoliked.model.recommending")


def fit(data: Any, **options: Any) -> Model:
    """Fit a model to a path or several, a frame, a dict of user -> items, or a sparse matrix.

    Reading options: user_column, item_column, rating_column, time_column, quantity_column,
    title_column, category_column, catalogue, item_separator, time_format, skip_bad_rows.
    Settings: similarity, neighbours, min_shared, shrinkage, parameters, half_life, trend,
    dislike_below, min_rating. Also threads.
    """
    return fit_without(Erasures(), data, options)


def fit_without(erasures: Erasures, data: Any, options: dict[str, Any]) -> Model:
    from alsoliked.model import fitting

    return Model(fitting.complete(fitting.prepare(data, *split_options(options), erasures)))


def load(path: files.PathLike, *, threads: int | None = None, mapped: bool = True) -> Model:
    """Open a saved model. The file is checked, and then mapped or, failing `mapped`, copied."""
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"A model is loaded from a path, not a {type(path).__name__}.")
    fitted, checksum = storage.load(path, checked_threads(threads), mapped)
    model = Model(fitted)
    model._files[0][os.path.realpath(path)] = checksum
    return model


class Model:
    """Likes with their neighbours. A model never changes, and threads may share it.

    Queries take `n` and the options offset, only, exclude, category, fill, reasons, repeats and
    recent. An item may be given by its exact, unique title.
    """

    def __init__(self, fitted: Fitted, forebears: tuple[dict[str, int], ...] = ()) -> None:
        self._fitted = fitted
        # The checksum of each file that this model was read from or written to; then the same for
        # each model that it was derived from.
        self._files: tuple[dict[str, int], ...] = ({}, *forebears)
        self.tuning: Any = None  # On the model that `tune` returns, how it was chosen.

    def __repr__(self) -> str:
        info = self.info()
        counts = ", ".join(f"{info[name]:,} {name}" for name in ("users", "items", "likes"))
        return f"<alsoliked.Model: {counts}, {self._fitted.settings.similarity}>"

    def similar_items(
        self, item: Id, n: int = DEFAULT_N, **options: Unpack[QueryOptions]
    ) -> Results[SimilarItem]:
        """The items most like this one."""
        return similar.similar_items(self._fitted, item, checked_query(n, options))

    def similar_users(
        self, user: Id, n: int = DEFAULT_N, **options: Unpack[QueryOptions]
    ) -> Results[SimilarUser]:
        """The users most like this one. Here `only` and `exclude` name users."""
        return similar.similar_users(self._fitted, user, checked_query(n, options))

    def compare_items(self, a: Id, b: Id) -> SimilarItem:
        """How like item a item b is, with the users in common and in all."""
        return similar.compare_items(self._fitted, a, b)

    def compare_users(self, a: Id, b: Id) -> SimilarUser:
        """How like user a user b is, with the items in common and in all."""
        return similar.compare_users(self._fitted, a, b)

    def recommend(
        self,
        user: Id | None = None,
        n: int = DEFAULT_N,
        *,
        basket: Any = None,
        method: str = METHODS[0],
        **options: Unpack[QueryOptions],
    ) -> Results[Recommendation]:
        """What a user, or a guest with a basket of items or {item: weight}, may like, and why."""
        recommending = _recommending()
        if (user is None) == (basket is None):
            raise OptionError("Give either a user or a `basket`.")
        query = checked_query(n, options, method)
        if basket is None:
            return recommending.for_user(self._fitted, user, query)
        return recommending.for_basket(self._fitted, basket, query)

    def popular(
        self, n: int = DEFAULT_N, **options: Unpack[QueryOptions]
    ) -> Results[Recommendation]:
        """The items with the most users: lately, unless `recent=False`."""
        return similar.popular(self._fitted, checked_query(n, options))

    def search(
        self, text: str, n: int = DEFAULT_N, **options: Unpack[QueryOptions]
    ) -> Results[Match]:
        """The items whose id or title holds every word of the text, most liked first."""
        return similar.search(self._fitted, str(text), checked_query(n, options))

    def predict(self, user: Id, item: Id) -> float:
        """The rating that a user would give an item. An unknown one gets the baseline."""
        from alsoliked.model.predicting import prediction

        return prediction(self._fitted, user, item)[0]["rating"]

    def all_similar_items(
        self, n: int = DEFAULT_N, *, items: Any = None, **options: Unpack[QueryOptions]
    ) -> pa.Table:
        """For every item, or these: item, rank, similar_item, score, shared, and any titles."""
        from alsoliked.model import bulk

        return bulk.whole_table(self.similar_item_blocks(n, items=items, **options))

    def all_recommendations(
        self,
        n: int = DEFAULT_N,
        *,
        users: Any = None,
        method: str = METHODS[0],
        **options: Unpack[QueryOptions],
    ) -> pa.Table:
        """For every user, or these: user, rank, item, score, source, and any titles and reasons."""
        from alsoliked.model import bulk

        return bulk.whole_table(
            self.recommendation_blocks(n, users=users, method=method, **options)
        )

    def similar_item_blocks(
        self, n: int = DEFAULT_N, *, items: Any = None, **options: Unpack[QueryOptions]
    ) -> Iterator[pa.Table]:
        """`all_similar_items` in pieces, for more rows than memory should hold."""
        from alsoliked.model import bulk

        return bulk.similar_blocks(self._fitted, items, checked_query(n, options))

    def recommendation_blocks(
        self,
        n: int = DEFAULT_N,
        *,
        users: Any = None,
        method: str = METHODS[0],
        **options: Unpack[QueryOptions],
    ) -> Iterator[pa.Table]:
        """`all_recommendations` in pieces, for more rows than memory should hold."""
        from alsoliked.model import bulk

        query = checked_query(n, {"reasons": 0, **options}, method)
        return bulk.recommendation_blocks(self._fitted, users, query)

    def update(self, data: Any = None, **options: Any) -> Model:
        """A new model with more events, a newer `catalogue`, or both. Takes reading options."""
        from alsoliked.model import editing

        for name in set(options).intersection(SETTINGS):
            raise OptionError(
                f"An update keeps the model's settings. To change `{name}`, fit again."
            )
        refuse_unknown(options, READ_OPTIONS)
        if data is None and options.get("catalogue") is None:
            raise OptionError("Give some data or a `catalogue` to add.")
        return self._refit(editing.updated(self._fitted, data, ReadOptions(**options)))

    def forget(self, users: Any = (), items: Any = ()) -> Model:
        """A new model without these users and items. Older data cannot bring them back."""
        from alsoliked.model import editing

        users, items = (as_list(() if each is None else each) for each in (users, items))
        return self._refit(editing.forgotten(self._fitted, users, items))

    def _refit(self, books: Books) -> Model:
        from alsoliked.model import editing

        return Model(
            editing.refit(self._fitted, books), (self._files[0], *filter(None, self._files[1:]))
        )

    def info(self) -> dict[str, Any]:
        """What was read, what was dropped and why, the columns taken, and the settings."""
        fitted = self._fitted
        account, scale = fitted.account, fitted.likes.histories.scale
        users, items = fitted.likes.active
        settings = asdict(fitted.settings)
        if scale:
            settings |= {"dislike_below": scale.dislike_below, "min_rating": scale.min_rating}
        return {
            "rows": account.rows,
            "users": users,
            "items": items,
            "likes": len(fitted.likes.by_item.indices),
            "dropped": sum(account.dropped.values()),
            "dropped_because": dict(account.dropped),
            "columns": dict(account.columns),
            "settings": settings,
            "scale": scale and scale.high and [scale.low, scale.high],
            "dislikes": scale.dislikes if scale else "none: there are no ratings",
            "erased": len(fitted.erasures),
        }

    def save(self, path: files.PathLike) -> None:
        """Write the model to one file, which is replaced whole or not at all."""
        real = os.path.realpath(path)
        with files.locked(path):
            derived = any(real in each for each in self._files[1:])
            if derived and os.path.exists(path) and not self._came_from(path):
                raise FileError(
                    f"{path} has changed since this model was loaded from it, and saving would "
                    "lose that change. Load it again and repeat the update."
                )
            self._files[0][real] = storage.save(self._fitted, path)

    def _came_from(self, path: files.PathLike) -> bool:
        """Whether a file is as this model, or one that it was derived from, read or wrote it."""
        real, checksum = os.path.realpath(path), container.stated_checksum(path)
        return checksum is not None and any(each.get(real) == checksum for each in self._files)
