"""Fetching a named set's file, and saying why if that fails."""

import logging
import time
from pathlib import Path
from typing import Any

PAUSES = (1.0, 3.0, 9.0)
"""The seconds before each further attempt, if the server is busy or the transfer breaks off."""

_BUSY = frozenset({408, 429, 500, 502, 503, 504})
_LONGEST_PAUSE = 30

log = logging.getLogger(__name__)


class DownloadError(OSError):
    """The message is the cause alone. A `pause` says that it may pass, and how long the server asks us to wait."""

    def __init__(self, cause: str, pause: float | None = None) -> None:
        super().__init__(cause)
        self.pause = pause


def fetch(url: str, target: Path, known_hash: str | None) -> None:
    """Only a whole, checked file gets the name `target`."""
    import pooch

    log.info("Downloading %s", url)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, known_hash, target.name, target.parent, downloader=_with_retries)
    except ValueError:  # that of the downloader is a DownloadError by now
        raise DownloadError("its hash is not the official one") from None


def _with_retries(url: str, path: str, _: object) -> None:
    for pause in PAUSES:
        try:
            return _attempt(url, path)
        except DownloadError as error:
            if error.pause is None:
                raise
            wait = min(max(pause, error.pause), _LONGEST_PAUSE)
            log.info("The download failed (%s); trying again in %g s", error, wait)
            time.sleep(wait)
    return _attempt(url, path)


def _attempt(url: str, path: str) -> None:
    import pooch.downloaders

    try:
        pooch.downloaders.choose_downloader(url)(url, path, None)
    except Exception as error:  # each protocol's library has errors of its own
        raise _explained(error) from error
    with open(path, "rb") as stream:
        start = stream.read(1024).removeprefix(b"\xef\xbb\xbf").lstrip()
    if start.startswith(b"<"):
        raise DownloadError("the server sent a web page, perhaps a proxy's or one to log in at, and not the data")
    if not start:
        raise DownloadError("the server sent an empty file")


def _explained(error: BaseException) -> DownloadError:
    response: Any = getattr(error, "response", None)
    if response is not None and response.status_code >= 400:
        asked = response.headers.get("Retry-After", "")
        pause = float(asked if asked.isdecimal() else 0) if response.status_code in _BUSY else None
        return DownloadError(f"HTTP {response.status_code} {response.reason}".strip(), pause)
    if type(error).__name__ == "ChunkedEncodingError":
        return DownloadError("the transfer broke off", 0)
    while error.__context__ is not None and not isinstance(error, ValueError):  # the innermost says it in plain words
        error = error.__context__
    return DownloadError(getattr(error, "strerror", None) or str(error) or type(error).__name__)
