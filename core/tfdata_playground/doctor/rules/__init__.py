"""One file for each rule. Importing a file registers its rule."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable

from tfdata_playground import words
from tfdata_playground.doctor import rule
from tfdata_playground.doctor.findings import FULL_PASS, SEVERITIES
from tfdata_playground.errors import PlaygroundError

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

RULES = dict(sorted(rule.RULES.items(), key=lambda item: SEVERITIES.index(item[1].severity)))
"""By id: errors, then warnings, then notes."""


def known_ids(names: Iterable[str]) -> frozenset[str]:
    ids = frozenset(name.strip() for name in names) - {""}
    for name in sorted(ids - RULES.keys() - {FULL_PASS}):
        close = difflib.get_close_matches(name, RULES, 1)
        hint = f"Did you mean {close[0]}?" if close else f"The rules are {', '.join(RULES)}."
        raise PlaygroundError(f"There is no rule {words.shorten(name, 40)!r}. {hint}")
    return ids
