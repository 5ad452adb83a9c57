"""A tiny real model, whose photos are strips of grey pixels: each pixel's level is one thing's probability.

Run as a script, this is the command line with the strip model as its default.
"""

import os
import signal
import sys
import time
import types
import zlib
from copy import copy
from pathlib import Path

import numpy as np
from PIL import Image

from fwt_search.models.interface import POSTING_FLOOR, Annotations, Contributions, Location, Vocabulary

WORDS = ("tiger", "lion", "river", "grass", "dog", "hot dog", "glass", "glasses", "child", "person", "animal", "hiking")
THINGS = (*WORDS, "walrus", "red car")
"""The last two are visible, but outside the vocabulary."""
BROADER = {"tiger": ("animal",), "lion": ("animal",), "dog": ("animal",), "child": ("person",)}
WIDTH = len(THINGS) + 4


def paint(path, salt=None, **probabilities):
    """Write a photo. Unless they share a `salt`, no two have the same pixels."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    levels = [round(255 * probabilities.pop(thing.replace(" ", "_"), 0)) for thing in THINGS]
    assert not probabilities
    noise = zlib.crc32(os.fsencode(path if salt is None else salt)).to_bytes(4)
    Image.fromarray(np.array([[*levels, *noise]], np.uint8)).save(path, "PNG")
    return str(path)


def paint_many(folder, count):
    """Tigers, every third with a walrus, whose captions take turns to name a field and a river."""
    for number in range(count):
        path = paint(folder / f"{number:03}.png", tiger=0.9, walrus=0.9 * (number % 3 == 0))
        Path(path).with_suffix(".txt").write_text("a river" if number % 2 else "a field")
    return folder


class StripModel:
    code_dtype = np.dtype([("levels", np.uint8, WIDTH)])
    summary_dtype = np.dtype([("scale", np.float32)])
    decode_size = 1

    def __init__(self, *, words=WORDS, scale=1.0, code_identity="strips", blind=False, delay=0.0, trace=None):
        """`trace` is a file that gets a line, with the process, for each unpickling and each encoded photo."""
        self.vocabulary = Vocabulary(words, {"kid": "child", "frankfurter": "hot dog"}, BROADER)
        self.identity = f"{code_identity} {scale} {len(words)}"
        self.code_identity = code_identity
        self.scale, self.blind, self.delay, self.trace = scale, blind, delay, trace
        self.encoded, self.scanned, self.texts = [], [], []

    def __setstate__(self, state):
        vars(self).update(state)
        self._note("unpack")

    def _note(self, event):
        if self.trace:
            with open(self.trace, "a") as file:
                file.write(f"{event} {os.getpid()}\n")

    def prepare(self):
        pass

    def encode(self, image):
        time.sleep(self.delay)
        self._note("encode")
        self.encoded.append(image.size)
        code = np.zeros(1, self.code_dtype)
        code["levels"] = np.asarray(image.convert("L").resize((WIDTH, 1)))
        return code

    def annotate(self, codes, texts):
        self.texts += texts
        summaries = np.array([(self.scale,)] * len(codes), self.summary_dtype)
        seen = np.stack([self._see(word, codes, summaries) for word in self.vocabulary.words], axis=1)
        named = [[word in " ".join(text.names).lower().split() for word in self.vocabulary.words] for text in texts]
        fused = np.where(named & (seen >= POSTING_FLOOR), np.minimum(seen + np.float32(0.1), 1), seen)
        brightest = {"photo": np.arange(len(codes)), "place": codes["levels"].argmax(axis=1)}
        return Annotations(seen, fused, np.float32([[0, 1]] * len(codes)), summaries, {"brightest": brightest})

    def scanner(self, term):
        def scan(codes, summaries):
            self.scanned.append((term, len(codes)))
            return self._see(term, codes, summaries)

        return None if self.blind else scan

    def explain(self, code, text, term):
        seen = float(self._see(term, code, {"scale": self.scale})[0])
        return Contributions(seen, seen, seen)

    def locate(self, codes, summaries, term):
        x = THINGS.index(term) / WIDTH
        return None if self.blind else [Location((x, 0.5), (x, 0, x, 1), np.ones((1, 1), bool))] * len(codes)

    def tables(self):
        return {"things": {"thing": np.array(THINGS), "place": np.eye(len(THINGS), dtype=np.float32)}}

    def _see(self, term, codes, summaries):
        positions = [position for position, thing in enumerate(THINGS) if term in (thing, *BROADER.get(thing, ()))]
        return (codes["levels"][:, positions].max(axis=1, initial=0) / 255 * summaries["scale"]).astype(np.float32)


class GradedModel(StripModel):
    """With qualities. At `fast` it sees only the top four bits of each level."""

    def __init__(self, quality="fast", **options):
        super().__init__(**options)
        self.quality = quality

    def at_quality(self, quality):
        changed = copy(self)
        changed.quality = quality
        return changed

    def encode(self, image):
        code = super().encode(image)
        code["levels"] &= 0xF0 if self.quality == "fast" else 0xFF
        return code


def load_model(path=None, *, offline=False, progress=None):
    """A model file holds the scale."""
    return StripModel(scale=float(Path(path).read_text()) if path else 1.0, delay=float(os.getenv("STRIP_DELAY", "0")))


def names(hits):
    return [Path(hit.path).stem for hit in hits]


def counts(report):
    kinds = ("added", "changed", "moved", "removed", "skipped", "reannotated")
    return {kind: getattr(report, kind) for kind in kinds if getattr(report, kind)}


if __name__ == "__main__":
    from strips import load_model  # Under the name by which a Dask worker finds it.

    from fwt_search.cli import main

    signal.signal(signal.SIGINT, signal.default_int_handler)  # A suite that runs in the background ignores it.
    sys.modules["fwt_search.models.loading"] = types.SimpleNamespace(load_model=load_model)
    if "STRIP_DELAY" in os.environ:
        import fwt_search.indexing.commits

        fwt_search.indexing.commits.COMMIT_SECONDS = 0.05
    main()
