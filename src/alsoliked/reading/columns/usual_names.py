"""What our users' columns are usually called.

Each role has tiers of names, the surest first. Two columns in a role's best tier are ambiguous.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from alsoliked.likes.fields import INPUT_FIELDS
from alsoliked.text import letters_of

_ID = "(id|ids|no|nr|num|number|code|key|ref|uuid|idx|index|barcode|recordid)"
_USER = (
    "(user|customer|cust|client|member|reviewer|household|patron|borrower|reader|visitor|shopper"
    "|buyer|subscriber|listener|viewer|player|person|student|cardholder|account"
    "|kunden?|klant|cliente|usuario|utilisateur)"
)
_ITEM = (
    "(item|product|prod|book|movie|film|artist|track|song|album|article|game|stock|video|show"
    "|anime|business|venue|course|recipe|lineitem|listing"
    "|artikel|produkt|produit|producto|ware|buch|boek|livre|libro|articulo)"
)
_EVENT = (
    "(order|invoice|purchase|loan|review|event|transaction|created?|rating|rated|checkout|borrow"
    "|borrowed|issue|issued|sale|visit|liked?|purchased|ordered|played|watched|viewed)"
)
_ORDER = "(order|invoice|receipt|basket|bestell(ung)?|commande|pedido)"
_WHEN = "(date|time|datetime|timestamp|ts|at|on)(utc|ms)?"
_OTHER_DATE = (
    "due|return|ship|birth|releas|publi|expir|deliver|update|modif|join|signup|regist|end|renew"
    "|cancel|last|first|export|print|acqui|since"
)
_OTHER_ID = (
    "(order|invoice|transaction|review|basket|cart|store|shop|branch|session|loan|row|line|event"
    "|receipt|manufacturer|category|seller|vendor|supplier|zip|post|postal|country|phone|serial"
    "|currency|payment|location|discount|coupon|promo|tax|author|publisher|status|staff|employee"
    "|order(item|line)|bestell(ung|ing)?|auftrags?|rechnungs?|factuur|commande|facture|pedido"
    "|factura|message|request|device|click|discount|fulfil+ment|refund|customerreference)"
)

_ANONYMOUS = "userpseudoid|anonymousid|distinctid"  # One person may have many of these.
_TITLE = "title|titel|titre|titulo"
# What the headers in the schema of events may name in braces.
_WORDS = {"item": _ITEM, "event": _EVENT, "when": _WHEN, "other_date": _OTHER_DATE}

_EVENT_TIERS = {
    "user": [
        f"{_USER}{_ID}|uid|id{_USER}",
        f"{_USER}s?",
        f"({_USER}|billing|contact)?email(address)?|(library)?card(no|number)|{_USER}userid",
        f"{_USER}(user)?name",
        _ANONYMOUS,
    ],
    "item": [
        # A work, and not one of its copies or variants.
        "parent(asin|sku)|(biblio|bib|bibrecord|work|title|mms)(id|no|num|number)",
        f"{_ITEM}({_ID}|sku)|id{_ITEM}|iid|sku(id|code)?|asin|isbn|isbn13",
        "isbn10|upc|ean|gtin|barcode",
        f"{_ITEM}s?",
        f"{_ITEM}s(id|code)",
    ],
    "order": [
        f"{_ORDER}id",
        f"{_ORDER}({_ID}|name)?|(bestell|auftrags|rechnungs)(nr|nummer)",
        f"transaction{_ID}?",
    ],
    **{
        name: [pattern.format(**_WORDS) for pattern in field.headers]
        for name, field in INPUT_FIELDS.items()
    },
    "title": [
        f"{_ITEM}(title|name)",
        _TITLE,
        f"{_ITEM}(s|description)?",
        f"{_ITEM}?(desc(ription)?|bezeichnung|omschrijving|descripcion)",
    ],
}
# In a catalogue a bare `id` or `name` is the item's. Among events it may well be the customer's.
_CATALOGUE_TIERS = {
    "item": [*_EVENT_TIERS["item"][:3], "id|code", _EVENT_TIERS["item"][3]],
    "title": [*_EVENT_TIERS["title"][:2], "name|label", *_EVENT_TIERS["title"][2:], "producttype"],
    "category": [f"({_ITEM}|main|sub)?(categor(y|ies)|genres?|department|subjects?|section)"],
}
_OTHER_NAMES = "name|like[sd]|favou?rites?|borrowed|bought|purchases"
_YES_NO = (
    "(is|has|was)?(liked?|recommended|label|target|click(ed)?|purchased?|bought|buy|watched|read"
    "|interact(ion|ed)|positive|response|feedback|favou?rited?)"
)
_REVIEW_TEXT = "text|body|review|review(text|body)"


@lru_cache(4096)
def plain(name: str) -> str:
    """A name without its case, accents, punctuation, a unit in brackets or a type after a colon."""
    name = re.sub(r"(?<=\w)\s*[(\[][^(\[]*[)\]]\s*$", "", name[:200])
    return letters_of(re.sub(r":(token|float)(_seq)?$", "", name))


def _matching(pattern: str, header: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(header) if re.fullmatch(pattern, plain(name))]


def candidates(
    role: str, header: Sequence[str], catalogue: bool = False, most: int | None = None
) -> list[list[int]]:
    """The columns that could have a role, by the first `most` of its tiers or by all."""
    tiers = (_CATALOGUE_TIERS if catalogue else _EVENT_TIERS).get(role, [])[:most]
    if role == "title" and not catalogue and _matching(_REVIEW_TEXT, header):
        tiers = [tier for tier in tiers if tier != _TITLE]  # It is the review's own title.
    found = [_matching(tier, header) for tier in tiers]
    if role in ("item", "title"):  # A StockCode is an item's, but its stock is an amount.
        others = [[place for place in tier if not is_stock(header[place])] for tier in found]
        found = others if any(others) or catalogue or role == "title" else found
    if any("." in name for name in header):  # By the last step of a path, or by the last two.
        last, last_two = (
            [".".join(name.split(".")[-steps:]) for name in header] for steps in (1, 2)
        )
        found += [sorted({*_matching(tier, last), *_matching(tier, last_two)}) for tier in tiers]
    return found


def is_id_of_user_or_item(name: str) -> bool:
    return bool(_matching(_EVENT_TIERS["user"][0], [name])) or is_id_of_item(name)


def is_id_of_item(name: str) -> bool:
    return bool(_matching(_EVENT_TIERS["item"][1], [name]))


def is_anonymous(name: str) -> bool:
    return bool(_matching(_ANONYMOUS, [name.rpartition(".")[2]]))


def is_name_of_item(name: str) -> bool:
    return bool(_matching(_EVENT_TIERS["title"][0], [name]))


def could_label(role: str, name: str) -> bool:
    """Whether a grid's axis of this name is one of users, or of items."""
    return is_usual(role, name) or is_usual("order" if role == "user" else "title", name)


