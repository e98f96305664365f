"""Where a morph is one to one, judged by the determinant of its Jacobian.

A morph with as many tanh units as the code has components cannot fold: its determinant is
det A · Π(1 - tanh²) · det B, whose sign is the same everywhere. Only a wider one can.
"""

from itertools import product

import torch
from torch import Tensor

from phonecnn.analyses.morphing.maps import Morphs
from phonecnn.seeding import generator
from phonecnn.stats.whitening import whitening

# Jacobians are held for about this many points at a time.
_BLOCK_POINTS = {"cpu": 1 << 13}
_DEVICE_BLOCK_POINTS = 1 << 20


def determinants(morphs: Morphs, centre: Tensor, offsets: Tensor, steps: Tensor) -> Tensor:
    """det J at centre + step · offset, as a multiple of det J at the centre: (pairs, R, steps).

    `centre` is (pairs, 1, D) and `offsets` (pairs, R, D). The ratio does not depend on the units
    of either code, or on a mirroring. It is 0 for a morph that is singular at the centre.
    """
    points = _BLOCK_POINTS.get(centre.device.type, _DEVICE_BLOCK_POINTS)
    lines = max(1, points // len(steps))
    block = max(1, lines // offsets.shape[1])
    # Filled in place: small results kept between large temporaries would fragment the heap.
    found = centre.new_empty(*offsets.shape[:2], len(steps))
    for first, start in product(range(0, len(centre), block), range(0, offsets.shape[1], lines)):
        pairs, rows = slice(first, first + block), slice(start, start + lines)
        along = centre[pairs, :, None] + offsets[pairs, rows, None] * steps[:, None]
        values = torch.linalg.det(morphs[pairs].jacobian(along.flatten(1, 2)))
        found[pairs, rows] = values.unflatten(1, along.shape[1:3])
    middle = torch.linalg.det(morphs.jacobian(centre))[..., None]
    return found.div_(middle).masked_fill_(middle == 0, 0)


def along_rays(morphs: Morphs, source: Tensor, distances: Tensor, rays: int, seed: int) -> Tensor:
    """`determinants` along random lines through the mean of the (pairs, N, D) source codes.

    `distances` are in Mahalanobis units, and the directions are uniform in those units.
    """
    mean, matrix = whitening(source)
    drawn = mean.new_tensor(generator(seed, "rays").normal(size=(rays, source.shape[-1])))
    directions = drawn / drawn.norm(dim=-1, keepdim=True)
    return determinants(morphs, mean, directions @ torch.linalg.pinv(matrix), distances.to(mean))


def safe_frames(morphs: Morphs, centre: Tensor, frames: Tensor, steps: int = 12) -> Tensor:
    """Whether det J keeps its sign from the centre out to each of (pairs, N, D) frames: (pairs, N).

    The sign is checked at `steps` evenly spaced points, of which the frame is the last.
    """
    shares = torch.arange(1, steps + 1).to(centre) / steps
    return (determinants(morphs, centre, frames - centre, shares) > 0).all(dim=-1)
