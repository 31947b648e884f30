"""The first elements of the untouched pipeline, whole."""

import itertools
from typing import Any

from tfdata_playground.engine.buffers import check_buffers
from tfdata_playground.engine.requests import TakeElements
from tfdata_playground.engine.session import Session
from tfdata_playground.engine.values import to_plain


def run(request: TakeElements, session: Session) -> list[Any]:
    chain = session.chain()
    values = []
    check_buffers(chain, chain.stages, session.memory_bytes)
    for element in itertools.islice(session.untouched(chain), request.count):
        session.check()
        values.append(to_plain(element))
    return values