def names_a_copy(name: str) -> bool:
    return bool(re.fullmatch(".*barcode|(copy|accession).*|itemn(o|umber)", plain(name)))


def may_name_kinds(name: str) -> bool:
    """Whether a column of this name holds kinds of event, if its values are words for them."""
    vague = (
        "(transaction|loan|payment|circulation|item)?(type|kind|status|state)|activity|operation"
    )
    return bool(re.fullmatch(vague, plain(name)))


def may_name_plays(name: str) -> bool:
    return plain(name) in ("weight", "count", "frequency", "times")


def is_surely_of_an_item(name: str) -> bool:
    """Whether a column of this name says nothing of a customer, even in a table of orders."""
    return bool(
        re.fullmatch(f"({_ITEM}|unit)?(price|cost|margin|brand|vendor|author)", plain(name))
    )


def is_stock(name: str) -> bool:
    level = "(in)?stock|(variant)?inventory|onhand|available|(lager)?bestand|voorraad"
    return bool(
        re.fullmatch(f"(qty|quantity|units)?({level})(qty|quantity|level|count)?", plain(name))
    )


def is_amount(name: str) -> bool:
    return is_stock(name) or plain(name).endswith(("price", "margin"))


def is_personal(name: str) -> bool:
    """Whether a column of this name has people, or their details."""
    details = "(billing|shipping|delivery)?(address\\d?|street|phone|email)|(billing|shipping)name"
    return is_usual("user", name) or bool(re.fullmatch(details, plain(name)))


def is_ranked_item(name: str) -> bool:
    """As in a wide table of ours, which has a column of items for each rank."""
    return bool(re.fullmatch(r"item\d+", plain(name)))


def is_of_an_id_list(name: str) -> bool:
    return (
        is_usual("user", name)
        or is_stock(name)
        or is_usual("quantity", name)
        or is_ranked_item(name)
    )


def is_usual(role: str, name: str) -> bool:
    return any(candidates(role, [name]))


@lru_cache(4096)
def is_known(name: str, catalogue: bool) -> bool:
    # An item may well be called "Order" or "Action".
    roles = _CATALOGUE_TIERS if catalogue else _EVENT_TIERS.keys() - {"order", "kind"}
    usual = any(any(candidates(role, [name], catalogue)) for role in roles)
    usual = usual or (catalogue and (is_amount(name) or is_surely_of_an_item(name)))
    return usual or like_an_id(name) or bool(re.fullmatch(_OTHER_NAMES, plain(name)))


def is_surely_a_name(name: str) -> bool:
    return is_usual("user", name) or bool(re.search(r"(_|\b|[a-z])I[dD]$|_id$", name.strip()))


def like_an_id(name: str) -> bool:
    """Whether a name ends as ids do, and is not that of an order, a store or the like."""
    word = plain(name)
    marked = re.search(
        r"([a-z]I[dD]|[\W_](?i:id|code|sku)|[a-z]Code|^[a-z]{4,}id|^[A-Z]{3,}ID)\W*$", name
    )
    return (
        bool(marked)
        and not names_no_item(name)
        and not word.endswith(("paid", "valid"))
        and len(name.split()) < 4
    )


def names_no_item(name: str) -> bool:
    return bool(re.fullmatch(f"{_OTHER_ID}{_ID}?", plain(name))) or is_usual("user", name)


def is_yes_no(name: str) -> bool:
    return bool(re.fullmatch(_YES_NO, plain(name)))
