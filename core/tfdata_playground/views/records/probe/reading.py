"""The jobs that read TFRecord files. They need no TensorFlow, so they run in a worker or in a command's process."""

from tfdata_playground.engine.plain.task import Task, answer
from tfdata_playground.tfrecord.inspection import Inspection, inspect
from tfdata_playground.tfrecord.repair import Repaired, repair
from tfdata_playground.views.records.request import CheckRecords, PeekRecords, RepairRecords, ViewRecord
from tfdata_playground.views.records.viewing import RecordView, view_record


@answer.register
def peek(request: PeekRecords, task: Task) -> Inspection:
    return inspect(request.files, True, task.advance)


@answer.register
def check(request: CheckRecords, task: Task) -> Inspection:
    return inspect(request.files, False, task.advance)


@answer.register
def view(request: ViewRecord, task: Task) -> RecordView:
    return view_record(request.mark, request.number, request.max_pixels)


@answer.register
def copy_intact(request: RepairRecords, task: Task) -> Repaired:
    return repair(request.source, request.destination, task.advance)
