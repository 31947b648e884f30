"""The first elements of the untouched pipeline, whole."""

import itertools
from typing import Any

from tfdata_playground.engine.graph.values import to_plain
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.build.request import TakeElements


@answer.register
def run(request: TakeElements, session: Session) -> list[Any]:
    chain = checked_chain(session)
    values = []
    for element in itertools.islice(session.untouched(chain), request.count):
        session.check()
        values.append(to_plain(element))
    return values
