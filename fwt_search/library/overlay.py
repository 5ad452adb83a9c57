"""A picture of a photo with its words drawn where they are."""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import cycle

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from fwt_index.records import MATCH_PROBABILITY
from fwt_search.base.arguments import require
from fwt_search.base.atomic import output_path
from fwt_search.base.errors import InputError, ModelError
from fwt_search.base.lookup import PhotoRef
from fwt_search.base.paths import AnyPath
from fwt_search.library.library import Library, snapshot_of, viewer_of
from fwt_search.models.interface import Location

_FORMATS = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG", ".webp": "WEBP"}
_SIZE = 1024
_FONT_SIZE = 20
_TINT = 0.25
_COLOURS = ("#ffd60a", "#4cc9f0", "#ff7096", "#80ed99", "#ff9e40", "#c8a2ff", "#ffffff", "#2ee6d6")
_SAME_LOCATION = 0.6
"""Words whose masks overlap so far (intersection over union) share an outline and a label."""
_MOST_LOCATIONS = len(_COLOURS)
_MOST_WORDS_A_LABEL = 3


def save_overlay(library: Library, photo: PhotoRef, file: AnyPath) -> list[str]:
    """Draw a photo's matching words into a new file, and return the labels. No existing file is ever replaced."""
    require(library, Library, "library is a Library")
    path = output_path(file, list(_FORMATS))
    found = dict(_located(library, photo))
    # Of a video or of pages, the picture in which most of the words are likeliest.
    commonest = [picture for picture, _ in Counter((x.time, x.page) for x in found.values()).most_common(1)]
    found = {word: x for word, x in found.items() if (x.time, x.page) in commonest}
    thumbnail = viewer_of(library).thumbnail(photo, _SIZE, next((x.frame for x in found.values()), None))
    if thumbnail is None:
        raise InputError("this photo was added without a thumbnail, so there is nothing to draw on")
    locations = _grouped(found)
    picture = draw_locations(Image.open(io.BytesIO(thumbnail)), locations)
    picture.save(data := io.BytesIO(), _FORMATS[path.suffix.lower()])
    try:
        with path.open("xb") as stream:
            stream.write(data.getvalue())
    except FileExistsError:
        raise InputError(f"{path} exists, and is kept: name a new file") from None
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    return list(locations)


def draw_locations(image: Image.Image, locations: Mapping[str, Location]) -> Image.Image:
    """A copy at a readable size, with each label's mask tinted and outlined. Where masks overlap, the smaller shows."""
    width, height = (max(round(side * _SIZE / max(image.size)), 1) for side in image.size)
    picture = image.convert("RGB").resize((width, height), Image.Resampling.BICUBIC)
    coloured = list(zip(locations.items(), cycle(_COLOURS), strict=False))
    covered = Image.new("L", picture.size)
    for (_, location), colour in sorted(coloured, key=lambda item: item[0][1].mask.mean()):
        smooth = Image.fromarray(location.mask).convert("L").resize(picture.size, Image.Resampling.BILINEAR)
        inside = ImageChops.subtract(smooth.point(lambda level: 255 * (level > 127)), covered)
        covered = ImageChops.add(covered, inside)
        picture.paste(colour, mask=inside.point(lambda level: level * _TINT))
        picture.paste(colour, mask=ImageChops.subtract(inside, inside.filter(ImageFilter.MinFilter(5))))
    pen, font = ImageDraw.Draw(picture), ImageFont.load_default(_FONT_SIZE)
    taken: list[tuple[float, float, float, float]] = []
    for (label, location), colour in coloured:
        size = pen.textlength(label, font) + _FONT_SIZE / 2, 1.4 * _FONT_SIZE
        taken.append(box := _free_box(location.point, size, picture.size, taken))
        pen.rounded_rectangle(box, radius=4, fill=colour, outline="black")
        pen.text((box[0] + size[0] / 2, box[1] + size[1] / 2), label, fill="black", font=font, anchor="mm")
    return picture


def _located(library: Library, photo: PhotoRef) -> Iterator[tuple[str, Location]]:
    taught = {word.word for word in library.taught()}
    for word in _most_specific_words(library, photo):
        try:
            yield word, library.locate(photo, word)
        except ModelError:
            if word not in taught:  # Without SigLIP codes, a taught word has no location.
                raise


def _most_specific_words(library: Library, photo: PhotoRef) -> list[str]:
    """The likeliest first, and `dog` without `animal`."""
    words = [word for word, probability in library.show(photo).annotations.items() if probability >= MATCH_PROBABILITY]
    with snapshot_of(library) as snapshot:
        implied = {broad for word in words for broad in snapshot.lexicon.broader.get(word, ())}
    return [word for word in words if word not in implied]


def _grouped(locations: Mapping[str, Location]) -> dict[str, Location]:
    groups: list[tuple[list[str], Location]] = []
    for word, location in locations.items():
        for words, other in groups:
            if _overlap(other, location) >= _SAME_LOCATION:
                words.append(word)
                break
        else:
            groups.append(([word], location))
    return {", ".join(words[:_MOST_WORDS_A_LABEL]): location for words, location in groups[:_MOST_LOCATIONS]}


def _overlap(*locations: Location) -> float:
    """Intersection over union. A location in a tile has a finer grid than one in the whole picture."""
    rows, columns = np.max([x.mask.shape for x in locations], axis=0).tolist()
    one, other = (np.asarray(Image.fromarray(x.mask).resize((columns, rows))) for x in locations)
    return float(np.sum(one & other) / max(np.sum(one | other), 1))


def _free_box(
    point: tuple[float, float],
    size: tuple[float, float],
    picture: tuple[int, int],
    taken: list[tuple[float, float, float, float]],
) -> tuple[float, float, float, float]:
    """A label's box: inside the picture, and as near to the point as the other labels allow."""
    width, height = size
    left = max(min(point[0] * picture[0] - width / 2, picture[0] - width), 0)
    wanted = max(min(point[1] * picture[1] - height / 2, picture[1] - height), 0)
    beside = [box[1] for box in taken if box[0] < left + width and left < box[2]]
    tops = [wanted, *(top + step * (height + 1) for top in beside for step in (1, -1))]
    free = [y for y in tops if 0 <= y <= picture[1] - height and all(abs(y - top) >= height for top in beside)]
    top = min(free, key=lambda y: abs(y - wanted), default=wanted)
    return left, top, left + width, top + height
