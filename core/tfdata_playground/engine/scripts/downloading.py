"""The calls by which a script downloads. Those of a mapped function are part of the pipeline, and are left alone."""

import contextvars
import functools
import http.client
import os
import sys
import tarfile
import urllib.request
import urllib.response
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

from tfdata_playground.confinement.downloads import Downloader, HttpReply, Status, StoredReply
from tfdata_playground.engine.scripts import hooks
from tfdata_playground.engine.scripts.run import ScriptRun
from tfdata_playground.limits import DOWNLOAD_SILENCE_SECONDS

Original = Callable[..., Any]
_downloads: Downloader | None = None
_asking = contextvars.ContextVar("asking", default=False)
"""A redirect makes the same call again."""


def use(downloads: Downloader) -> None:
    """For the rest of this process's life."""
    global _downloads
    _downloads = downloads


def status() -> Status | None:
    return _downloads.status if _downloads else None


@hooks.before(
    "tensorflow_datasets:core.DatasetBuilder.download_and_prepare",
    "huggingface_hub:hf_hub_download",
    "huggingface_hub:snapshot_download",
    "datasets:load_dataset",
    *(f"kagglehub:{kind}_download" for kind in ("dataset", "competition", "model")),
    "torch:hub.download_url_to_file",
    *(
        f"sklearn.datasets:fetch_{name}"
        for name in ("openml", "california_housing", "20newsgroups", "covtype")
    ),
)
def _fill_a_cache(_: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> Any:
    if _downloads is None:
        return original(*args, **kwargs)
    with _downloads.kept(original.__name__):
        return original(*args, **kwargs)


@hooks.before(*hooks.in_keras("utils.get_file"))
def _get_file(run: ScriptRun, original: Original, *args: Any, **kwargs: Any) -> Any:
    names = original.__globals__
    for name in names.keys() & {"extract_archive", "_extract_archive"}:
        if not isinstance(names[name], functools.partial):
            names[name] = functools.partial(_unpack_once, names[name])
    return _fill_a_cache(run, original, *args, **kwargs)


def _unpack_once(unpack: Original, archive: str, folder: str = ".", *args: Any, **kwargs: Any) -> Any:
    """Keras unpacks on each call, over the files of the call before."""
    sizes = {}
    if os.path.isdir(folder) and tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            sizes = {member.name: member.size for member in tar if member.isfile()}
    elif os.path.isdir(folder) and zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            sizes = {member.filename: member.file_size for member in zipped.infolist() if not member.is_dir()}
    paths = {os.path.join(folder, name): size for name, size in sizes.items()}
    if paths and all(os.path.isfile(path) and os.path.getsize(path) == size for path, size in paths.items()):
        return True
    return unpack(archive, folder, *args, **kwargs)


@hooks.before("urllib.request:OpenerDirector.open")
def _with_urllib(
    _: ScriptRun, original: Original, opener: Any, fullurl: Any, data: Any = None, timeout: Any = None
) -> Any:
    request = urllib.request.Request(fullurl) if isinstance(fullurl, str) else fullurl
    seconds = timeout if isinstance(timeout, int | float) else None
    if data is not None or not _is_download(request.get_method(), request.full_url):
        return original(opener, fullurl, data, seconds)

    def ask() -> HttpReply:
        response = original(opener, request, None, seconds or DOWNLOAD_SILENCE_SECONDS)
        return HttpReply(response, response.status, response.url, response.headers.items(), response.read1)

    got = _fetch(request.full_url, dict(request.header_items()), ask)
    if isinstance(got, HttpReply):
        return got.response
    headers = http.client.HTTPMessage()
    for name, value in got.headers:
        headers[name] = value
    response = urllib.response.addinfourl(got.body.open("rb"), headers, got.url, 200)
    vars(response).update(getheader=headers.get, getheaders=headers.items, reason="OK")
    return response


@hooks.before("requests:Session.send")
def _with_requests(_: ScriptRun, original: Original, session: Any, request: Any, **settings: Any) -> Any:
    if not _is_download(request.method, request.url):
        return original(session, request, **settings)

    def ask() -> HttpReply:
        timeout = settings.get("timeout") or DOWNLOAD_SILENCE_SECONDS
        response = original(session, request, **{**settings, "stream": True, "timeout": timeout})
        read = functools.partial(response.raw.read, decode_content=False)
        return HttpReply(response, response.status_code, response.url, list(response.headers.items()), read)

    got = _fetch(request.url, request.headers, ask)
    if isinstance(got, HttpReply):
        return got.response
    raw = sys.modules["urllib3"].HTTPResponse(
        got.body.open("rb"), got.headers, 200, reason="OK", preload_content=False, decode_content=False
    )
    response = session.get_adapter(request.url).build_response(request, raw)
    response.url = got.url
    return response


def _is_download(method: str, url: str) -> bool:
    return bool(_downloads) and method == "GET" and url.startswith(("http:", "https:")) and not _asking.get()


def _fetch(url: str, headers: Mapping[str, str], ask: Callable[[], HttpReply]) -> StoredReply | HttpReply:
    assert _downloads is not None
    token = _asking.set(True)
    try:
        return _downloads.fetch(url, headers, ask)
    finally:
        _asking.reset(token)
