"""The order in which elements go into the last shuffle, leave it and reach the end."""

from tfdata_playground.engine.graph.labels import label_origin
from tfdata_playground.engine.graph.ops import carries_data, main_path
from tfdata_playground.engine.loading.session import Session
from tfdata_playground.engine.plain.task import answer
from tfdata_playground.engine.watching.guards import checked_chain
from tfdata_playground.views.shuffle.probe.order import OrderReader, as_epochs, last_shuffle
from tfdata_playground.views.shuffle.request import BufferRun, WatchBuffer


@answer.register
def run(_: WatchBuffer, session: Session) -> BufferRun:
    chain = checked_chain(session)
    shuffle = last_shuffle(chain)
    if shuffle is None or not carries_data(shuffle):
        return BufferRun()
    reader, above_end = OrderReader(session), main_path(chain.end)[::-1].index(shuffle)
    passes = [reader.read(reader.dataset(above_end=place)) for place in (above_end + 1, above_end, 0)]
    places = as_epochs(passes, reader, label_origin(shuffle) is not None)
    return BufferRun(shuffle.args["buffer_size"], tuple(places), chain.end.batch_dims > 0, passes[0].complete)
