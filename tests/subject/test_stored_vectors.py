"""Activations that were read do not stay in the process's memory."""

import json
import platform
import resource
from pathlib import Path

import numpy as np
import pytest

from phonecnn.subject.activations import StoredVectors

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it reads /proc")
MEGABYTE = 1 << 20


def resident():
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / MEGABYTE


def test_only_the_layer_last_read_is_resident(tmp_path):
    layers = {name: np.full((10_000, 500), k, np.float32) for k, name in enumerate("abcdef")}
    (tmp_path / "widths.json").write_text(json.dumps(dict.fromkeys(layers, 500)))
    (tmp_path / "vectors.f32").write_bytes(b"".join(x.tobytes() for x in layers.values()))
    stored, before = StoredVectors(tmp_path), resident()
    held = []
    for number, name in enumerate(layers):
        held.append(stored[name])
        assert held[-1].min() == held[-1].max() == number
    assert resident() - before < 50
    assert (held[1] == 1).all()
