from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from phonecnn.data.batches import Batches
from phonecnn.data.sampling import epoch_draw

LABELS = st.lists(st.integers(0, 4), min_size=1, max_size=60).map(np.array)


@given(LABELS, st.integers(1, 30), st.integers(0, 5))
def test_each_class_is_drawn_equally_and_uses_every_item_before_repeating(labels, count, epoch):
    drawn = epoch_draw(labels, count, 0, epoch)
    assert Counter(labels[drawn]) == dict.fromkeys(labels, count)
    uses = np.bincount(drawn, minlength=len(labels))
    assert all(np.ptp(uses[labels == label]) <= 1 for label in labels)


def test_the_draw_depends_on_the_seed_and_the_epoch_alone():
    labels = np.arange(300) % 3
    draws = [tuple(epoch_draw(labels, 20, *key)) for key in [(0, 0), (0, 1), (1, 0), (0, 0)]]
    assert draws[0] == draws[3]
    assert len({frozenset(draw) for draw in draws}) == 3


def test_without_a_count_every_item_comes_once():
    assert sorted(epoch_draw(np.array([0, 0, 0, 1]), None, 0, 0)) == [0, 1, 2, 3]


@given(st.integers(1, 70), st.integers(1, 16), st.integers(1, 5))
def test_ranks_share_each_batch_with_nothing_repeated_or_lost(count, size, ranks):
    items = SimpleNamespace(label=np.zeros(count, int), read=torch.from_numpy)
    order = np.random.default_rng(0).permutation(count)
    loaders = [Batches(items, lambda: order, size, rank, ranks) for rank in range(ranks)]
    steps = list(zip(*loaders, strict=True))
    assert len(steps) == len(loaders[0])
    for step, parts in enumerate(steps):
        whole = order[step * size : (step + 1) * size]
        assert sorted(torch.cat([part.stored for part in parts]).tolist()) == sorted(whole)
        averaged = np.mean([part.stored.sum().item() * part.weight for part in parts])
        assert averaged == pytest.approx(whole.mean())
