"""A survey of orders as data, for `--json`."""

from typing import Any

from tfdata_playground.views.orders.constraints import constraints
from tfdata_playground.views.orders.request import Judged, OrderSurvey
from tfdata_playground.views.orders.verdict import reason


def survey_data(survey: OrderSurvey) -> dict[str, Any]:
    handles = {link.key: link.handle for link in survey.chain}
    found = constraints(survey)

    def named(judged: Judged) -> list[str]:
        return [handles[key] for key in survey.chosen_in(judged)]

    return {
        "stages": [
            {"id": link.handle, "name": link.name} for link in survey.chain if link.key in survey.chosen
        ],
        "orders": [
            {
                "stages": named(each),
                "outcome": each.outcome,
                "rules": list(each.rules),
                "failure": each.failure or None,
                "not_checked": [{"rule": item.rule, "reason": item.reason} for item in each.not_checked],
                "other_data": each.differs,
                "ran": each.ran,
            }
            for each in survey.judged
        ],
        "constraints": [
            {
                "first": handles[each.first],
                "then": handles[each.then],
                "reason": reason(survey, each),
                "kept": named(each.kept),
                "broken": named(each.broken),
            }
            for each in found
        ],
        "sampling": list(survey.sampling),
        "seconds": survey.seconds,
    }
