"""The first elements of the untouched pipeline, whole."""

import itertools
from typing import Any

from tfdata_playground.engine.graph.values import to_plain
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.build.request import TakeElements

FIRST_REPORT_SECONDS, REPORT_SPACING = 0.2, 1.3
"""Each report holds all of the elements so far, so they come further and further apart."""


@answer.register
def run(request: TakeElements, session: Session) -> list[Any]:
    chain = checked_chain(session)
    values, next_report = [], FIRST_REPORT_SECONDS
    for element in itertools.islice(session.untouched(chain), request.count):
        values.append(to_plain(element))
        if session.elapsed > next_report:
            session.report(values)  # the limit may end this process while it waits for the next
            next_report = session.elapsed * REPORT_SPACING
        session.check()
    return values
