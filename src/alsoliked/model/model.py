"""The Model, and the two ways to get one."""

from __future__ import annotations

import os
import warnings
from dataclasses import asdict
from functools import cache, cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Unpack

from alsoliked.errors import FileError, Notice, OptionError
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ids import id_text
from alsoliked.model import saving, similar
from alsoliked.model.fitted import Fitted
from alsoliked.model.results import (
    Id,
    Match,
    Recommendation,
    Results,
    SimilarItem,
    SimilarUser,
)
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
from alsoliked.store import container, files
from alsoliked.store.log_state import LogState
from alsoliked.store.sidecars import Sidecars, checked_path, checked_record

if TYPE_CHECKING:
    from collections.abc import Iterator

    import pyarrow as pa

    from alsoliked.model.view import View

# Modules that load Numba or the readers are imported where they are used, for a quick start.


@cache
def _recommending() -> Any:
    """An import statement would cost a tenth of a query."""
    return import_module("alsoliked.model.recommending")


def fit(data: Any, **options: Any) -> Model:
    """Fit a model to a path or several, a frame, a dict of user -> items, or a sparse matrix.

    Reading options: user_column, item_column, rating_column, time_column, quantity_column,
    title_column, category_column, catalogue, item_separator, time_format, skip_bad_rows, overlap,
    erasures.
    Settings: similarity, neighbours, min_shared, shrinkage, parameters, half_life, trend,
    dislike_below, min_rating. Also threads.
    """
    return fit_without(Erasures(), data, options)


def fit_without(erasures: Erasures, data: Any, options: dict[str, Any]) -> Model:
    from alsoliked.model import fitting

    return Model(fitting.complete(fitting.prepare(data, *split_options(options), erasures)))


