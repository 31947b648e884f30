"""The workspace in the address bar.

A script is no part of a link. The server keeps it, and the address holds only a key, which means something to the
same browser alone, and only while it has the token.
"""

from collections import OrderedDict
from collections.abc import Mapping
from urllib.parse import urlencode

from pages.widgets.hosting import visitor_access
from pages.widgets.state.visitor import Visitor
from tfdata_playground.engine.plain.targets import Script
from tfdata_playground.errors import PlaygroundError
from tfdata_playground.lessons.lesson_file import SCRIPTS
from tfdata_playground.limits import MAX_ADDRESS_LENGTH
from tfdata_playground.views import links
from tfdata_playground.views.links import PAGES
from tfdata_playground.workspace.desk import Desk

SCRIPT_PARAMETER = "script"
MOST_KEPT = 2000
Pair = tuple[Script | None, Script | None]
"""The one being edited, and the pinned one."""
_kept: OrderedDict[tuple[object, str], Pair] = OrderedDict()


def read(who: Visitor, query: Mapping[str, str], page: str) -> Desk | None:
    """What an address holds, if it holds a link. What is wrong with it becomes the notice."""
    if links.PARAMETER not in query:
        return None
    try:
        workspace = links.decode(query[links.PARAMETER])
    except PlaygroundError as error:
        who.notice = f"{error} The chain below is not the link's."
        who.address.damaged = who.history.revision
        return None
    script, pinned = _scripts(who, query.get(SCRIPT_PARAMETER))
    if lesson := who.teaching.lesson_of(workspace):
        script = script or SCRIPTS.get(lesson.steps[workspace.view.lesson_step].scene.script)
    desk = Desk(**dict(workspace), script=script, pinned_script=pinned)
    return desk.viewed({"tab": PAGES[page].stored_tab(workspace.view.tab)})


def query_of(who: Visitor) -> str | None:
    """`None` leaves the address as it is: a damaged link stays to be repaired, and one too long would not load."""
    desk = who.history.desk
    query = {links.PARAMETER: links.encode(desk)}
    if who.address.damaged == who.history.revision or len(query[links.PARAMETER]) > MAX_ADDRESS_LENGTH:
        return None
    edited, pinned = (each if each and each.opened else None for each in (desk.script, desk.pinned_script))
    if edited or pinned:
        query[SCRIPT_PARAMETER] = _keep((edited, pinned))
    return f"?{urlencode(query)}"


def _keep(scripts: Pair) -> str:
    key = f"{hash(scripts) % 2**48:012x}"
    entry = visitor_access().uploads, key  # each browser has a folder of its own
    _kept[entry] = scripts
    _kept.move_to_end(entry)
    if len(_kept) > MOST_KEPT:
        _kept.popitem(last=False)
    return key


def _scripts(who: Visitor, key: str | None) -> Pair:
    if key is None:
        return None, None
    access = visitor_access()
    if access.runs_scripts and (scripts := _kept.get((access.uploads, key))):
        return scripts
    who.notice = (
        "The script that was open here is gone: the app was restarted, or this is another browser. "
        "Open it again under Your script."
    )
    return None, None
