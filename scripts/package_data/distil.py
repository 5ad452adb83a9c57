"""Teach the graphs of few tokens to see what the `best` graph sees in a photo and its four enlarged corners.

    python -m scripts.package_data.distil WORK OUT.npz PHOTOS... --minutes 120 [--start EARLIER.npz]

It needs PyTorch, and reads no labels. PHOTOS are folders, and WORK keeps the teacher's passes over them.
The result is a low-rank change of the vision tower's weights. It is saved as the run goes, for `--start`.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor
from torch.nn import functional

from fwt_search.features.siglip.checkpoint import DEFAULT_CHECKPOINT
from fwt_search.features.siglip.codec import RegionCodec
from fwt_search.features.siglip.encoder import pixels_of
from fwt_search.features.siglip.features import SiglipFeatures
from fwt_search.features.siglip.geometry import BASE
from fwt_search.features.siglip.qualities import DISTILLED_PLANS, PLANS, Plan
from fwt_search.models import builtin
from fwt_search.models.region_scorer import POOLING, SHARPNESS, RegionScorer
from scripts.common.drawn_pages import draw_pages
from scripts.package_data.distil_samples import CANVAS, Sample, Sampler, teach
from scripts.package_data.distil_student import Student

HARDER = Plan(14, {1: 56, 3: 36, 5: 28, 7: 20, 9: 12})
MAIN = DISTILLED_PLANS["balanced"]
TRAINED = [HARDER, MAIN, HARDER, PLANS["balanced"], HARDER, MAIN, DISTILLED_PLANS["fast"]]
"""The steps take these in turn, so that one change serves many plans."""
PHOTOS_A_PART, PARTS_A_STEP = 8, 2
FACTOR_RATE, OTHER_RATE = 4e-4, 1.5e-4
WARM_UP_STEPS = 30
VECTOR_WEIGHT = 5.0
STEPS_A_REPORT = 100
PAGES = 60
FACTORS = (".up", ".down")
FACTOR_STEP = 2**-10
"""Rounded to this, the factors compress to about a byte each."""


def losses(student: Student, samples: list[Sample], plan: Plan, scorer: RegionScorer, codec: RegionCodec) -> Tensor:
    """The mean losses of the words, the regions and the whole photo."""
    vectors, masks = student(torch.tensor(np.array([pixels_of(x.image, BASE, plan.grid) for x in samples])), plan)
    words = torch.from_numpy(scorer.embeddings).T * SHARPNESS
    shares = (torch.cat([vectors[:, :1], _as_stored(vectors[:, 1:], codec)], 1) @ words).log_softmax(-1)
    best, mean = (shares[:, 1:] * POOLING).logsumexp(1) / POOLING, shares[:, 1:].mean(1)
    scores = scorer.whole_weight * shares[:, 0] + scorer.best_weight * best + scorer.mean_weight * mean
    wanted = _logits(torch.tensor(np.array([x.scores for x in samples]))).sigmoid()
    entropy = functional.binary_cross_entropy(wanted, wanted, reduction="sum")
    of_words = (functional.binary_cross_entropy_with_logits(_logits(scores), wanted, reduction="sum") - entropy) / 10

    regions = torch.stack([_under(mask, sample) for mask, sample in zip(masks, samples, strict=True)])
    divergence = functional.kl_div(shares[:, 1:], (regions @ words).softmax(-1), reduction="none").sum(-1)
    of_regions = (divergence + VECTOR_WEIGHT * (1 - (vectors[:, 1:] * regions).sum(-1))).mean(1).sum()

    wholes = torch.tensor(np.array([x.whole for x in samples]))
    of_whole = VECTOR_WEIGHT * ((wholes - vectors[:, 0]) * wholes).sum()
    return torch.stack([of_words, of_regions, of_whole]) / len(samples)


def _as_stored(regions: Tensor, codec: RegionCodec) -> Tensor:
    """What the codec gives back. The gradients pass its rounding as if it were not there."""
    plain = regions.detach().flatten(0, 1).numpy()
    kept = regions @ torch.from_numpy(codec.analysis.T) @ torch.from_numpy(codec.synthesis)
    return torch.from_numpy(codec.decode(codec.encode(plain))).view_as(regions) + kept - kept.detach()


def _logits(scores: Tensor) -> Tensor:
    """Centred on the score at which words begin to match, and steep: else the thousands of absent words rule."""
    return (scores + 2.5) / 0.6


def _under(masks: Tensor, sample: Sample) -> Tensor:
    """(REGIONS, width): the mean of the teacher's vectors under each mask."""
    cells = CANVAS // BASE.grid
    patches = sample.canvas.reshape(BASE.grid, cells, BASE.grid, cells, -1).sum(axis=(1, 3)).reshape(BASE.patches, -1)
    return functional.normalize(masks @ torch.from_numpy(patches) @ torch.from_numpy(sample.regions), dim=-1)


