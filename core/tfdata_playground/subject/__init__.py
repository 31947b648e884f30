"""The pipeline that is being looked at."""

from tfdata_playground.subject.base import Shown, Subject
from tfdata_playground.subject.kinds import DocumentSubject, Editable, Group, LiveSubject, ScriptSubject

__all__ = ["DocumentSubject", "Editable", "Group", "LiveSubject", "ScriptSubject", "Shown", "Subject"]
