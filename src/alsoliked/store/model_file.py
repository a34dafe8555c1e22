"""What a model file holds, under which names. A change here is a new format, and a migration."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from alsoliked.arrays import Array, Rows
from alsoliked.errors import FileError
from alsoliked.likes.attributes import Attributes
from alsoliked.likes.erasures import Erasures
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import Column, Ids
from alsoliked.likes.index import item_index, user_index
from alsoliked.likes.matrix import Likes
from alsoliked.likes.popularity import Ranking
from alsoliked.likes.rating_scale import Scale
from alsoliked.likes.summary import Summary
from alsoliked.likes.titles import Catalogue, TitleCounts
from alsoliked.likes.variants import Variants
from alsoliked.options.reading import FilePath
from alsoliked.options.settings import Settings
from alsoliked.similarity.comparer import Neighbours
from alsoliked.similarity.word_lists import WordLists
from alsoliked.snapshot import Snapshot, Tables
from alsoliked.store import container
from alsoliked.store.files import stamp
from alsoliked.store.migrations import migrated

# Each kind of part with its members, which are arrays unless a kind is given.
_MEMBERS: dict[Any, dict[str, Any]] = {
    Rows: {"start": None, "indices": None, "value": None},
    Column: {"data": None, "offsets": None},
    Ids: {"values": Column, "ascending": None},
    Ranking: {"order": None, "users": None},
    TitleCounts: {"user": None, "item": None, "title": None, "rows": None, "titles": Column},
    Catalogue: {"item": None, "titles": Column, "categories": Column, "descriptions": Column},
    Variants: {"ids": Column, "parents": Column},
    WordLists: {"vocabulary": Column, "rows": Rows},
    Neighbours: {"rows": Rows, "shared": None},
}
_OF_HISTORIES = {
    "pairs": Rows,
    "seen": Rows,
    "counted": Rows,
    "sources": Rows,
    "liked": Rows,
    "source_kinds": None,
}
_OF_ITEMS = {
    "all_time": Ranking,
    "recent": Ranking,
    "titles": Column,
    "catalogue": Catalogue,
    "variants": Variants,
}
_OF_LIKES = {"users": Ids, "items": Ids, "by_item": Rows, "title_counts": TitleCounts}
_OF_TABLES = {"neighbours": Neighbours, "weights": Rows, "word_lists": WordLists, "words": Rows}
_STORED_AS = {"title_counts": "votes", "neighbours": "table"}


def _flattened(whole: Any, members: dict[str, Any], prefix: str = "") -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, kind in members.items():
        if (part := getattr(whole, name)) is not None:
            here = prefix + _STORED_AS.get(name, name)
            arrays |= _flattened(part, _MEMBERS[kind], here + ".") if kind else {here: part}
    return arrays


def _rebuilt(arrays: dict[str, Array], members: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for name, kind in members.items():
        here = prefix + _STORED_AS.get(name, name)
        parts[name] = arrays.get(here)
        if kind:
            inner = _rebuilt(arrays, _MEMBERS[kind], here + ".")
            is_stored = any(each is not None for each in inner.values())
            parts[name] = kind(**inner) if is_stored else None
    return parts


def _group(arrays: dict[str, Array], prefix: str) -> dict[str, Array]:
    return {name[len(prefix) :]: each for name, each in arrays.items() if name.startswith(prefix)}


def _attribute_members(names: Iterable[str]) -> dict[str, Any]:
    """A column is stored by its number, as a user's name for it could be anything."""
    return dict.fromkeys(["items", "variants", *(str(at) for at, _ in enumerate(names))], Column)


def _attribute_arrays(attributes: Attributes) -> dict[str, Array]:
    members = _attribute_members(attributes.columns)
    columns = attributes.items, attributes.variants, *attributes.columns.values()
    whole = SimpleNamespace(**dict(zip(members, columns, strict=True)))
    return _flattened(whole, members, "attributes.")


def _attributes(arrays: dict[str, Array], names: list[str]) -> Attributes:
    items, variants, *columns = _rebuilt(arrays, _attribute_members(names), "attributes.").values()
    return Attributes(items, variants, dict(zip(names, columns, strict=True)))


