"""The pipeline that is being looked at, and every request that can be made about it."""

from tfdata_playground.subject.base import RunSettings, Subject
from tfdata_playground.subject.kinds import DocumentSubject, Editable, Group, LiveSubject, ScriptSubject

__all__ = ["DocumentSubject", "Editable", "Group", "LiveSubject", "RunSettings", "ScriptSubject", "Subject"]
