"""A catalogue: each item's title, categories, description, parent and attributes."""

from __future__ import annotations

from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from alsoliked.arrays import Array, pair_keys, starts
from alsoliked.errors import DataError
from alsoliked.likes.attributes import name_key
from alsoliked.likes.id_codes import as_text, texts_at
from alsoliked.likes.listing import Listing
from alsoliked.likes.summary import Summary
from alsoliked.likes.variants import variants_in, with_parents, without_zero_for_none
from alsoliked.options.reading import UNREAD, ReadOptions
from alsoliked.reading.columns import usual_names
from alsoliked.reading.columns.chooser import Chooser, labels, listing
from alsoliked.reading.formats.sources import parts_of
from alsoliked.reading.formats.streams import reported_as_damage
from alsoliked.reading.parts import Part, no_rows
from alsoliked.reading.raw_columns import RawColumns
from alsoliked.reading.values.arrow_columns import is_list, is_text
from alsoliked.reading.values.texts import read_ids, read_titles
from alsoliked.text import counted, quoted

Places = dict[str, list[int]]  # For each role, the positions of its columns.

_ATTRIBUTE = "attribute "  # An attribute's role is this and the key of its name.
_LONGEST_VALUE = 2000  # Enough for a link.


def read_catalogue(options: ReadOptions, summary: Summary) -> Listing:
    """Read `options.catalogue`, looking first for an item column named as in the events."""
    given = {
        role: column for role, column in options.columns.items() if role in ("title", "category")
    }
    item = summary.columns.get("item")
    given |= {"item": options.columns["catalogue"]} if "catalogue" in options.columns else {}
    parent = options.parent_column(True, summary.parent_column)
    settled: dict[str, str | int] = {"item": item} if isinstance(item, str) else {}
    chooser = Chooser(given, settled, catalogue=True, parent=parent)
    raw_columns, notes, names = RawColumns(), list[str](), set[str]()
    reading = ReadOptions(skip_bad_rows=options.skip_bad_rows, encoding=options.encoding)
    for _, part in parts_of(options.catalogue, chooser, reading):
        is_as_before = summary.catalogue_column in (part.header or ())
        wanted = settled | ({"item": str(summary.catalogue_column)} if is_as_before else {})
        chosen = replace(chooser, settled=wanted).choose(part)
        names.add(part.name_of(chosen["item"]))
        described = options.text_columns or _remembered(part, summary)
        places = _places(
            part, chosen, given, chooser.positions_of(part, described, "`text_columns`")
        )
        attributes = _attribute_places(part, chosen, summary.columns.get("user"), notes)
        if not attributes and not places.keys() - {"item"}:
            raise DataError(
                f"{part.name} has no column of titles, categories or attributes. {listing(part)} "
                "Choose with `title_column`, `category_column` or `text_columns`."
            )
        raw_columns.labels = labels(part, chosen | attributes) | raw_columns.labels
        _add_rows(raw_columns, part, places | {role: [at] for role, at in attributes.items()})
        notes += part.notes
    if not raw_columns.rows:
        raise no_rows("The catalogue")
    return _listing(raw_columns, summary, notes, names == {item})


def _remembered(part: Part, summary: Summary) -> list[str | int]:
    """The model's `text_columns`, unless this is a table with no texts, such as a stock list."""
    header = part.header or []
    has_texts = any(usual_names.candidates("title", header, catalogue=True)) or any(
        usual_names.plain(str(name)) in map(usual_names.plain, header)
        for name in summary.text_columns
    )
    return list(summary.text_columns) if not part.roles and (has_texts or not header) else []


def _places(
    part: Part, chosen: dict[str, int], given: dict[str, str | int], described: list[int]
) -> Places:
    places = {role: [place] for role, place in chosen.items()}
    if chosen["item"] == chosen.get("parent"):  # These are the parents' own rows.
        places["own"] = places["item"]
    places.setdefault("category", _categories(part, given))
    return {role: each for role, each in (places | {"text": described}).items() if each}


def _categories(part: Part, given: dict[str, str | int]) -> list[int]:
    if given.get("category") == UNREAD or part.roles:
        return []
    if part.header is None:  # MovieLens 1M: id::title::genres.
        return [2] if part.width == 3 and any("|" in value for value in part.values(2)) else []
    return usual_names.candidates("category", part.header, catalogue=True)[0]


def _attribute_places(
    part: Part, chosen: dict[str, int], user: str | int | None, notes: list[str]
) -> dict[str, int]:
    """Every other named column. Orders have people's details, which a model must not keep.

    user: the events' column of users.
    """
    header = part.header or []
    taken = {place for role, place in chosen.items() if role != "category"}
    others = [place for place, name in enumerate(header) if name_key(name) and place not in taken]
    names = (header[place] for place in others)
    if personal := [name for name in names if usual_names.is_personal(name) or name == user]:
        others = [place for place in others if usual_names.is_surely_of_an_item(header[place])]
        notes.append(
            f"{part.name} has people's details, in {quoted(personal[0])}, so its only attributes "
            "are prices, brands and the like."
        )
    places: dict[str, int] = {}
    for place in others:
        places.setdefault(_ATTRIBUTE + name_key(header[place]), place)
    return places


