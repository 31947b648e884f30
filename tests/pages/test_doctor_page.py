"""What the Doctor page says of the landing chain."""

from pages.doctor import invitation
from tfdata_playground.doctor.findings import Diagnosis, NotChecked
from tfdata_playground.subject.base import Shown


def test_only_a_whole_and_clean_check_calls_the_order_right():
    def vouches(diagnosis, stale=False):
        return "right order" in invitation(Shown(diagnosis, None, [], stale))

    assert vouches(Diagnosis(checked=["frozen-order"]))
    assert not vouches(Diagnosis(checked=["frozen-order"]), stale=True)
    assert not vouches(Diagnosis(findings=["a finding"]))
    assert not vouches(Diagnosis(not_checked=[NotChecked("frozen-order", "no time")]))
    assert not vouches(Diagnosis(ignored=["frozen-order"]))
