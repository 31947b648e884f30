"""Which Datasets a script has to show. No element is read."""

from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.requests import FindOutputs


def run(request: FindOutputs, session: Session) -> tuple[str, ...]:
    return tuple(session.chain().ends)
