"""Fills in the marks of a shared page, such as `{4bm}`, for one reader."""

import re
from collections.abc import Callable, Mapping

Filler = str | Mapping[int, str] | Callable[[int], str | None]

_MARK = re.compile(r"\{([0-9]{1,18})([A-Za-z_]+)\}")


def fill_anchors(page: str, fillers: Mapping[str, Filler]) -> str:
    """One pass: what is inserted is never searched. It is inserted as it is, so escape any user's text in it.

    `fillers` gives, by the mark's name, one text for every number, texts by number, or a function of it.
    Marks with other names are left alone.
    """
    if not all(re.fullmatch("[A-Za-z_]+", name) for name in fillers):
        raise ValueError('an anchor\'s name is letters and _, such as "bm" for {4bm}')

    def fill(mark: re.Match[str]) -> str:
        filler = fillers.get(mark[2], mark[0])
        if isinstance(filler, str):
            return filler
        return (filler.get(int(mark[1])) if isinstance(filler, Mapping) else filler(int(mark[1]))) or ""

    return _MARK.sub(fill, page)
