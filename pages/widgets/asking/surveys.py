"""The visitor's latest survey of orders. It serves for as long as their chain is one of those orders."""

from dataclasses import dataclass
from typing import Any

from pages.widgets.state.visitor import Visitor
from tfdata_playground import server
from tfdata_playground.subject import DocumentSubject, Editable
from tfdata_playground.views.orders.moves import keys_of, moves_between
from tfdata_playground.views.orders.request import Keys, OrderSurvey, SurveyOrders
from tfdata_playground.workspace.answers import Answer


@dataclass(frozen=True)
class Known:
    subject: Editable
    request: SurveyOrders
    survey: OrderSurvey
    current: Keys
    """The order of the chain being edited."""


def known(who: Visitor, answer: Answer[Any]) -> Known | None:
    if who.work.surveyed is None:
        return None
    subject, request = who.work.surveyed
    job = server.current().scheduler.finished(request)
    if job is None or job.failure or job.result is None:
        return None
    survey, current = job.result, order_of(answer, job.result)
    if survey.find(current) is None:
        return None
    moves = moves_between(keys_of(survey.chain), current, survey.chain)
    return Known(subject, request, survey, current) if subject.becomes(answer.side.subject, moves) else None


def order_of(answer: Answer[Any], survey: OrderSurvey) -> Keys:
    """A script's order is known only once it has run."""
    subject = answer.side.subject
    if isinstance(subject, DocumentSubject):
        keys = [node.id for node in subject.pipeline.chain()]
    else:
        keys = [stage.key for stage in answer.stages]
    return tuple(key for key in keys if key in survey.labels)
