"""What our users' columns are usually called.

Each role has tiers of names, the surest first. Two columns in a role's best tier are ambiguous.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence

from alsoliked.likes.fields import INPUT_FIELDS

_ID = "(id|ids|no|nr|num|number|code|key|ref|uuid|idx|index|barcode)"
_USER = (
    "(user|customer|cust|client|member|reviewer|household|patron|borrower|reader|visitor|shopper"
    "|buyer|subscriber|listener|viewer|player|person|student|cardholder|account"
    "|kunden?|klant|cliente|usuario|utilisateur)"
)
_ITEM = (
    "(item|product|prod|book|movie|film|artist|track|song|album|article|game|stock|video|show"
    "|anime|business|venue|course|recipe|lineitem"
    "|artikel|produkt|produit|producto|ware|buch|boek|livre|libro|articulo)"
)
_EVENT = (
    "(order|invoice|purchase|loan|review|event|transaction|created?|rating|rated|checkout|borrow"
    "|borrowed|issue|issued|sale|visit|liked?|purchased|ordered|played|watched|viewed)"
)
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
    "|factura)"
)

_TITLE = "title|titel|titre|titulo"
# What the headers in the schema of events may name in braces.
_WORDS = {"item": _ITEM, "event": _EVENT, "when": _WHEN, "other_date": _OTHER_DATE}

_EVENT_TIERS = {
    "user": [
        f"{_USER}{_ID}|uid|id{_USER}",
        f"{_USER}s?",
        f"{_USER}(name|email)|email(address)?|(library)?card(no|number)",
    ],
    "item": [
        "parentasin",
        f"{_ITEM}({_ID}|sku)|id{_ITEM}|iid|sku(id|code)?|asin|isbn|isbn13",
        "isbn10|upc|ean|gtin|barcode",
        f"{_ITEM}s?",
    ],
    **{
        name: [pattern.format(**_WORDS) for pattern in field.headers]
        for name, field in INPUT_FIELDS.items()
    },
    "title": [
        f"{_ITEM}(title|name)",
        _TITLE,
        f"{_ITEM}s?",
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
_REVIEW_TEXT = "text|body|review|review(text|body)"


def plain(name: str) -> str:
    """A name without its case, accents, punctuation or a unit in brackets."""
    name = re.sub(r"(?<=\w)\s*[(\[][^(\[]*[)\]]\s*$", "", name[:200])
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", name).casefold())


def _matching(pattern: str, header: Sequence[str]) -> list[int]:
    return [place for place, name in enumerate(header) if re.fullmatch(pattern, plain(name))]


def candidates(role: str, header: Sequence[str], catalogue: bool = False) -> list[list[int]]:
    """The columns that could have a role, tier by tier."""
    tiers = (_CATALOGUE_TIERS if catalogue else _EVENT_TIERS).get(role, [])
    if role == "title" and not catalogue and _matching(_REVIEW_TEXT, header):
        tiers = [tier for tier in tiers if tier != _TITLE]  # It is the review's own title.
    return [_matching(tier, header) for tier in tiers]


def is_usual(role: str, name: str) -> bool:
    return any(candidates(role, [name]))


def is_known(name: str, catalogue: bool) -> bool:
    roles = _CATALOGUE_TIERS if catalogue else _EVENT_TIERS
    usual = any(any(candidates(role, [name], catalogue)) for role in roles)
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
    return plain(name) in ("like", "liked", "isliked", "recommended", "isrecommended")
