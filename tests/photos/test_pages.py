import os

import pytest

from fwt_search.photos.read import read_photo
from fwt_search.photos.walk import Walk, walk


def texts(root):
    return {os.path.basename(file.path): read_photo(file).metadata.page_text for file in walk(str(root), Walk())}


@pytest.mark.parametrize(
    ("page", "a", "b"),
    [
        (
            '<p>Top</p><figure><img src="a.jpg" alt="Alt &amp; more"><figcaption>A <b>her</b>on</figcaption></figure>',
            ("Alt & more", "A heron"),
            (),
        ),
        (
            '<p>Far</p><p>Near</p><p><img src="a.jpg"></p><script>code</script><p>After</p><p>Far</p>',
            ("Near", "After"),
            (),
        ),
        ('<div><img src="a.jpg"><p>One</p></div><div><h3>Two</h3><img src="b.jpg"></div>', ("One",), ("Two",)),
        ('<h1>Trip</h1><img src="a.jpg"><p>One</p><img src="b.jpg"><p>Two</p>', ("Trip", "One"), ("Two",)),
        ('<p>One</p><img src="a.jpg"><p>Two</p><img src="b.jpg">', ("One",), ("Two",)),
        ('<a href="a.jpg"><img src="thumb.jpg" srcset="x.jpg 1x, b.jpg 2x" title="Both"></a>', ("Both",), ("Both",)),
        ('<img src="https://example.invalid/a.jpg" alt="Remote"><img src="//[" alt="Odd"><img>', (), ()),
        ("<p>Gallery</p><div>" + '<img src="a.jpg">' * 5 + "</div>", (), ()),
    ],
)
def test_html(page, a, b, tree):
    assert texts(tree("a.jpg", "b.jpg", files={"page.html": page})) == {"a.jpg": a, "b.jpg": b}


def test_markdown_shows_photos_in_other_folders(tree):
    page = """\
## Lake
![A heron](../img/my%20a.JPG?v=2 "Dawn")

## Hill
![By reference][b]

## Town
![[c.jpg|300]]

## Code
    ![Not shown](../img/d.jpg)

[b]: /img/b.jpg
"""
    root = tree("img/my a.jpg", "img/b.jpg", "notes/c.jpg", "img/d.jpg", files={"notes/trip.md": page})
    assert texts(root) == {
        "my a.jpg": ("A heron", "Dawn", "Lake"),
        "b.jpg": ("By reference", "Hill"),
        "c.jpg": ("Town",),
        "d.jpg": (),
    }


@pytest.mark.parametrize(
    ("encoding", "alt"), [("windows-1252", "Café"), ("shift_jis", "公園の犬"), ("koi8-r", "Кошка")]
)
def test_a_page_may_declare_any_encoding(encoding, alt, tree):
    page = f'<meta charset="{encoding}"><img src="a.jpg" alt="{alt}">'.encode(encoding)
    assert texts(tree("a.jpg", files={"page.htm": page})) == {"a.jpg": (alt,)}


def test_an_unreadable_page_is_reported(tree):
    root, report = tree("a.jpg", files={"page.html": bytes(range(256)) * 4}), Walk()
    assert len(list(walk(str(root), report))) == 1
    assert report.unreadable_pages == {str(root / "page.html"): "not a text file"}


@pytest.mark.parametrize(
    ("tags", "count"), [("<div>", 300), ("<font size=2>", 300), ("<B><span>", 3000), ("<div>", 9000)]
)
def test_unclosed_tags_lose_no_photo(tags, count, tree):
    later = '<figure><img src="b.jpg"><figcaption>Late</figcaption></figure>'
    page = f'<img src="a.jpg" alt="Early">{tags * count}{later}'
    assert texts(tree("a.jpg", "b.jpg", files={"page.html": page})) == {"a.jpg": ("Early",), "b.jpg": ("Late",)}
