"""Models for the command line and the service, which take data and saved models alike."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from alsoliked.errors import FileError, OptionError
from alsoliked.files import PathLike, locked
from alsoliked.model import container
from alsoliked.model.erasures import Erasures
from alsoliked.model.model import Model, load
from alsoliked.model.settings import split_options


def open_source(source: str, options: Mapping[str, Any], mapped: bool = True) -> Model:
    """A saved model; or data, for which each query works out only the rows that it needs."""
    if container.is_model(source):
        for name in sorted(options.keys() - {"threads"}):
            raise OptionError(
                f"{source} is a saved model, so `{name}` is already settled. To change it, fit "
                f"again from the data{', or run update' * (name == 'catalogue')}."
            )
        return load(source, threads=options.get("threads"), mapped=mapped)
    from alsoliked.model import fitting

    return Model(fitting.prepare(source, *split_options(options), Erasures()))


def erasures_in(path: PathLike) -> Erasures:
    """Those of the model that a fit is about to replace, so that the erased stay erased."""
    if not container.is_model(path):
        return Erasures()
    status = os.stat(path)
    version = status.st_ino, status.st_mtime_ns, container.stated_checksum(path)
    return _erasures_in(os.fspath(path), version)


@lru_cache(1)
def _erasures_in(path: str, version: object) -> Erasures:
    """A fit asks before and after, and checking a large file takes a while."""
    try:
        return Erasures(container.read(path)[0]["erasures"])
    except FileError as error:
        # The facts are written twice, near each end of the file, so one copy usually survives.
        copies = re.findall(rb'"erasures": (\{[{}\w\s":,.+]*\}), "arrays"', Path(path).read_bytes())
        found = []
        for copy in copies:
            with suppress(ValueError):
                found.append(Erasures(json.loads(copy)))
        if not found:
            raise FileError(
                f"{error} Its erasures cannot be read, so it is not replaced: delete it first, "
                "and forget those users again."
            ) from None
        return found[0] | found[-1]


def save_keeping_erasures(model: Model, path: PathLike) -> None:
    """Replace a model file, without undoing an erasure made in it while the new one was fitted."""
    with locked(path):
        without_erased(model, erasures_in(path)).save(path)


def without_erased(model: Model, erasures: Erasures) -> Model:
    """The model with these erasures applied; the same object if it has them all."""
    from alsoliked.model import editing

    new = erasures - model._fitted.erasures
    return model._refit(editing.purged(editing.books_of(model._fitted), new)) if new else model
