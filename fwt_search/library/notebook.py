"""Results as HTML, for a notebook."""

import base64
import os
from contextlib import suppress
from html import escape

from fwt_index.query import Hit, Page
from fwt_search.base.errors import FwtSearchError
from fwt_search.base.text import printable
from fwt_search.library.viewing import Viewer

_MOST_SHOWN = 24
_SIZE = 192


def as_html(page: Page, viewer: Viewer | None) -> str:
    shown = page.hits[:_MOST_SHOWN]
    lines = [f"{len(shown)} of {page.total:,} for {str(page.query) or 'all photos'}", *page.notes]
    heading = "".join(f"<p>{_text(line)}</p>" for line in lines)
    figures = "".join(_figure(hit, viewer) for hit in shown)
    return f'{heading}<div style="display:flex;flex-wrap:wrap;align-items:end;gap:8px">{figures}</div>'


def _figure(hit: Hit, viewer: Viewer | None) -> str:
    image = ""
    with suppress(FwtSearchError):  # An offline file or a closed library leaves the caption alone.
        if viewer and (jpeg := viewer.thumbnail(hit, _SIZE)):
            image = f'<img alt="" src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'
    name = os.path.basename(hit.path) if hit.path else str(hit.id)
    return (
        f'<figure style="margin:0;width:{_SIZE}px;overflow-wrap:anywhere" title="{_text(hit.path or name)}">'
        f"{image}<figcaption>{hit.score:.2f} {_text(name)}</figcaption></figure>"
    )


def _text(text: str) -> str:
    return escape(printable(text))
