"""The pipeline that is being looked at, and every request that can be made about it."""

from tfdata_playground.subject.base import Subject
from tfdata_playground.subject.kinds import DocumentSubject, Editable, Group, LiveSubject, ScriptSubject
from tfdata_playground.views.timeline.request import RunSettings

__all__ = ["DocumentSubject", "Editable", "Group", "LiveSubject", "RunSettings", "ScriptSubject", "Subject"]
