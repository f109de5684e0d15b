"""Spells and checks the parts of an event."""

import math
import re
from collections.abc import Iterable
from datetime import datetime

from ._errors import StokerError

_MAX_BYTES = 1024
_MAX_SEGMENTS = 32


def tag(*segments: str | int) -> str:
    """Joins segments into a tag. A `/` or `%` inside one stays text."""
    return "/".join(str(segment).replace("%", "%25").replace("/", "%2F") for segment in segments)


def checked_tags(tags: Iterable[str]) -> list[str]:
    """Refuses what the scheduler would, since the outbox has no way to answer."""
    if isinstance(tags, str):
        raise TypeError("tags is a list: each letter of a string would be taken for a tag")
    listed = list(tags)
    for text in listed:
        if not isinstance(text, str) or not text.strip("/") or re.search("[\ud800-\udfff]", text):
            raise StokerError("bad_request", "a tag must be a string in UTF-8 that is not empty")
        if len(text.encode()) > _MAX_BYTES or text.strip("/").count("/") >= _MAX_SEGMENTS:
            raise StokerError(
                "too_large", f"a tag may have at most {_MAX_BYTES} bytes and {_MAX_SEGMENTS} segments")
    return listed


def unix_seconds(at: datetime | float) -> int:
    """Rounds up: an event that fired early would find nothing changed."""
    if not isinstance(at, datetime):
        return math.ceil(at)
    if at.utcoffset() is None:
        raise ValueError("`at` has no time zone; give it a tzinfo, such as timezone.utc")
    return math.ceil(at.timestamp())