def train(student: Student, sampler: Sampler, scorer: RegionScorer, options: argparse.Namespace) -> None:
    """The rate falls with the clock, so a run ends well in the time that it is given, however busy the machine."""
    change, codec = list(student.change.values()), SiglipFeatures().codec
    factors = [x for name, x in student.change.items() if name.endswith(FACTORS)]
    others = [x for name, x in student.change.items() if not name.endswith(FACTORS)]
    optimisers = {
        torch.optim.Muon(factors, momentum=0.9, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"): FACTOR_RATE,
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01): OTHER_RATE,
    }

    def gradients(part: int) -> tuple[Tensor, tuple[Tensor, ...]]:
        chance = np.random.default_rng([options.seed, part])
        plan = TRAINED[part // PARTS_A_STEP % len(TRAINED)]
        loss = losses(student, [sampler.draw(chance, plan.grid) for _ in range(PHOTOS_A_PART)], plan, scorer, codec)
        return loss.detach(), torch.autograd.grad(loss.sum(), change)

    start, step, recent = time.monotonic(), 0, []
    with ThreadPoolExecutor(options.threads) as pool:
        while (left := 1 - (time.monotonic() - start) / 60 / options.minutes) > 0:
            parts = range(step * PARTS_A_STEP, (step + 1) * PARTS_A_STEP)
            step_losses, step_gradients = zip(*pool.map(gradients, parts), strict=True)
            for tensor, *its_gradients in zip(change, *step_gradients, strict=True):
                tensor.grad = sum(its_gradients) / PARTS_A_STEP
            torch.nn.utils.clip_grad_norm_(change, 1.0)
            step += 1
            for optimiser, rate in optimisers.items():
                optimiser.param_groups[0]["lr"] = rate * min(step / WARM_UP_STEPS, left)
                optimiser.step()
            recent += step_losses
            if step % STEPS_A_REPORT == 0:
                means = " ".join(f"{x:.3f}" for x in torch.stack(recent).mean(0))
                print(f"{parts.stop * PHOTOS_A_PART} samples, {left:.0%} left: losses {means}", file=sys.stderr)
                recent.clear()
                save(student, options.out)
    save(student, options.out)


def save(student: Student, path: Path) -> None:
    def stored(name: str, x: Tensor) -> np.ndarray:
        return ((x / FACTOR_STEP).round() * FACTOR_STEP if name.endswith(FACTORS) else x).half().numpy()

    np.savez_compressed(path, **{name: stored(name, x.detach()) for name, x in student.change.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("work", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("photos", type=Path, nargs="+", help="a folder that is named twice is drawn twice as often")
    parser.add_argument("--minutes", type=float, required=True, help="of training, after the teacher's passes")
    parser.add_argument("--start", type=Path, help="an earlier result; give another --seed with it")
    parser.add_argument("--bfloat16", action="store_true", help="several times as fast, on a CPU that has it")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # Each thread has its own photos, which holds up better on a busy machine.
    torch.set_flush_denormal(True)
    threadpool_limits(1)
    files = [file for folder in options.photos for file in sorted(folder.iterdir())]
    photos = teach(files + draw_pages(options.work / "pages", PAGES), options.work, options.threads)
    scorer = RegionScorer(builtin.builtin_embeddings(), **builtin.builtin_calibration()["scorer"])
    start = dict(np.load(options.start)) if options.start else {}
    student = Student(DEFAULT_CHECKPOINT.files()[1], torch.bfloat16 if options.bfloat16 else torch.float32, start)
    train(student, Sampler(photos, scorer), scorer, options)


if __name__ == "__main__":
    main()
