"""The Model, and the two ways to get one.

A function hands its options on as `locals()`, from which each group of options takes its own.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from alsoliked.errors import FileError, OptionError, warn_of
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.ids import Id
from alsoliked.options.queries import Method, Repeats, query_of
from alsoliked.options.reading import FilePath, LayoutName, OverlapChoice
from alsoliked.options.settings import FitOptions
from alsoliked.options.signatures import (
    Boost,
    ColumnChoice,
    ColumnChoices,
    Data,
    Exclusions,
    IdOrIds,
    IdsOrFile,
    SimilarityName,
    Texts,
    takes_options,
)
from alsoliked.queries.bulk import (
    recommendation_blocks,
    similar_item_blocks,
    whole_table,
    with_warnings,
)
from alsoliked.results.leaderboard import Tuning
from alsoliked.results.records import (
    AudienceMember,
    Explanation,
    HistoryEntry,
    Match,
    Recommendation,
    Results,
    SimilarInWords,
    SimilarItem,
    SimilarUser,
)
from alsoliked.results.wording import size_in_words
from alsoliked.snapshot import Snapshot
from alsoliked.store import container, files
from alsoliked.store.sidecars import Sidecars
from alsoliked.training import saved_model
from alsoliked.training.logged_snapshot import LoggedSnapshot, open_model

if TYPE_CHECKING:
    import pyarrow as pa

# What loads Numba or the readers is imported where it is used, for a quick start.


@takes_options
def fit(
    data: Data,
    *,
    user_column: ColumnChoice = None,
    item_column: ColumnChoice = None,
    rating_column: ColumnChoice = None,
    time_column: ColumnChoice = None,
    quantity_column: ColumnChoice = None,
    kind_column: ColumnChoice = None,
    plays_column: ColumnChoice = None,
    parent_column: ColumnChoice = None,
    title_column: ColumnChoice = None,
    category_column: ColumnChoice = None,
    catalogue: Data | None = None,
    catalogue_column: ColumnChoice = None,
    text_columns: ColumnChoices = None,
    layout: LayoutName | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    ignore_case: bool = False,
    item_separator: str | None = None,
    time_format: str | None = None,
    skip_bad_rows: bool = False,
    overlap: OverlapChoice | None = None,
    erasures: FilePath | None = None,
    similarity: SimilarityName = "jaccard",
    neighbours: int | None = 100,
    min_shared: int = 1,
    shrinkage: float = 0.0,
    parameters: Mapping[str, float] | None = None,
    kinds: Mapping[str, float] | None = None,
    half_life: float | None = None,
    half_life_likes: float | None = None,
    frequency: float = 0.0,
    text: float = 0.0,
    own: float = 20.0,
    trend: float = 0.0,
    related: Mapping[str, str | float] | None = None,
    dislike_below: float | None = None,
    min_rating: float | None = None,
    ignore: IdOrIds | None = None,
    threads: int | None = None,
) -> Model:
    """Fit a model to a record of who liked, bought or borrowed what.

    data: A path or several, a frame, a list of records, a dict of each user's items, or a sparse
        matrix of users by items.

    >>> fit({"Asha": ["Dune"], "Ben": ["Dune", "Emma"]}).recommend("Asha")[0].item
    'Emma'
    """
    options = FitOptions.of(locals())
    from alsoliked.training.fit import snapshot_from_data

    return Model(LoggedSnapshot(snapshot_from_data(data, options, Erasures()).with_tables()))


@takes_options
def load(
    path: FilePath,
    *,
    threads: int | None = None,
    mapped: bool = False,
    erasures: FilePath | None = None,
    log: FilePath | None = None,
) -> Model:
    """Open a saved model, with the erasures and the service's log that lie beside it.

    path: A file that `Model.save` or a command wrote.
    mapped: Share the file's memory with other processes. Nobody may then overwrite it in place.

    >>> load("library.model").popular(1)[0].item
    'Dune'
    """
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"A model is loaded from a path, not a {type(path).__name__}.")
    source, checksum = open_model(path, locals(), mapped)
    return Model(source, checksums={os.path.realpath(path): checksum})


class Model:
    """Likes with their neighbours, from `fit`, `load` or `tune`.

    A model never changes, and threads may share it. In the examples, `model` is fitted to
    examples/five-members.csv.
    """

    def __init__(
        self,
        source: LoggedSnapshot,
        tuning: Tuning | None = None,
        checksums: dict[str, int] | None = None,
        earlier_checksums: tuple[dict[str, int], ...] = (),
    ) -> None:
        self._source = source
        self.tuning = tuning  # On the model that `tune` returns, how its settings were chosen.
        # Of each file that this model was read from or written to, by path; and the same for each
        # model that it was derived from.
        self._checksums, self._earlier_checksums = checksums or {}, earlier_checksums

    def __repr__(self) -> str:
        info = self.info()
        return f"<alsoliked.Model: {size_in_words(info)}, {info['settings']['similarity']}>"

    @takes_options
    def recommend(
        self,
        user: Id | None = None,
        n: int = 10,
        *,
        basket: IdOrIds | Mapping[Any, float] | None = None,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: Exclusions = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        fill: bool | None = None,
        recent: bool = True,
        reasons: int | None = 3,
        repeats: Repeats = "exclude",
        method: Method = "items",
    ) -> Results[Recommendation]:
        """What a user or a guest may like, and why.

        user: A user's id. One who is unknown gets popular items.
        basket: Some items, or a dict of each item's weight. Beside a user, their newest likes.

        >>> best = model.recommend("Asha")[0]
        >>> best.item, [reason.item for reason in best.because]
        ('Persuasion', ['Emma', 'Dune'])
        """
        return self._source.engine_for(user).recommend(user, basket, query_of(locals()))

    @takes_options
    def explain(
        self,
        user: Id | None,
        item: Id,
        n: int = 10,
        *,
        basket: IdOrIds | Mapping[Any, float] | None = None,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: Exclusions = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        fill: bool | None = None,
        recent: bool = True,
        repeats: Repeats = "exclude",
        method: Method = "items",
    ) -> Explanation:
        """An item's rank in the list that `recommend` makes with these options, or why it has none.

        user: A user's id. None for a guest with a basket.
        item: An item's id, or its exact title.
        basket: As in `recommend`.

        >>> model.explain("Asha", "Hamlet").rank, model.explain("Asha", "Dune").why_not
        (2, 'The user has had it already.')
        """
        found = self._source.engine_for(user).explain(user, item, basket, query_of(locals()))
        warn_of(found.notices)
        return found[0]

    @takes_options
    def audience(
        self,
        item: Id,
        n: int = 10,
        *,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
        reasons: int | None = 3,
    ) -> Results[AudienceMember]:
        """The users most worth telling about an item. Here `only` and `exclude` name users.

        item: An item's id, or its exact title.

        >>> model.audience("Persuasion")[0].user
        'Asha'
        """
        return self._source.refitted_engine.audience(item, query_of(locals()))

    @takes_options
    def history(self, user: Id, *, attributes: Texts = None) -> Results[HistoryEntry]:
        """All that the model holds of a user, the newest first.

        user: A user's id.

        >>> [each.item for each in model.history("Asha")]
        ['Dune', 'Emma']
        """
        return self._source.engine_for(user).history(user, query_of(locals()))

    @takes_options
    def similar_items(
        self,
        item: Id,
        n: int = 10,
        *,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        fill: bool | None = None,
        recent: bool = True,
    ) -> Results[SimilarItem | SimilarInWords]:
        """The items most like one item.

        item: An item's id, or its exact title.

        >>> model.similar_items("Dune", 1)[0].score
        0.5
        """
        return self._source.engine.similar_items(item, query_of(locals()))

    @takes_options
    def similar_users(
        self,
        user: Id,
        n: int = 10,
        *,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
    ) -> Results[SimilarUser]:
        """The users most like one user. Here `only` and `exclude` name users.

        user: A user's id.

        >>> model.similar_users("Asha", 1)[0].user
        'Ben'
        """
        return self._source.engine_for(user).similar_users(user, query_of(locals()))

    @takes_options
    def popular(
        self,
        n: int = 10,
        *,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        recent: bool = True,
    ) -> Results[Recommendation]:
        """The items with the most users, scored by that number.

        >>> [each.item for each in model.popular(2)]
        ['Dune', 'Emma']
        """
        return self._source.engine.popular(query_of(locals()))

    @takes_options
    def search(
        self,
        text: str,
        n: int = 10,
        *,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
        category: Texts = None,
        where: Texts = None,
        attributes: Texts = None,
    ) -> Results[Match]:
        """Items by their id or title, the most liked first.

        text: Words that must all be in the id or the title, in any case.

        >>> model.search("ham")[0].item
        'Hamlet'
        """
        return self._source.engine.search(str(text), query_of(locals()))

    def compare_items(self, a: Id, b: Id) -> SimilarItem:
        """How alike two items are, with their users in common and in all.

        a: The item asked about: its id, or its exact title.
        b: The other item, which the record names.

        >>> model.compare_items("Dune", "Emma").shared
        2
        """
        return self._source.engine.compare_items(a, b)[0]

    def compare_users(self, a: Id, b: Id) -> SimilarUser:
        """How alike two users are, with their items in common and in all.

        a: The user asked about.
        b: The other user, whom the record names.

        >>> model.compare_users("Asha", "Ben").union
        3
        """
        return self._source.engine_for(a, b).compare_users(a, b)[0]

    def predict(self, user: Id, item: Id) -> float:
        """The rating that a user would give an item. An unknown one gets the baseline.

        user: A user's id.
        item: An item's id, or its exact title.

        >>> fit({"Asha": {"Dune": 4}, "Ben": {"Emma": 4}}).predict("Asha", "Emma")
        4.0
        """
        return self._source.engine_for(user).predict(user, item)[0].rating

    @takes_options
    def all_similar_items(
        self,
        n: int = 10,
        *,
        items: IdOrIds | None = None,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        wide: bool = False,
        fill: bool | None = None,
        recent: bool = True,
    ) -> pa.Table:
        """A table of item, rank, similar_item, score, shared, and any titles.

        items: The items to make lists for. By default, all.

        >>> model.all_similar_items(1)["similar_item"][0].as_py()
        'Emma'
        """
        return whole_table(
            similar_item_blocks(self._source.refitted_engine, items, query_of(locals()))
        )

    @takes_options
    def all_recommendations(
        self,
        n: int = 10,
        *,
        users: IdOrIds | None = None,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: Exclusions = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        wide: bool = False,
        fill: bool | None = None,
        recent: bool = True,
        reasons: int | None = 0,
        repeats: Repeats = "exclude",
        method: Method = "items",
    ) -> pa.Table:
        """A table of user, rank, item, score, source, and any titles and reasons.

        users: The users to make lists for. By default, all.

        >>> model.all_recommendations(1)["item"][0].as_py()
        'Persuasion'
        """
        return whole_table(
            recommendation_blocks(self._source.refitted_engine, users, query_of(locals()))
        )

    @takes_options
    def similar_item_blocks(
        self,
        n: int = 10,
        *,
        items: IdOrIds | None = None,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: IdsOrFile = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        wide: bool = False,
        fill: bool | None = None,
        recent: bool = True,
    ) -> Iterator[pa.Table]:
        """`all_similar_items` in pieces, for more rows than memory should hold.

        items: The items to make lists for. By default, all.

        >>> sum(len(table) for table in model.similar_item_blocks(1))
        5
        """
        query = query_of(locals())
        return with_warnings(similar_item_blocks(self._source.refitted_engine, items, query))

    @takes_options
    def recommendation_blocks(
        self,
        n: int = 10,
        *,
        users: IdOrIds | None = None,
        offset: int = 0,
        only: IdsOrFile = None,
        exclude: Exclusions = None,
        category: Texts = None,
        where: Texts = None,
        boost: Boost = None,
        variety: float = 0.0,
        attributes: Texts = None,
        wide: bool = False,
        fill: bool | None = None,
        recent: bool = True,
        reasons: int | None = 0,
        repeats: Repeats = "exclude",
        method: Method = "items",
    ) -> Iterator[pa.Table]:
        """`all_recommendations` in pieces, for more rows than memory should hold.

        users: The users to make lists for. By default, all.

        >>> sum(len(table) for table in model.recommendation_blocks(1))
        5
        """
        query = query_of(locals())
        return with_warnings(recommendation_blocks(self._source.refitted_engine, users, query))

    @takes_options
    def update(
        self,
        data: Data | None = None,
        *,
        user_column: ColumnChoice = None,
        item_column: ColumnChoice = None,
        rating_column: ColumnChoice = None,
        time_column: ColumnChoice = None,
        quantity_column: ColumnChoice = None,
        kind_column: ColumnChoice = None,
        plays_column: ColumnChoice = None,
        parent_column: ColumnChoice = None,
        title_column: ColumnChoice = None,
        category_column: ColumnChoice = None,
        catalogue: Data | None = None,
        catalogue_column: ColumnChoice = None,
        text_columns: ColumnChoices = None,
        layout: LayoutName | None = None,
        header: bool | None = None,
        encoding: str | None = None,
        ignore_case: bool = False,
        item_separator: str | None = None,
        time_format: str | None = None,
        skip_bad_rows: bool = False,
        overlap: OverlapChoice | None = None,
        erasures: FilePath | None = None,
        kinds: Mapping[str, float] | None = None,
        ignore: IdOrIds | None = None,
    ) -> Model:
        """A new model with more events, a newer catalogue, or both, and with the same settings.

        data: The events, in any form that `fit` takes. `kinds` may weigh words that are new in it.
        ignore: More items to ignore, from now on and in the rows that the model has.

        >>> model.update({"Fay": ["Dune"]}).info()["users"]
        6
        """
        given = locals()
        from alsoliked.training.update import updated

        return self._derived(updated(self._source.snapshot, data, given, self._sidecars))

    @takes_options
    def forget(
        self,
        users: IdOrIds | None = (),
        items: IdOrIds | None = (),
        *,
        erasures: FilePath | None = None,
    ) -> Model:
        """A new model without some users and items. Older data cannot bring them back.

        An unknown id gets a warning, or an error if no id is known. A shared record of `erasures`
        is added to at once; the model's own files are purged when it is saved.

        users: The ids of the users to erase.
        items: The ids of the items to erase.

        >>> model.forget(users="Eli").info()["users"]
        4
        """
        from alsoliked.training.forget import without_ids

        given = {"user": users, "item": items}
        return self._derived(without_ids(self._source.snapshot, given, erasures, self._sidecars))

    def info(self) -> dict[str, Any]:
        """What was read, what was dropped and why, the columns taken, and the settings.

        >>> model.info()["likes"]
        12
        """
        return self._source.snapshot.info()

    def save(self, path: FilePath) -> None:
        """Write the model to one file, whole or not at all.

        path: The file to write or replace. Whoever was erased at that path stays erased.

        >>> model.save("library.model")
        """
        real = os.path.realpath(path)
        with files.locked(path):
            is_derived = any(real in each for each in self._earlier_checksums)
            if is_derived and os.path.exists(path) and not self._knows(path):
                raise FileError(
                    f"{path} has changed since this model was loaded from it, and saving would "
                    "lose that change. Load it again and repeat the update."
                )
            self._checksums[real] = saved_model.save(self._source.snapshot, path, self._sidecars)

    @property
    def _sidecars(self) -> Sidecars:
        return self._source.log.sidecars

    def _derived(self, snapshot: Snapshot) -> Model:
        earlier = (self._checksums, *filter(None, self._earlier_checksums))
        return Model(LoggedSnapshot(snapshot, self._source.log), earlier_checksums=earlier)

    def _knows(self, path: FilePath) -> bool:
        """Whether a file is as this model, or one that it was derived from, read or wrote it."""
        real, checksum = os.path.realpath(path), container.stated_checksum(path)
        known = (self._checksums, *self._earlier_checksums)
        return checksum is not None and any(each.get(real) == checksum for each in known)
