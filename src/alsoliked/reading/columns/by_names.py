"""The roles of columns that have a header."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass

from alsoliked.errors import DataError
from alsoliked.reading.columns import by_values, usual_names, value_shapes
from alsoliked.reading.columns.by_values import Tiers
from alsoliked.reading.parts import Part

Chosen = dict[str, int | None]  # None for a role that is to go unread.


@dataclass(frozen=True)
class Naming:
    """Adds to `chosen`. `in_doubt` makes the error for a role that several columns fit."""

    part: Part
    chosen: Chosen
    catalogue: bool
    in_doubt: Callable[[str, list[int]], DataError]

    @property
    def header(self) -> list[str]:
        return self.part.header or []

    def choose(self, roles: Collection[str], is_told_of_header: bool) -> None:
        if "user" in roles:
            self._settle("user", by_values.for_users(self.part, self._named("user")))
        passed_over = self._choose_item()
        item = self.chosen.get("item")
        for role in (each for each in roles if each not in ("user", "item", "kind", "plays")):
            tiers = self._named(role)
            if role == "time":
                tiers = self._where(tiers, lambda values: not value_shapes.are_clock_times(values))
            if role == "title" and self.catalogue:  # A `product` may be a parent's number.
                tiers[3:] = self._where(tiers[3:], lambda each: not value_shapes.are_numbers(each))
            tiers = by_values.beside_item(self.part, tiers, item, role)
            self._settle(role, by_values.narrowed(tiers, lambda at: bool(self.part.values(at))))
        if self.catalogue:
            return
        if passed_over and item is not None and usual_names.is_usual("title", self.header[item]):
            self.chosen.setdefault("title", item)
        votes = [[place for place, name in enumerate(self.header) if usual_names.is_yes_no(name)]]
        self._settle("rating", self._where(votes, value_shapes.are_yes_no))
        self._choose_of_two(is_told_of_header)
        self._choose_kind()
        if "plays" in roles and "plays" not in self.chosen:
            self._choose_plays()

    def _named(self, role: str, most: int | None = None) -> Tiers:
        tiers = usual_names.candidates(role, self.header, self.catalogue, most)
        return [[place for place in tier if place not in self.chosen.values()] for tier in tiers]

    def _where(self, tiers: Tiers, fits: Callable[[list[str]], bool]) -> Tiers:
        return [[place for place in tier if fits(self.part.values(place))] for tier in tiers]

    def _settle(self, role: str, tiers: Tiers) -> None:
        for tier in tiers:
            free = [place for place in tier if place not in self.chosen.values()]
            if free and role not in self.chosen:
                best = by_values.best_of(self.part, role, free)
                if len(best) > 1 and role != "title":
                    raise self.in_doubt(role, best)
                self.chosen[role] = best[0]

    def _choose_item(self) -> bool:
        """Also says whether a column that is called the item was passed over."""
        if "item" in self.chosen:
            return False
        named, ids, titles = self._named("item"), [], []
        if self.catalogue or "user" in self.chosen:
            free = [place for place in range(len(self.header)) if place not in self.chosen.values()]
            ids = [place for place in free if usual_names.like_an_id(self.header[place])]
            ids = [place for place in ids if not any(place in tier for tier in named)]
        if self.catalogue or "user" in self.chosen or any(named):
            titles = self._named("title", 3)
        if "parent" in self.chosen:  # Then a variant or a copy is just what is wanted.
            self._settle("item", by_values.filled(self.part, self._barcode_first([*named, ids])))
            return False
        if self.catalogue:  # Its ids are in one row each, and must be those of the events.
            self._settle("item", by_values.filled(self.part, [*named, ids, *titles]))
        else:
            self._settle("item", by_values.for_items(self.part, named, ids, titles))
        return any(named) and not any(self.chosen.get("item") in tier for tier in named)

    def _barcode_first(self, tiers: Tiers) -> Tiers:
        """People know a library's copy by its barcode, and not by its number."""
        names = {place: self.header[place] for tier in tiers for place in tier}
        best = next(filter(None, tiers), [])
        if not any(usual_names.names_a_copy(names[place]) for place in best):
            return tiers
        return [[at for at, name in names.items() if usual_names.plain(name) == "barcode"], *tiers]

    def _choose_of_two(self, is_told_of_header: bool) -> None:
        """Where there are just two columns, the one that is left has the role that is left."""
        named, chosen = [at for at, name in enumerate(self.header) if name.strip()], self.chosen
        if len(named) != 2:
            return
        first = self.header[named[0]]
        is_unknown = is_told_of_header and not usual_names.names_no_item(first)
        if not chosen and (usual_names.plain(first) == "name" or is_unknown):
            chosen["user"] = named[0]
        if ("user" in chosen) != ("item" in chosen):
            free = [place for place in named if not usual_names.names_no_item(self.header[place])]
            free = [place for place in free if not usual_names.is_amount(self.header[place])]
            self._settle("item" if "user" in chosen else "user", [free])

    def _choose_plays(self) -> None:
        """Even if that column is the rating or the quantity too."""
        tiers = usual_names.candidates("plays", self.header)
        vague = [at for at, name in enumerate(self.header) if usual_names.may_name_plays(name)]
        if {*vague, *self.chosen.values()} >= set(range(len(self.header))):
            tiers.append(vague)  # Among other columns, a weight is more likely in grams.
        if found := next(filter(None, self._where(tiers, value_shapes.are_numbers)), None):
            self.chosen["plays"] = found[0]

    def _choose_kind(self) -> None:
        """By a name that is sure; or by values that are, under a vague name or under any."""
        part, every = self.part, list(range(len(self.header)))
        vague = [place for place in every if usual_names.may_name_kinds(self.header[place])]
        named = self._where(
            self._named("kind"), lambda each: bool(each) and not value_shapes.are_yes_no(each)
        )
        tiers = by_values.narrowed(named, lambda place: value_shapes.are_kinds(part.values(place)))
        tiers += self._where([vague], value_shapes.are_kinds)
        tiers += self._where([every], value_shapes.are_events)
        self._settle("kind", by_values.beside_item(part, tiers, self.chosen.get("item"), "kind"))
