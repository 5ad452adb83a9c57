"""Teach a graph of few tokens to see what the `best` graph sees in a photo and its four enlarged corners.

    python -m scripts.package_data.distil DATA WORK OUT.npz --minutes 120 [--start EARLIER.npz]

It needs PyTorch, and reads no labels. DATA holds `distil/` and `corel5k/`, and WORK keeps the teacher's passes.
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
from fwt_search.features.siglip.closer_look import VIEWS, WHOLE
from fwt_search.features.siglip.encoder import pixels_of
from fwt_search.features.siglip.geometry import BASE
from fwt_search.features.siglip.qualities import Plan
from fwt_search.models import builtin
from fwt_search.models.region_scorer import POOLING, SHARPNESS, RegionScorer
from scripts.common.drawn_pages import draw_pages
from scripts.common.photo_sets import PhotoSet
from scripts.package_data.distil_samples import CANVAS, Sample, Sampler, teach
from scripts.package_data.distil_student import Student

PLAN = Plan(14, {1: 56, 3: 36, 5: 28, 7: 20, 9: 12})
"""It merges earlier than `balanced`, and so trains faster."""
PHOTOS_A_PART, PARTS_A_STEP = 3, 2
FACTOR_RATE, OTHER_RATE = 1.2e-3, 5e-4
WARM_UP_STEPS = 20
VECTOR_WEIGHT = 5.0
STEPS_A_REPORT = 50
PAGES = 60


def losses(student: Student, samples: list[Sample], plan: Plan, scorer: RegionScorer) -> Tensor:
    """The mean losses of the words, the regions and the whole photo."""
    vectors, masks = student(torch.tensor(np.array([pixels_of(x.image, BASE, plan.grid) for x in samples])), plan)
    words = torch.from_numpy(scorer.embeddings).T * SHARPNESS
    shares = (vectors @ words).log_softmax(-1)
    best, mean = (shares[:, 1:] * POOLING).logsumexp(1) / POOLING, shares[:, 1:].mean(1)
    scores = scorer.whole_weight * shares[:, 0] + scorer.best_weight * best + scorer.mean_weight * mean
    wanted = _logits(torch.tensor(np.array([x.scores for x in samples]))).sigmoid()
    entropy = functional.binary_cross_entropy(wanted, wanted, reduction="sum")
    of_words = (functional.binary_cross_entropy_with_logits(_logits(scores), wanted, reduction="sum") - entropy) / 5

    regions = torch.stack([_under(mask, sample) for mask, sample in zip(masks, samples, strict=True)])
    divergence = functional.kl_div(shares[:, 1:], (regions @ words).softmax(-1), reduction="none").sum(-1)
    of_regions = (divergence + VECTOR_WEIGHT * (1 - (vectors[:, 1:] * regions).sum(-1))).mean(1).sum()

    wholes = torch.tensor(np.array([x.whole for x in samples]))
    of_whole = VECTOR_WEIGHT * ((wholes - vectors[:, 0]) * wholes).sum()
    return torch.stack([of_words, of_regions, of_whole]) / len(samples)


def _logits(scores: Tensor) -> Tensor:
    """Centred on the score at which words begin to match."""
    return (scores + 3) / 1.5


def _under(masks: Tensor, sample: Sample) -> Tensor:
    """(REGIONS, width): the mean of the teacher's vectors under each mask."""
    cells = CANVAS // BASE.grid
    patches = sample.canvas.reshape(BASE.grid, cells, BASE.grid, cells, -1).sum(axis=(1, 3)).reshape(BASE.patches, -1)
    return functional.normalize(masks @ torch.from_numpy(patches) @ torch.from_numpy(sample.regions), dim=-1)


def train(student: Student, sampler: Sampler, scorer: RegionScorer, options: argparse.Namespace) -> None:
    """The rate falls with the clock, so a run ends well in the time that it is given, however busy the machine."""
    change = list(student.change.values())
    factors = [x for name, x in student.change.items() if name.endswith((".up", ".down"))]
    others = [x for name, x in student.change.items() if not name.endswith((".up", ".down"))]
    optimisers = {
        torch.optim.Muon(factors, momentum=0.9, weight_decay=0.01, adjust_lr_fn="match_rms_adamw"): FACTOR_RATE,
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=0.01): OTHER_RATE,
    }

    def gradients(part: int) -> tuple[Tensor, tuple[Tensor, ...]]:
        chance = np.random.default_rng([options.seed, part])
        samples = [sampler.draw(chance) for _ in range(PHOTOS_A_PART)]
        loss = losses(student, samples, PLAN, scorer)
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
    np.savez_compressed(path, **{name: x.detach().half().numpy() for name, x in student.change.items()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("data", "work", "out"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--minutes", type=float, required=True, help="of training, after the teacher's passes")
    parser.add_argument("--start", type=Path, help="an earlier result; give another --seed with it")
    parser.add_argument("--photos", type=int, help="use only the first so many; the teacher takes a second for each")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    torch.set_num_threads(1)  # Each thread has its own photos, which holds up better on a busy machine.
    threadpool_limits(1)
    files = [*sorted((options.data / "distil").iterdir())[: options.photos], *draw_pages(options.work / "pages", PAGES)]
    photos = teach(files, VIEWS, options.work, options.threads)
    small = [Path(file) for file in PhotoSet.read(options.data / "corel5k/train.csv").files[::6]]
    tiles = [view for (view,) in teach(small, [WHOLE], options.work, options.threads)]
    scorer = RegionScorer(builtin.builtin_embeddings(), **builtin.builtin_calibration()["scorer"])
    student = Student(DEFAULT_CHECKPOINT.files()[1])
    if options.start:
        with np.load(options.start) as earlier:
            for name, tensor in student.change.items():
                tensor.data.copy_(torch.from_numpy(earlier[name]))
    train(student, Sampler(photos, tiles, scorer), scorer, options)


if __name__ == "__main__":
    main()
