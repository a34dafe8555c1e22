"""Bulk queries on a Spark DataFrame, with the columns of the local bulk tables."""

from __future__ import annotations

from collections.abc import Mapping

from pyspark.sql import DataFrame

from alsoliked.options.queries import Method, Repeats, query_of
from alsoliked.options.reading import FilePath, LayoutName, OverlapChoice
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
from alsoliked.spark import job


@takes_options
def similar_items(
    frame: DataFrame,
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
    catalogue: Data | DataFrame | None = None,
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
    task_memory: float = 256,
) -> DataFrame:
    """A DataFrame of item, rank, similar_item, score, shared, and any titles.

    frame: The events.
    items: The items to make lists for. By default, all.

    >>> similar_items(spark.read.parquet("events"), 20).write.parquet("also-liked")
    """
    query = query_of(locals())
    return job.similar(job.read(frame, locals()), "item", items, query)


@takes_options
def similar_users(
    frame: DataFrame,
    n: int = 10,
    *,
    users: IdOrIds | None = None,
    offset: int = 0,
    only: IdsOrFile = None,
    exclude: IdsOrFile = None,
    wide: bool = False,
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
    catalogue: Data | DataFrame | None = None,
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
    task_memory: float = 256,
) -> DataFrame:
    """A DataFrame of user, rank, similar_user, score and shared.

    frame: The events.
    users: The users to make lists for. By default, all.

    >>> similar_users(spark.read.parquet("events"), 5).write.parquet("alike")
    """
    query = query_of(locals())
    return job.similar(job.read(frame, locals()), "user", users, query)


@takes_options
def recommend(
    frame: DataFrame,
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
    catalogue: Data | DataFrame | None = None,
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
    task_memory: float = 256,
) -> DataFrame:
    """A DataFrame of user, rank, item, score, source, and any titles and reasons.

    frame: The events.
    users: The users to make lists for. By default, all.

    >>> recommend(spark.read.parquet("events"), reasons=2).write.parquet("picks")
    """
    query = query_of(locals())
    return job.recommend(job.read(frame, locals()), users, query)