def load(
    path: files.PathLike,
    *,
    threads: int | None = None,
    mapped: bool = False,
    erasures: files.PathLike | None = None,
    log: files.PathLike | None = None,
) -> Model:
    """Open a saved model, with the erasures and the service's log that lie beside it.

    mapped: share the file's memory with other processes. Nobody may then overwrite it in place.
    erasures: a shared record of erasures to honour. log: the event log, if it lies elsewhere.
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"A model is loaded from a path, not a {type(path).__name__}.")
    sidecars = Sidecars.of(path, checked_path("log", log))
    shared = checked_record(erasures)
    fitted, checksum = saving.load(path, sidecars, checked_threads(threads), mapped)
    if shared:
        fitted = saving.without_erased(fitted, sidecars, shared)
    model = Model(fitted, LogState.of(sidecars))
    model._files[0][os.path.realpath(path)] = checksum
    return model


def open_source(
    source: str, options: dict[str, Any], log: str | None = None, mapped: bool = False
) -> Model:
    """A saved model; or data, for which each query works out only the rows that it needs."""
    if container.is_model(source):
        refuse_settled(source, options)
        return load(source, **options, log=log, mapped=mapped)
    from alsoliked.model import fitting

    sidecars = Sidecars.of(source, log=checked_path("log", log))
    state = LogState.of(sidecars)
    return Model(fitting.prepare(source, *split_options(options), state.erasures), state)


def refuse_settled(source: str, options: dict[str, Any]) -> None:
    if settled := sorted(options.keys() - {"threads", "erasures"}):
        cure = ", or run update" if settled[0] == "catalogue" else ""
        raise OptionError(
            f"{source} is a saved model, so `{settled[0]}` is already settled. To change it, fit "
            f"again from the data{cure}."
        )


class Model:
    """Likes with their neighbours. A model never changes, and threads may share it.

    Queries take `n` and the options offset, only, exclude, category, fill, reasons, repeats and
    recent. An item may be given by its exact, unique title.
    """

    def __init__(
        self,
        fitted: Fitted,
        log: LogState | None = None,
        ancestors: tuple[dict[str, int], ...] = (),
    ) -> None:
        self._log = log or LogState()
        self._fitted = fitted.withholding(self._log.hidden) if self._log.hidden else fitted
        # The checksum of each file that this model was read from or written to; then the same for
        # each model that it was derived from.
        self._files: tuple[dict[str, int], ...] = ({}, *ancestors)
        self.tuning: Any = None  # On the model that `tune` returns, how it was chosen.

    def __repr__(self) -> str:
        info = self.info()
        counts = ", ".join(f"{info[name]:,} {name}" for name in ("users", "items", "likes"))
        return f"<alsoliked.Model: {counts}, {self._fitted.settings.similarity}>"

    def _view_of(self, *users: Id) -> View | None:
        """The model with these users' logged events laid over it, if they have any."""
        erasures = self._fitted.erasures
        rows = {each: self._log.rows(erasures, each) for each in map(id_text, users)}
        if not any(rows.values()):
            return None
        from alsoliked.model.view import View

        rated = any(row.value("rating") is not None for logged in rows.values() for row in logged)
        if rated and self._fitted.likes.histories.scale is None:
            return View(self._with_log, self._fitted)  # Everyone's ratings settle the scale.
        view = View(self._fitted, self._fitted)
        for user, logged in rows.items():
            if logged:
                view.pending[view.user_id(user)] = tuple((0, row) for row in logged)
        return view

    @cached_property
    def _with_log(self) -> Fitted:
        """The model refitted with every logged event, for the lists of everyone."""
        if not (rows := self._log.rows(self._fitted.erasures)):
            return self._fitted
        from alsoliked.model import editing

        return editing.with_logged(self._fitted, rows).withholding(self._log.hidden)

    def similar_items(
        self, item: Id, n: int = DEFAULT_N, **options: Unpack[QueryOptions]
    ) -> Results[SimilarItem]:
        """The items most like this one."""
        return similar.similar_items(self._fitted, item, checked_query(n, options))

    def similar_users(
        self, user: Id, n: int = DEFAULT_N, **options: Unpack[QueryOptions]
    ) -> Results[SimilarUser]:
        """The users most like this one. Here `only` and `exclude` name users."""
        query = checked_query(n, options)
        if self._log.last and (view := self._view_of(user)):
            return view.similar_users(id_text(user), query)
        return similar.similar_users(self._fitted, user, query)

    def compare_items(self, a: Id, b: Id) -> SimilarItem:
        """How like item a item b is, with the users in common and in all."""
        return similar.compare_items(self._fitted, a, b)

    def compare_users(self, a: Id, b: Id) -> SimilarUser:
        """How like user a user b is, with the items in common and in all."""
        if self._log.last and (view := self._view_of(a, b)):
            return view.compare_users(id_text(a), id_text(b))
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
        if user is None:
            return recommending.for_basket(self._fitted, basket, query)
        if self._log.last and (view := self._view_of(user)):
            return view.recommend(id_text(user), None, query)
        return recommending.for_user(self._fitted, user, query)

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
        return self._prediction(user, item)[0]["rating"]

    def _prediction(self, user: Id, item: Id) -> tuple[dict[str, Any], list[str]]:
        from alsoliked.model.predicting import prediction

        if self._log.last and (view := self._view_of(user)):
            return view.predict(id_text(user), id_text(item))
        return prediction(self._fitted, user, item)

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

        query = checked_query(n, options)
        return bulk.similar_blocks(self._with_log, items, query)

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
        return bulk.recommendation_blocks(self._with_log, users, query)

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
        erasures = self._log.sidecars.of_model(self._fitted.summary).erasures()
        return self._edited(editing.updated(self._fitted, data, ReadOptions(**options), erasures))

    def forget(
        self, users: Any = (), items: Any = (), *, erasures: files.PathLike | None = None
    ) -> Model:
        """A new model without these users and items. Older data cannot bring them back.

        An unknown id gets a warning, or an error if no id is known. A shared record of `erasures`
        is added to at once; the model's own files are purged when it is saved.
        """
        from alsoliked.model import forgetting

        given, shared = {"user": users, "item": items}, checked_record(erasures)
        fitted, notices = forgetting.forget(self._fitted, given, shared, self._log.sidecars)
        for notice in notices:
            warnings.warn(notice, Notice, stacklevel=2)
        return self._edited(fitted)

    def _edited(self, fitted: Fitted) -> Model:
        return Model(fitted, self._log, (self._files[0], *filter(None, self._files[1:])))

    def info(self) -> dict[str, Any]:
        """What was read, what was dropped and why, the columns taken, and the settings."""
        fitted = self._fitted
        summary, scale = fitted.summary, fitted.likes.histories.scale
        users, items = fitted.likes.active
        settings = asdict(fitted.settings)
        if scale:
            settings |= {"dislike_below": scale.dislike_below, "min_rating": scale.min_rating}
        return {
            "rows": summary.rows,
            "users": users,
            "items": items,
            "likes": len(fitted.likes.by_item.indices),
            "dropped": sum(summary.dropped.values()),
            "dropped_because": dict(summary.dropped),
            "columns": dict(summary.columns),
            "settings": settings,
            "scale": scale and scale.high and [scale.low, scale.high],
            "dislikes": scale.dislikes if scale else "none: there are no ratings",
            "erased": len(fitted.erasures),
        }

    def save(self, path: files.PathLike) -> None:
        """Write the model to one file, whole or not at all. Erasures made at that path stay."""
        real = os.path.realpath(path)
        with files.locked(path):
            derived = any(real in each for each in self._files[1:])
            if derived and os.path.exists(path) and not self._came_from(path):
                raise FileError(
                    f"{path} has changed since this model was loaded from it, and saving would "
                    "lose that change. Load it again and repeat the update."
                )
            # Somebody may have been erased since this model was loaded.
            fitted = saving.without_erased(self._fitted, self._log.sidecars)
            self._files[0][real] = saving.save(fitted, path, self._log.sidecars.named_log)

    def _came_from(self, path: files.PathLike) -> bool:
        """Whether a file is as this model, or one that it was derived from, read or wrote it."""
        real, checksum = os.path.realpath(path), container.stated_checksum(path)
        return checksum is not None and any(each.get(real) == checksum for each in self._files)
