"""What a model file holds, under which names. A change here is a new format."""

from __future__ import annotations

from dataclasses import asdict, replace
from typing import Any

from alsoliked.arrays import Array, Rows
from alsoliked.files import PathLike
from alsoliked.likes.histories import Histories
from alsoliked.likes.ids import Column, Ids
from alsoliked.likes.labels import Catalogue, Votes
from alsoliked.likes.matrix import Likes
from alsoliked.likes.popularity import Ranking
from alsoliked.likes.ratings import Scale
from alsoliked.model import container
from alsoliked.model.erasures import Erasures
from alsoliked.model.fitted import Fitted
from alsoliked.model.settings import Settings
from alsoliked.reading.events import VALUES, Account
from alsoliked.similarity.comparing import Neighbours

# Each kind of part with its members, which are arrays unless a kind is given.
_MEMBERS: dict[Any, dict[str, Any]] = {
    Rows: {"start": None, "indices": None, "value": None},
    Column: {"data": None, "offsets": None},
    Ids: {"values": Column, "ascending": None},
    Ranking: {"order": None, "users": None},
    Votes: {"user": None, "item": None, "title": None, "rows": None, "titles": Column},
    Catalogue: {"item": None, "titles": Column, "categories": Column},
    Neighbours: {"rows": Rows, "shared": None},
}
_OF_HISTORIES = {"pairs": Rows, "seen": Rows, "counted": Rows, "liked": Rows}
_OF_LIKES = {
    "users": Ids,
    "items": Ids,
    "by_item": Rows,
    "all_time": Ranking,
    "recent": Ranking,
    "titles": Column,
    "votes": Votes,
    "catalogue": Catalogue,
}
_OF_FITTED = {"table": Neighbours, "weights": Rows}


def _flattened(whole: Any, members: dict[str, Any], prefix: str = "") -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, kind in members.items():
        if (part := getattr(whole, name)) is not None:
            here = prefix + name
            arrays |= _flattened(part, _MEMBERS[kind], here + ".") if kind else {here: part}
    return arrays


def _rebuilt(arrays: dict[str, Array], members: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    parts: dict[str, Any] = {}
    for name, kind in members.items():
        parts[name] = arrays.get(prefix + name)
        if kind:
            inner = _rebuilt(arrays, _MEMBERS[kind], f"{prefix}{name}.")
            parts[name] = (
                kind(**inner) if any(each is not None for each in inner.values()) else None
            )
    return parts


def save(fitted: Fitted, path: PathLike) -> int:
    histories, account = fitted.likes.histories, fitted.account
    # Samples hold an id, and a file's name may.
    account = replace(
        account, samples={}, notes=(), fingerprints=dict.fromkeys(account.fingerprints, "")
    )
    facts = {
        "settings": asdict(fitted.settings),
        "account": asdict(account),
        "scale": histories.scale and asdict(histories.scale),
        "erasures": fitted.erasures.by_salt,
    }
    arrays = {
        **_flattened(fitted.likes, _OF_LIKES),
        **_flattened(histories, _OF_HISTORIES),
        **{f"ledger.{name}": histories.values[name] for name in VALUES if name in histories.values},
        **_flattened(fitted, _OF_FITTED),
    }
    return container.write(path, facts, arrays)


def load(path: PathLike, threads: int | None, mapped: bool) -> tuple[Fitted, int]:
    facts, arrays, checksum = container.read(path, mapped)
    settings = Settings(**facts["settings"])
    histories = Histories(
        values={name: arrays[f"ledger.{name}"] for name in VALUES if f"ledger.{name}" in arrays},
        scale=facts["scale"] and Scale(**facts["scale"]),
        half_life=settings.half_life,
        **_rebuilt(arrays, _OF_HISTORIES),
    )
    likes = Likes(histories=histories, **_rebuilt(arrays, _OF_LIKES))
    account, erasures = Account(**facts["account"]), Erasures(facts["erasures"])
    tables = _rebuilt(arrays, _OF_FITTED)
    return Fitted(settings, likes, account, erasures, threads=threads, **tables), checksum
