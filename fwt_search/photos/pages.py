"""The text that HTML and Markdown pages put around the photos that they show."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from urllib.parse import unquote, urlsplit

from lxml import etree

from fwt_search.photos import kinds
from fwt_search.photos.plain_text import read_text
from fwt_search.photos.problems import reason
from fwt_search.photos.sidecars import fold
from fwt_search.photos.tags.values import distinct

_SHOWS_IMAGE = re.compile(r"<img|!\[", re.IGNORECASE)
_WIKI_EMBED = re.compile(r"!\[\[([^\]\[|<>\n]+)(?:\|[^\]\[\n]*)?\]\]")
_SOURCE_ATTRIBUTES = ("src", "data-src", "data-original", "data-lazy-src")
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = _HEADINGS | {"p", "div", "li", "td", "th", "tr", "dd", "dt", "br", "blockquote", "figcaption", "section"}
_NOT_PROSE = ("head", "script", "style", "template", "nav", "footer", "select")
_NEARBY_LENGTH = 400
_REACH = 3  # How many siblings, and how many levels up, still count as near.
_MAX_REPAIRS = 5
_MAX_TEXT_LENGTH = 10_000
_MAX_TEXTS = 20  # A logo is on every page.


class PageTexts:
    """The text around each image on `pages`. Only files are read: no URL is fetched."""

    def __init__(self, pages: Iterable[str], root: str) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self.problems: dict[str, str] = {}
        self.showing: dict[str, None] = {}  # The pages that show an image, in order.
        for page in pages:
            try:
                for url, texts in _images(page):
                    self.showing[page] = None
                    for path in _targets(url, os.path.dirname(page), root):
                        self._texts[fold(path)] += texts
            except (OSError, ValueError, etree.LxmlError) as error:
                self.problems[page] = reason(error)

    def of(self, photo: str) -> tuple[str, ...]:
        texts = self._texts and self._texts.get(fold(photo))
        return distinct(texts)[:_MAX_TEXTS] if texts else ()


def _images(page: str) -> Iterator[tuple[str, list[str]]]:
    is_markdown = kinds.split_extension(page)[1] in kinds.MARKDOWN
    text = read_text(page, declares_encoding=not is_markdown)
    if not _SHOWS_IMAGE.search(text):
        return
    if is_markdown:
        from markdown_it import MarkdownIt

        text = MarkdownIt().enable("table").render(_WIKI_EMBED.sub(r"![](<\1>)", text))
    if (document := _parsed(text)) is None:
        return
    etree.strip_elements(document, *_NOT_PROSE, with_tail=False)
    for block in document.iter(*_BLOCKS):
        # Without this, the last word of one block runs into the first of the next.
        block.text, block.tail = f" {block.text or ''}", f" {block.tail or ''}"
    images = list(document.iter("img"))
    headings = {_text(heading) for heading in document.iter(*_HEADINGS)}
    for image, nearby in zip(images, _shared_out([_nearby(image) for image in images], headings), strict=True):
        texts = [image.get("alt", ""), image.get("title", ""), *(_figure_caption(image) or nearby)]
        for url in _urls(image):
            yield url, [text[:_MAX_TEXT_LENGTH] for text in texts]


def _parsed(html: str) -> etree._Element | None:
    """libxml2 stops at a depth of 2,048 without raising. Tags that pile up so far are then closed where they open."""
    for _ in range(_MAX_REPAIRS):
        parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
        document = etree.fromstring(html.encode(errors="replace"), parser)
        if document is None or not parser.error_log.filter_from_fatals():
            return document
        *_, last = document.iter()
        piled = Counter(str(element.tag) for element in last.iterancestors())
        names = "|".join(re.escape(name) for name, count in piled.items() if count * 2 >= max(piled.values()))
        html = re.sub(rf"<({names})(?=[\s>])[^<>]*>", r"\g<0></\1>", html, flags=re.IGNORECASE)
    raise ValueError("its tags are nested too deeply")


def _shared_out(nearby: list[tuple[str, str]], headings: set[str]) -> Iterator[list[str]]:
    """A text between two images goes to one of them, if the page's ends show whether its texts lead or follow."""
    if not nearby:
        return
    leads, follows = nearby[0][0] not in {"", *headings}, bool(nearby[-1][1])
    for number, (before, after) in enumerate(nearby):
        if follows and not leads and number > 0 and before == nearby[number - 1][1]:
            before = ""
        if not follows and number + 1 < len(nearby) and after == nearby[number + 1][0]:
            after = ""
        yield [before[-_NEARBY_LENGTH:], after[:_NEARBY_LENGTH]]


def _urls(image: etree._Element) -> set[str]:
    """Every size of the picture, including the full one that a thumbnail links to."""
    urls = {image.get(attribute, "") for attribute in _SOURCE_ATTRIBUTES}
    urls.update(link.get("href", "") for link in image.iterancestors("a"))
    sources = [source for picture in image.iterancestors("picture") for source in picture.iter("source")]
    for element in (image, *sources):
        urls.update(words[0] for option in element.get("srcset", "").split(",") if (words := option.split()))
    return urls - {""}


def _targets(url: str, folder: str, root: str) -> set[str]:
    try:
        parts = urlsplit(url.strip().replace("\\", "/"))
    except ValueError:
        return set()
    if parts.scheme or parts.netloc:
        return set()
    start = root if parts.path.startswith("/") else folder
    spellings = (parts.path, unquote(parts.path, errors="surrogateescape"))
    return {os.path.normpath(os.path.join(start, path.lstrip("/"))) for path in spellings}


def _figure_caption(image: etree._Element) -> list[str]:
    for figure in image.iterancestors("figure"):
        if (caption := figure.find("figcaption")) is not None:
            return [_text(caption)]
    return []


def _nearby(image: etree._Element) -> tuple[str, str]:
    """The closest text before and after the image, within the smallest element around it that has any."""
    for element in islice((image, *image.iterancestors()), _REACH + 1):
        before, after = _before(element), _after(element)
        if before or after:
            return before, after
        parent = element.getparent()
        # In a gallery of bare images, the text around the gallery is about none of them in particular.
        if parent is None or len(list(islice(parent.iter("img"), _REACH + 1))) > _REACH:
            break
    return "", ""


def _before(element: etree._Element) -> str:
    pieces = []
    for sibling in islice(element.itersiblings(preceding=True), _REACH):
        pieces.append(sibling.tail)
        if _has_image(sibling) or (sibling.tag in _BLOCKS and _joined(pieces)):
            break
        pieces.append(_text(sibling))
        if sibling.tag in _BLOCKS and pieces[-1]:
            break
    else:
        parent = element.getparent()
        pieces.append(parent.text if parent is not None else "")
    return _joined(reversed(pieces))


def _after(element: etree._Element) -> str:
    pieces = [element.tail]
    for sibling in islice(element.itersiblings(), _REACH):
        # A heading starts another subject.
        if _has_image(sibling) or sibling.tag in _HEADINGS or (sibling.tag in _BLOCKS and _joined(pieces)):
            break
        pieces += [_text(sibling), sibling.tail]
    return _joined(pieces)


def _has_image(element: etree._Element) -> bool:
    return next(element.iter("img"), None) is not None


def _text(element: etree._Element) -> str:
    return _joined(["".join(islice(element.itertext(), 200))])


def _joined(pieces: Iterable[str | None]) -> str:
    return " ".join(" ".join(filter(None, pieces)).split())
