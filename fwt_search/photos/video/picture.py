"""A video's pictures, upright and in sRGB."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial

from PIL import Image

from fwt_index.records import Position
from fwt_search.photos.colour import displayed_size, to_display
from fwt_search.photos.shots import LOOK_SIZE, Sample, choose_frames
from fwt_search.photos.video.messages import HEARTBEAT, Header, Request, Still
from fwt_search.photos.video.processes import ask, ask_one

_FIRST_SECONDS = 10


class VideoPicture:
    def __init__(self, path: str) -> None:
        self._path = path
        self.header: Header = ask_one(Request(path))
        self.orientation = self.header.orientation
        self.size = displayed_size(self.header.size, self.orientation)

    def at(self, time: float, size: int) -> Image.Image:
        return self._shown(ask_one(Request(self._path, size, time)))

    def first(self, size: int) -> Image.Image:
        """The first frame that `frames` gives, or one like it."""
        with closing(self._samples(size, lambda: None)) as samples:
            return next(choose_frames(_until(_FIRST_SECONDS, samples)))[1]

    def frames(self, size: int, check: Callable[[], None]) -> Iterator[tuple[Position, Image.Image]]:
        with closing(self._samples(size, check)) as samples:
            yield from choose_frames(samples)

    def _samples(self, size: int, check: Callable[[], None]) -> Generator[Sample, None, None]:
        with closing(ask(Request(self._path, max(size, LOOK_SIZE)))) as answers:
            for still in answers:
                check()
                if still != HEARTBEAT:
                    share = still.time / (self.header.duration or 1)
                    yield Sample(still.time, share, _image(still), partial(self._shown, still))

    def _shown(self, still: Still) -> Image.Image:
        return to_display(_image(still), min(still.size), self.orientation, b"", still.colour_codes)


def _image(still: Still) -> Image.Image:
    return Image.frombytes("RGB", still.size, still.rgb)


def _until(seconds: float, samples: Iterator[Sample]) -> Iterator[Sample]:
    for sample in samples:
        yield sample
        if sample.time > seconds:
            return
