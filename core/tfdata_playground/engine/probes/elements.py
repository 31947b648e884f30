"""The first elements of the untouched pipeline, whole."""

import itertools
from typing import Any

from tfdata_playground.engine.guards import checked_chain
from tfdata_playground.engine.requests import TakeElements
from tfdata_playground.engine.session import Session
from tfdata_playground.engine.values import to_plain


def run(request: TakeElements, session: Session) -> list[Any]:
    chain = checked_chain(session)
    values = []
    for element in itertools.islice(session.untouched(chain), request.count):
        session.check()
        values.append(to_plain(element))
    return values
