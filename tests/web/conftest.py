import shutil
import threading
from contextlib import closing

import pytest
import strips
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
def page(browser):
    """Fails the test if a script throws, or asks for anything that is not on this machine."""
    faults = []
    with browser.new_context(locale="en-US") as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("request", lambda x: x.url.startswith(("http://127.0.0.1:", "file:", "data:")) or faults.append(x.url))
        yield page
    assert not faults


@pytest.fixture
def visit(page, thumbnails):
    """Serves a library on a free port, and opens the page."""
    running = []

    def visit(library, address=""):
        gallery = Gallery(library, thumbnails, address_of("127.0.0.1"), 0)
        running.append((gallery, thread := threading.Thread(target=gallery.run)))
        thread.start()
        page.goto(gallery.url + address.replace("?", "&"))
        return gallery

    yield visit
    page.close()
    for gallery, thread in running:
        gallery.stop()
        thread.join()
