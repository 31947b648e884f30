"""Which Datasets a script has to show. No element is read."""

from tfdata_playground.engine.requests import FindOutputs
from tfdata_playground.engine.session import Session


def run(request: FindOutputs, session: Session) -> tuple[str, ...]:
    return tuple(session.chain().ends)
