import shutil
import threading
from contextlib import closing
from pathlib import Path

import pytest
import strips
from PIL import Image
from starlette.testclient import TestClient

from fwt_search import Library
from fwt_search.web.app import create_app
from fwt_search.web.pictures import ThumbnailCache
from fwt_search.web.server import Gallery, address_of

QUIET_BROWSER = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
)
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:ps="http://ns.adobe.com/photoshop/1.0/"
    xmlns:iptc="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" ps:City="{city}" ps:Country="{country}">
  <dc:subject><rdf:Bag><rdf:li>dog</rdf:li></rdf:Bag></dc:subject>
  <iptc:PersonInImage><rdf:Bag><rdf:li>{person}</rdf:li></rdf:Bag></iptc:PersonInImage>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    strips.paint(folder / "a.png", tiger=0.9, grass=0.9)
    strips.paint(folder / "b.png", tiger=0.8, river=0.9)
    strips.paint(folder / "c.png", tiger=0.6, river=0.3)
    strips.paint(folder / "d.png", hot_dog=0.9, tiger=0.3)
    return folder


@pytest.fixture
def library(tmp_path, photos):
    with Library(tmp_path / "library", model=strips.StripModel()) as opened:
        opened.index(photos)
        yield opened


@pytest.fixture(scope="session")
def described(tmp_path_factory):
    """A library whose photos have dates, places, cameras and people. Three of them have one name."""
    folder = tmp_path_factory.mktemp("described")
    rows = {
        "2008/a.png": ("2008-05-01", "Lisbon", "Canon", "Canon EOS 5D", "Anna"),
        "2019/home/a.png": ("2019-02-03", "Lisbon", "Canon", "Canon EOS 5D Mark II", "Anna Berg"),
        "2019/trip/a.png": ("2019-08-09", "Paris", "Apple", "iPhone 5", ""),
    }
    for name, (day, city, make, model, person) in rows.items():
        path = Path(strips.paint(folder / "photos" / name, tiger=0.9 * (city == "Lisbon")))
        (exif := Image.Exif()).update({271: make, 272: model})
        exif.get_ifd(0x8769)[0x9003] = f"{day.replace('-', ':')} 10:00:00"
        Image.open(path).copy().save(path, exif=exif)
        country = {"Lisbon": "Portugal", "Paris": "France"}[city]
        path.with_suffix(".xmp").write_text(XMP.format(city=city, country=country, person=person))
    strips.paint(folder / "photos" / "plain.png", river=0.9)
    with Library(folder / "library", model=strips.StripModel()) as library:
        library.index(folder / "photos")
        yield library


@pytest.fixture
def thumbnails(tmp_path):
    with closing(ThumbnailCache(tmp_path / "thumbnails", 10**7)) as cache:
        yield cache


@pytest.fixture
def client_of(thumbnails):
    """Makes a client that calls the application in this process, with no socket."""

    def client_of(library, link="/?token=secret"):
        client = TestClient(create_app(library, thumbnails, "secret"), "http://127.0.0.1:8470")
        client.get(link)
        return client

    return client_of


@pytest.fixture
def client(client_of, library):
    return client_of(library)


@pytest.fixture(scope="session")
def real_library(tmp_path_factory, sample_photos):
    """The default model's library of five photos, which tests copy."""
    folder = tmp_path_factory.mktemp("real")
    (folder / "photos").mkdir()
    for name in ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "rocket.jpg"):
        shutil.copy(sample_photos / name, folder / "photos")
    with Library(folder / "library") as library:
        library.index(folder / "photos")
    return folder / "library"


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)


@pytest.fixture
def page(browser, request):
    """Fails the test if a script throws, or asks for anything that is not on this machine. It takes device options."""
    faults = []
    with browser.new_context(locale="en-US", **getattr(request, "param", {})) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda x: x.url.startswith(("http://127.0.0.1:", "file:", "data:")) or faults.append(x.url))
        yield page
    assert not faults


@pytest.fixture
def serve(thumbnails):
    """Serves a library on a free port, or on the one that it had before."""
    running = []

    def serve(library, port=0):
        for _, thread in running if port else ():
            thread.join()
        gallery = Gallery(library, thumbnails, address_of("127.0.0.1"), port)
        running.append((gallery, thread := threading.Thread(target=gallery.run)))
        thread.start()
        return gallery

    yield serve
    for gallery, thread in running:
        gallery.stop()
        thread.join()


@pytest.fixture
def visit(page, serve):
    """Serves a library, and opens the page."""

    def visit(library, address=""):
        gallery = serve(library)
        page.goto(gallery.url + address.replace("?", "&"))
        return gallery

    yield visit
    page.close()