def write(path: FilePath, snapshot: Snapshot) -> int:
    """Replace the file, and return its checksum."""
    likes, histories = snapshot.likes, snapshot.likes.histories
    assert snapshot.tables is not None
    # Samples hold an id, and a note may name a file that does.
    summary = replace(snapshot.summary, samples={}, notes=())
    facts: dict[str, Any] = {
        "settings": asdict(snapshot.settings),
        "account": asdict(summary),
        "scale": likes.scale and asdict(likes.scale),
        "promoted": histories.rules.kinds.promoted,
        "folder": _folder_of(path) if summary.shared_records else None,
        "erasures": snapshot.erasures.by_salt,
    }
    arrays = {
        **_flattened(likes, _OF_LIKES),
        **_flattened(likes.items, _OF_ITEMS),
        **_flattened(histories, _OF_HISTORIES),
        **{f"ledger.{name}": values for name, values in sorted(histories.values.items())},
        **{f"repeats.{name}": values for name, values in sorted(likes.repeats.items())},
        **_flattened(snapshot.tables, _OF_TABLES),
    }
    if likes.items.variants and likes.items.variants.were_numbered_apart:
        facts["numbered_apart"] = True
    if attributes := likes.items.catalogue and likes.items.catalogue.attributes:
        facts["attributes"] = list(attributes.columns)
        arrays |= _attribute_arrays(attributes)
    return container.write(path, facts, arrays)


def read(path: FilePath, threads: int | None, mapped: bool = False) -> tuple[Snapshot, int]:
    """What the file holds, and its checksum."""
    facts, arrays, _, checksum = migrated(container.read(path, mapped))
    settings, erasures = Settings(**facts["settings"]), Erasures(facts["erasures"])
    rules = settings.like_rules(
        facts["scale"] and Scale(**facts["scale"]), facts.get("promoted", 0)
    )
    values = _group(arrays, "ledger.")
    parts = _rebuilt(arrays, _OF_HISTORIES)
    parts["sources"] = parts["sources"] or parts["liked"]  # Format 1 knew only likes.
    histories = Histories(values=values, rules=rules, **parts)
    parts = _rebuilt(arrays, _OF_LIKES)
    parts["users"] = user_index(parts["users"], histories.counted.start)
    of_items = _rebuilt(arrays, _OF_ITEMS)
    if facts.get("numbered_apart"):
        of_items["variants"] = replace(of_items["variants"], were_numbered_apart=True)
    if names := facts.get("attributes"):
        of_items["catalogue"] = replace(
            of_items["catalogue"], attributes=_attributes(arrays, names)
        )
    parts["items"] = item_index(
        parts["items"], parts["by_item"].start, **of_items, with_rows=histories.pairs.indices
    )
    likes = Likes(histories=histories, repeats=_group(arrays, "repeats."), **parts)
    summary = Summary(**facts["account"] | {"shared_records": _shared_records(facts, path)})
    tables = Tables(**_rebuilt(arrays, _OF_TABLES))
    likes = likes.ignoring_case() if summary.ignore_case else likes
    return Snapshot(settings, likes, summary, erasures, threads, tables), checksum


def _folder_of(path: FilePath) -> str:
    return os.path.dirname(os.path.realpath(path))


def _shared_records(facts: dict[str, Any], path: FilePath) -> list[str]:
    """Where a record has been moved or copied along with the model, that one is the model's."""
    records = list(facts["account"].get("shared_records", ()))
    for place, record in enumerate(records):
        with suppress(ValueError):  # They were on different drives.
            relative = os.path.relpath(os.path.realpath(record), facts["folder"])
            moved = os.path.normpath(os.path.join(_folder_of(path), relative))
            if facts["folder"] != _folder_of(path) and os.path.isfile(moved):
                records[place] = moved
    return records


def erasures_in(path: FilePath) -> tuple[Erasures, list[str]]:
    """Those of a model that is about to be replaced, and the shared records that it names."""
    if not container.is_model(path):
        return Erasures(), []
    return _erasures_in(Path(path), (stamp(path), container.stated_checksum(path)))


@lru_cache(1)
def _erasures_in(path: Path, version: object) -> tuple[Erasures, list[str]]:
    """A fit asks before and after, and checking a large file takes a while."""
    try:
        facts = container.read(path, mapped=True).facts
        return Erasures(facts["erasures"]), _shared_records(facts, path)
    except FileError as error:
        # The facts are written twice, near each end of the file, so one copy usually survives.
        copies = re.findall(rb'"erasures": (\{[{}\w\s":,.+]*\}), "arrays"', path.read_bytes())
        found = []
        for copy in copies:
            with suppress(ValueError):
                found.append(Erasures(json.loads(copy)))
        if not found:
            raise FileError(
                f"{error} Its erasures cannot be read, so it is not replaced: delete it first. "
                f"If there is no {path.name}.erasures beside it, forget any erased users again."
            ) from None
        return found[0] | found[-1], []