def _add_rows(raw_columns: RawColumns, part: Part, places: Places) -> None:
    wanted = list(dict.fromkeys(chain.from_iterable(places.values())))
    with reported_as_damage(part.name):
        for block in part.blocks(wanted):
            columns = _by_role(part, dict(zip(wanted, block.columns, strict=True)), places)
            if {"parent", _ATTRIBUTE + "id", _ATTRIBUTE + "type"} <= columns.keys():
                columns["item"] = _with_woocommerce_parents(columns)
            block = replace(block, columns=list(columns.values()))
            raw_columns.add(list(columns), block, part.name, part.unit)


def _with_woocommerce_parents(columns: dict[str, pa.Array]) -> pa.Array:
    """WooCommerce's export calls a parent that has no SKU "id:105", after its ID."""
    ids = columns["item"]
    if not is_text(ids):
        return ids
    is_parent = pc.equal(columns[_ATTRIBUTE + "type"], "variable")
    named = pc.replace_substring_regex(columns[_ATTRIBUTE + "id"], "^(.)", r"id:\1")
    return pc.if_else(pc.and_(is_parent, pc.equal(ids.fill_null(""), "")), named, as_text(ids))


def _by_role(part: Part, read: dict[int, pa.Array], places: Places) -> dict[str, pa.Array]:
    """One column for each role."""
    (item,), columns = places["item"], {}
    for role, its_places in places.items():
        several = [read[place] for place in its_places]
        # If the ids are in a list of records, so may the titles and attributes be.
        in_list = part.nested.get(item) and part.nested.get(its_places[0]) == part.nested[item]
        is_beside_ids = role == "title" or (role.startswith(_ATTRIBUTE) and in_list)
        if role in ("item", "parent", "own"):
            columns[role] = several[0]
        elif is_beside_ids and is_list(read[item]) and is_list(several[0]):
            columns[role] = _with_texts(several[0])
        else:
            columns[role] = pc.binary_join_element_wise(*map(_joined, several), _bar())
    return columns


def _bar() -> pa.Scalar:
    """Not a constant, since making a scalar imports pandas."""
    return pa.scalar("|", pa.large_string())


def _with_texts(lists: pa.Array) -> pa.Array:
    """The same lists, with each member as one text."""
    lists = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
    sizes = np.array(pc.list_value_length(lists).fill_null(0))
    return pa.LargeListArray.from_arrays(starts(sizes), _joined(lists.flatten()))


def _joined(column: pa.Array) -> pa.Array:
    """Text, with the members of a list joined by "|". Bytes that are no text are blank."""
    if is_list(column):
        column = pc.binary_join(_with_texts(column), _bar())
    try:
        return column.cast(pa.large_string()).fill_null("")
    except pa.ArrowException:
        return pa.nulls(len(column), pa.large_string()).fill_null("")


def _listing(
    raw_columns: RawColumns, summary: Summary, notes: list[str], is_named_as_events: bool
) -> Listing:
    is_own, roles = ~raw_columns.lacking("own"), raw_columns.roles
    ids, codes, _ = read_ids(raw_columns.pop("item"), "item", set(summary.evidence.get("item", ())))
    parents, parent, _ = read_ids(raw_columns.pop("parent"), "parent", set())
    codes = np.where(is_own, -1, codes)
    parent = np.where(is_own, parent, without_zero_for_none(ids, codes, parents, parent))
    items, item = with_parents(ids, codes, parents, parent)
    rows = np.flatnonzero(item >= 0)
    if unread := raw_columns.skipped + len(item) - len(rows):
        notes.append(
            f"Dropped {counted(unread, 'row')} of the catalogue: malformed, or with no id."
        )
    variant = np.where(parent >= 0, codes, -1)[rows]
    attributes, differing = {}, []
    listed = np.unique(pair_keys(item[rows], variant + 1), return_inverse=True)[1]
    for role in (each for each in roles if each.startswith(_ATTRIBUTE)):
        name, is_lacking = str(raw_columns.labels[role]).strip(), raw_columns.lacking(role)[rows]
        texts, value = read_titles(raw_columns.pop(role), _LONGEST_VALUE)
        attributes[name] = pc.if_else(is_lacking, None, texts_at(texts, value[rows]))
        if _differ(listed, value[rows]):
            differing.append(name)
    if differing:
        notes.append(
            f"The catalogue has several values of {', '.join(map(quoted, differing[:5]))} for "
            "some items. The last counts."
        )
    titles, categories, descriptions = (
        texts_at(texts, text[rows])
        for texts, text in map(read_titles, map(raw_columns.pop, ("title", "category", "text")))
    )
    return Listing(
        items=items.take(item[rows]),
        variant_ids=texts_at(as_text(ids), variant),
        has_parent=parent[rows] >= 0,
        titles=titles,
        categories=categories,
        descriptions=descriptions,
        attributes=attributes,
        variants=variants_in(ids, codes, parents, parent),
        columns={role: raw_columns.labels[role] for role in ("item", "parent") if role in roles},
        notes=tuple(notes),
        is_named_as_events=is_named_as_events,
    )


def _differ(group: Array, value: Array) -> bool:
    """Whether two rows of one group have different values. A value of -1 is none."""
    group, value = group[value >= 0], value[value >= 0]
    some_value = np.zeros(group.max(initial=0) + 1, value.dtype)
    some_value[group] = value
    return bool((some_value[group] != value).any())
