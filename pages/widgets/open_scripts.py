"""The scripts that are open in browsers' tabs, kept in the server so that a reload finds them again.

The address holds only a key, which means something to the same browser alone, and only while it has the token.
"""

from collections import OrderedDict

import streamlit as st

from pages.widgets.hosting import visitor_access
from pages.widgets.state import Visitor
from tfdata_playground.jobs.requests import Script

PARAMETER = "script"
MOST_KEPT, KEY_LENGTH = 200, 12
Pair = tuple[Script | None, Script | None]
"""The one being edited, and the pinned one."""
_kept: OrderedDict[tuple[object, str], Pair] = OrderedDict()


def _keep(key: str, scripts: Pair) -> None:
    entry = visitor_access().uploads, key  # each browser has a folder of its own
    _kept[entry] = scripts
    _kept.move_to_end(entry)
    if len(_kept) > MOST_KEPT:
        _kept.popitem(last=False)


def _find(key: str) -> Pair | None:
    access = visitor_access()
    return _kept.get((access.uploads, key)) if access.runs_scripts else None


def restore(who: Visitor) -> None:
    """On a visitor's first run. A file that has changed meanwhile is read again by `script_bar`."""
    key = st.query_params.get(PARAMETER)
    if key is None or who.runs or who.workspace.script or who.workspace.pinned_script:
        return
    if scripts := _find(key):
        who.workspace = who.workspace.model_copy(update={"script": scripts[0], "pinned_script": scripts[1]})
    else:
        who.notice = (
            "The script that was open here is gone: the app was restarted, or this is another browser. "
            "Open it again under Your script."
        )


def write_address(who: Visitor) -> None:
    desk = who.workspace
    own = [script if script and script.opened else None for script in (desk.script, desk.pinned_script)]
    if not any(own):
        st.query_params.pop(PARAMETER, None)
        return
    key = who.id[:KEY_LENGTH]
    _keep(key, (own[0], own[1]))
    if st.query_params.get(PARAMETER) != key:
        st.query_params[PARAMETER] = key
