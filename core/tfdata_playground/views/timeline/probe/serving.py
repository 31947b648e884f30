"""The pipeline behind a tf.data service: its throughput, its duplicates, and the death of a worker."""

import contextlib
import queue
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tfdata_playground import words
from tfdata_playground.engine.graph.arrays import digest
from tfdata_playground.engine.graph.chain import Chain
from tfdata_playground.engine.graph.explain import last_line
from tfdata_playground.engine.graph.kinds import Ids, Kind
from tfdata_playground.engine.graph.ops import Op, endless, main_path, upstream
from tfdata_playground.engine.graph.values import arrays_of
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.runs import Rung
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.source.origins import Dataset
from tfdata_playground.engine.timing.service import local_service, service
from tfdata_playground.engine.timing.stopwatch import lap
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.views.timeline.request import Delivery, Serve, Served

CONNECT_SECONDS, SILENCE_SECONDS, LAP_SECONDS = 3, 15, 0.8
MOURNING_SECONDS = 4
"""How long an epoch is given to end after a worker was killed. The dispatcher misses it well within this."""
FEWEST_TIMED = 9
MOST_COMPARED = 3_000
POLICIES = ("OFF", "DYNAMIC")


class _Silent(PlaygroundError):
    pass


@answer.register
def run(request: Serve, session: Session) -> Served:
    chain = checked_chain(session)
    end = chain.by_key[request.stage].op if request.stage else chain.end
    if python := next((op for op in upstream(end) if op.function and op.function.runs_python), None):
        raise PlaygroundError(
            f"{python.name} runs Python code, which cannot be sent to a service's workers. Use TensorFlow's own ops."
        )
    trial = _Trial(session, chain, end)
    rates = [Rung.of("no service", [trial.rate(lambda: trial.dataset(end).repeat()) for _ in range(2)])]
    if request.address:
        _check_reachable(request.address)
        rates.append(trial.served_rate(request.address, request.address))
        return Served(rates, end.batch_dims > 0, trial.deliveries(request.address), None)
    with local_service(request.workers) as local:
        for count in range(1, request.workers + 1):
            session.report(progress=0.7 * count / (request.workers + 1))
            local.add_worker()
            rates.append(trial.served_rate(local.address, words.count(count, "worker")))
        session.report(progress=0.75)
        deliveries = trial.deliveries(local.address)
        session.report(progress=0.9)
        death = (
            trial.delivery(local.address, "DYNAMIC", local.serving[-1].kill)
            if deliveries and count > 1
            else None
        )
    return Served(rates, end.batch_dims > 0, deliveries, death)


def _check_reachable(address: str) -> None:
    host, _, port = address.removeprefix("grpc://").rpartition(":")
    if not host or not port.isdecimal() or int(port) > 65_535:
        raise PlaygroundError(f"a dispatcher's address is host:port, but this is {address!r}.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise PlaygroundError(
            f"no dispatcher answers at {address}: {getattr(error, 'strerror', None) or error}."
        ) from None


class _Trial:
    def __init__(self, session: Session, chain: Chain, end: Op) -> None:
        self._session, self._chain, self._end = session, chain, end
        # Examples are told apart by their values, so those are taken before anything random, batched or repeated.
        changing = [
            op
            for op in main_path(end)
            if op.is_a(Ids.BATCH, Kind.REPEAT) or (op.is_a(Kind.MAP) and op.traced.draws)
        ]
        earlier = main_path(changing[0])[:-1] if changing else main_path(end)
        whole_stages = [op for op in earlier if not changing or op.key != changing[0].key]
        self._examples = (whole_stages or earlier)[-1]  # a Keras utility is one stage, with its batch
        self._expected: Counter[str] | None = None

    def dataset(self, op: Op) -> Dataset:
        return self._session.fresh(self._chain, op)

    def rate(self, make: Callable[[], Dataset]) -> float:
        """Elements a second, after those that were waiting in buffers."""
        watch = lap(self._session, self._elements(make), LAP_SECONDS, FEWEST_TIMED)
        if len(watch.ticks) < FEWEST_TIMED:
            raise PlaygroundError("it gives no elements, so there is nothing to serve.")
        return watch.rate(skipped=len(watch.ticks) // 3)

    def served_rate(self, address: str, name: str) -> Rung:
        return Rung.of(
            name,
            [self.rate(lambda: _served(self.dataset(self._end).repeat(), address, "OFF")) for _ in range(2)],
        )

    def deliveries(self, address: str) -> list[Delivery]:
        """Empty if an epoch is too long to compare."""
        if endless(self._examples) or self._examples.cardinality > MOST_COMPARED:
            return []
        self._expected = Counter(
            digest(arrays_of(x)) for x in self.dataset(self._examples).take(MOST_COMPARED + 1)
        )
        return (
            [self.delivery(address, policy) for policy in POLICIES]
            if self._expected.total() <= MOST_COMPARED
            else []
        )

    def delivery(self, address: str, policy: str, kill: Callable[[], None] | None = None) -> Delivery:
        """One epoch. `kill` is called when a quarter of it has come."""
        assert self._expected is not None
        expected, got, ended = self._expected, Counter[str](), True
        elements = self._elements(
            lambda: _served(self.dataset(self._examples), address, policy),
            MOURNING_SECONDS if kill else SILENCE_SECONDS,
        )
        try:
            for number, element in enumerate(elements):
                got[digest(arrays_of(element))] += 1
                if kill and number == expected.total() // 4:
                    kill()
        except _Silent:
            if not (kill and got):
                raise
            ended = False
        return Delivery(
            policy, expected.total(), got.total(), (got - expected).total(), (expected - got).total(), ended
        )

    def _elements(self, make: Callable[[], Dataset], time_budget: float = SILENCE_SECONDS) -> Iterator[Any]:
        """Read on another thread, because a service that does not answer is waited for without end."""
        arrived: queue.Queue[Any] = queue.Queue(1)
        unwanted, end = threading.Event(), object()

        def read() -> None:
            try:
                for element in make():
                    while not unwanted.is_set():
                        with contextlib.suppress(queue.Full):
                            arrived.put(element, timeout=0.05)
                            break
                    if unwanted.is_set():
                        return
                arrived.put(end)
            except Exception as error:
                arrived.put(error)

        threading.Thread(target=read, daemon=True).start()
        try:
            while (element := arrived.get(timeout=time_budget)) is not end:
                self._session.check()
                if isinstance(element, Exception):
                    cause = last_line(
                        element.message if isinstance(element, tf.errors.OpError) else str(element)
                    )
                    raise PlaygroundError(f"the service failed: {cause}")
                yield element
        except queue.Empty:
            raise _Silent(
                f"the service gave nothing for {time_budget:g} s. It may have no workers, or be no dispatcher."
            ) from None
        finally:
            unwanted.set()


def _served(dataset: Dataset, address: str, policy: str) -> Dataset:
    return dataset.apply(service.distribute(service.ShardingPolicy[policy], address, compression=None))
