"""Writing small videos."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image
from strips import THINGS, WIDTH

FAST = {
    "libx264": {"preset": "ultrafast", "crf": "20"},
    "libx265": {"preset": "ultrafast", "crf": "20", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "20", "b": "0"},
    "libsvtav1": {"preset": "12", "crf": "20", "svtav1-params": "lp=1"},
    "mpeg4": {"b": "1M"},
    "mjpeg": {"b": "2M"},
}


def write_clip(path, pictures, *, codec="libx264", rate=10, group=10, tags=None, options=None, prepare=None, **muxer):
    """`pictures` are RGB arrays, each one frame, or pairs of a time and an array. `prepare` is given the stream."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format=muxer.pop("format", None), options=muxer) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate=rate, options=FAST[codec] | (options or {}))
        context = stream.codec_context
        context.gop_size, context.pix_fmt = group, "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for number, picture in enumerate(pictures):
            time, pixels = picture if isinstance(picture, tuple) else (number / rate, picture)
            if number == 0:
                context.height, context.width = pixels.shape[:2]
                if prepare:
                    prepare(stream)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame = frame.reformat(format=context.pix_fmt, dst_colorspace="BT2020" if context.colorspace == 9 else None)
            frame.pts, frame.time_base = round(time * rate), Fraction(1, rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return str(path)


def bars(**probabilities):
    """A picture that the strip model reads. Each bar is wide, and the last one is bright, so that it is never blank."""
    levels = [round(255 * probabilities.get(thing, 0)) for thing in THINGS] + [0] * (WIDTH - len(THINGS) - 1) + [255]
    return np.broadcast_to(np.repeat(np.uint8(levels), 16)[None, :, None], (128, WIDTH * 16, 3))


def shots(*pairs, rate=10):
    """The frames for (seconds, picture) pairs."""
    return [picture for seconds, picture in pairs for _ in range(round(seconds * rate))]


def panned(image, seconds, size=(320, 180), rate=10, zoom=0.85, backwards=False):
    """The frames of a window that moves across a PIL image from one corner to the opposite one."""
    scale = zoom * min(image.width / size[0], image.height / size[1])
    width, height, count = size[0] * scale, size[1] * scale, round(seconds * rate)
    for share in np.linspace(0, 1, count)[:: -1 if backwards else 1]:
        left, top = share * (image.width - width), share * (image.height - height)
        box = (left, top, min(left + width, image.width), min(top + height, image.height))
        yield np.asarray(image.resize(size, Image.Resampling.BILINEAR, box))
