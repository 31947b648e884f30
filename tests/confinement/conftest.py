import contextlib

import pytest

from confinement.systems import prefix, scheduler_under


@pytest.fixture(scope="package")
def scheduler_of(tmp_path_factory):
    started = {}
    with contextlib.ExitStack() as stack:

        def of(system):
            if system not in started:
                folder = tmp_path_factory.mktemp("system")
                started[system] = stack.enter_context(scheduler_under(prefix(system), folder))
            return started[system]

        yield of
