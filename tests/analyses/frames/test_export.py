"""Reads exports by fastabx's documented rule, with none of our own code."""

import csv
import html
import math
import re
import shlex
import shutil
from decimal import Decimal
from fractions import Fraction
from urllib.parse import unquote

import numpy as np
import pytest
import soundfile
import torch
from torch import nn

import phonecnn
from phonecnn import UserError
from phonecnn.analyses.frames.analysis import FrameFiles
from phonecnn.analyses.runner import run_analyses
from phonecnn.report.section_files import load_sections
from tests.any_models import OWN, analyze, save_tiny
from tests.autoencoders import SMALL
from tests.commands import redraw, rows, train

SAMPLES, SCALE = 56_000, 2**17
SPEAKERS = ["ann lee", 'bo "b"', "cém+", "di%20"]
PHONES = ["ʃ", "a b", '"a', "t͡s", "i+", "sil", "iː"]
ABSOLUTE = {"features": {"level": "absolute"}, "trainer": {"accelerator": "cpu"}}
HOPS = {"fast": 160, "slow": 960}


class Clock(nn.Module):
    """On a ramp, each of its frames holds the time of its own centre."""

    def __init__(self):
        super().__init__()
        self.fast, self.slow = nn.AvgPool1d(800, 160), nn.AvgPool1d(100, 960)

    def forward(self, waveforms):
        return self.fast(waveforms[:, None]), self.slow(waveforms[:, None])


def write_corpus(root, sounds, intervals, rate=16_000):
    """Each speaker has a file of the same name, in a folder of their own."""
    table = [["file", "start", "end", "phone", "speaker"]]
    for number, (speaker, sound) in enumerate(zip(SPEAKERS, sounds, strict=True)):
        (root / f"day {number}").mkdir(parents=True)
        soundfile.write(root / (file := f"day {number}/take 1.wav"), sound, rate, subtype="FLOAT")
        table += [[file, a / 16_000, b / 16_000, x, speaker] for a, b, x in intervals(number)]
    with (root / "labels.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(table)
    return root


def labels(number):
    """Some phones are shorter than a frame, and some begin just on a frame's centre."""
    inner = np.random.default_rng(number).choice(np.arange(80, SAMPLES, 80), 40, replace=False)
    edges = [0, *sorted(inner.tolist()), SAMPLES]
    return [(edges[i], edges[i + 1], PHONES[(i + number) % 7]) for i in range(41)]


def read(folder, kind, frequency):
    """Give each item's fields, and the frames that a reader picks for it."""
    text = (folder / f"{kind}.item").read_text("utf-8").splitlines()
    header, *lines = csv.reader(text, delimiter=" ")
    assert header == ["#file", "onset", "offset", "#phone", "prev-phone", "next-phone", "speaker"]
    assert lines == [line.split() for line in text[1:]]
    items = []
    for name, onset, offset, *fields in lines:
        first = math.ceil(Decimal(onset) * Decimal(frequency) - Decimal("0.5"))
        last = math.floor(Decimal(offset) * Decimal(frequency) - Decimal("0.5"))
        frames = torch.load(folder / f"{name}.pt")
        assert 0 <= first <= last < len(frames) and frames.dtype == torch.float32
        items.append((tuple(map(unquote, fields)), frames[first : last + 1]))
    return items


def export(subject, folder, **options):
    run_analyses(subject, [FrameFiles(**options)], folder, {})
    (section,) = load_sections(folder)
    shutil.rmtree(folder / "sections")
    return section


def files_in(folder):
    return {path: path.read_bytes() for path in (folder / "frames").rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def clock(tmp_path_factory):
    ramps = [(np.arange(SAMPLES + 8 * number) + 0.5) / SCALE for number in range(4)]
    root = write_corpus(tmp_path_factory.mktemp("ramps"), ramps, labels)
    rates = [16_000 / hop for hop in HOPS.values()]
    return phonecnn.open(
        Clock(), root, layers=[*HOPS], frame_rate=rates, piece_seconds=1, **ABSOLUTE
    )


@pytest.mark.parametrize(("layer", "size"), [("fast", 800), ("slow", 100)])
@pytest.mark.parametrize("kind", ["triphone", "phoneme"])
def test_a_reader_picks_just_the_frames_that_lie_in_each_item(clock, tmp_path, layer, size, kind):
    (row,) = (x for x in export(clock, tmp_path).tables[0].rows if x["layer"] == layer)
    assert Fraction(row["frequency"]) == pytest.approx(16_000 / HOPS[layer])
    expected, between = [], 0
    for number, speaker in enumerate(SPEAKERS):
        centres = range(size // 2, SAMPLES + 8 * number - size // 2 + 1, HOPS[layer])
        padded = [(0, 0, "sil"), *labels(number), (0, 0, "sil")]
        for three in zip(padded, padded[1:], padded[2:], strict=False):
            span = three if kind == "triphone" else three[1:2]
            if all(label != "sil" for *_, label in span):
                inside = [x for x in centres if span[0][0] <= x < span[-1][1]]
                fields = three[1][2], three[0][2], three[2][2], speaker
                expected += [(fields, inside)] * bool(inside)
                between += not inside and span[0][0] <= centres[-1]
    found = read(tmp_path / row["folder"], kind, row["frequency"])
    assert [(fields, (x[:, 0] * SCALE).round().tolist()) for fields, x in found] == expected
    assert len(expected) > 50 and between <= row[f"empty_{kind}s"] <= between + 4


@pytest.mark.parametrize(("family", "first"), [("stable", 200), ("whisper", 0)])
def test_a_click_in_a_later_piece_is_in_its_own_item(tmp_path, family, first):
    click = first + 320 * 131
    sounds = np.random.default_rng(0).normal(0, 0.003, (4, SAMPLES)).astype(np.float32)
    quiet = sounds[0].copy()
    sounds[0, click] = 0.9
    edges = [0, 20_000, click - 20, click + 300, SAMPLES]
    intervals = list(zip(edges, edges[1:], ["a", "b", "click", "a"], strict=False))
    root = write_corpus(tmp_path / "corpus", sounds, lambda _: intervals)
    model = f"hf:{save_tiny(family, tmp_path / 'model', blocks=1)}"
    subject = phonecnn.open(model, root, piece_seconds=2, **ABSOLUTE)
    if family == "stable":  # Its normalisation and its position code would spread the click.
        subject.encoder.extractor.do_normalize = False
        position = subject.encoder.network.encoder.pos_conv_embed
        position.register_forward_hook(lambda module, inputs, output: 0 * output)
    export(subject, tmp_path / "out", layers=[0])

    folder = tmp_path / "out" / "frames" / "0"
    whole = torch.load(min(folder.glob("*.pt")))
    assert len(whole) in (174, 175, 176)  # Whisper's padding is not among them.
    changed = (whole - torch.from_numpy(subject.frames(quiet, 0, 16_000))).norm(dim=1).argmax()
    picked = dict(read(folder, "phoneme", "50"))["click", "b", "a", SPEAKERS[0]]
    assert torch.equal(picked, whole[changed][None])


def test_a_codecs_items_hold_the_frames_that_are_probed_with_its_whole_band(tmp_path):
    sounds = np.random.default_rng(0).normal(0, 0.1, (4, 22_050))
    edges = [0, 2000, 4000, 6000, 8000]
    intervals = list(zip(edges, edges[1:], "abab", strict=False))
    root = write_corpus(tmp_path / "corpus", sounds, lambda _: intervals, rate=44_100)
    subject = phonecnn.open(f"hf:{save_tiny('dac', tmp_path / 'model')}", root, **ABSOLUTE)
    (row,) = export(subject, tmp_path / "out", layers=["conv4"]).tables[0].rows
    assert float(row["frequency"]) == pytest.approx(44_100 / 512)
    items = read(tmp_path / "out" / row["folder"], "phoneme", row["frequency"])
    for (_, frames), probed in zip(items, subject.activations("conv4", "centre"), strict=True):
        distances = np.linalg.norm(frames.numpy() - probed, axis=1)
        assert np.sort(distances)[0] < 1e-3 * np.sort(distances)[1]
        assert abs(distances.argmin() - (len(frames) - 1) / 2) <= 0.5


def test_a_new_export_replaces_all_of_the_last_and_none_of_the_users(clock, tmp_path):
    export(clock, tmp_path)
    (tmp_path / "frames" / "mine.txt").write_text("mine")
    export(clock, tmp_path, layers=["slow"])
    assert {path.name for path in (tmp_path / "frames").iterdir()} == {"slow", "mine.txt"}
    (tmp_path / "frames" / "slow" / "triphone.item").write_text("edited")
    before = files_in(tmp_path)
    assert "frames/slow/triphone.item" in export(clock, tmp_path).error
    assert files_in(tmp_path) == before


def test_a_lack_of_room_is_refused_and_loses_nothing(clock, tmp_path, monkeypatch):
    export(clock, tmp_path, layers=["slow"])
    before, usage = files_in(tmp_path), shutil.disk_usage(tmp_path)
    size = 4 * 4 * (SAMPLES // 160 + SAMPLES // 960) - sum(map(len, before.values()))
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size))
    assert "The frames need" in export(clock, tmp_path).error
    assert files_in(tmp_path) == before
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=size + 3000))
    assert not export(clock, tmp_path).error


def test_a_lack_of_room_stops_the_command_at_once_so_its_advice_can_be_taken(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda _: usage._replace(free=1000))
        with pytest.raises(UserError, match="The frames need"):
            analyze(tmp_path, *OWN, "ask=[frames]")
    assert not (tmp_path / "report.html").exists()
    analyze(tmp_path, *OWN, "ask=[frames]", "analyses.frames.layers=[rnn]")
    assert (tmp_path / "frames" / "rnn" / "triphone.item").exists()


def test_half_an_export_has_no_item_file(clock, tmp_path):
    export(clock, tmp_path)
    broken = clock.edited({"slow": lambda frames: frames / (frames < 0.3)})
    assert "not finite" in export(broken, tmp_path).error
    assert not files_in(tmp_path)


def test_the_pages_command_names_the_export_and_a_shared_page_names_nobody(tmp_path):
    folder = analyze(tmp_path / "run", *OWN, "ask=[frames]", "analyses.frames.layers=[conv,rnn]")
    page = html.unescape((folder / "report.html").read_text("utf-8"))
    assert "pooled, any-context kind" in page
    _, item, frames, _, frequency, *_ = shlex.split(re.search(">(fastabx .*)</p>", page)[1])
    assert (item, frequency) == ("frames/rnn/triphone.item", "100")
    assert {x.shape[1] for _, x in read(folder / frames, "triphone", frequency)} == {8}
    names = [row["name"] for row in rows(folder / "tables" / "frame_files.csv")]
    assert sorted(names) == sorted(path.stem for path in (folder / frames).glob("*.pt"))

    redraw(folder, "report.shareable=true", f"output_dir={tmp_path / 'shared'}")
    shared = [path for path in (tmp_path / "shared").rglob("*") if path.is_file()]
    assert not any("frames" in path.parent.parts for path in shared)
    assert not any(name.encode() in path.read_bytes() for name in names for path in shared)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("report.shareable=true", "give the corpus away"),
        ("analyses.frames.layers=[nope]", "no layer 'nope'"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(tmp_path, option, message):
    with pytest.raises(UserError, match=message):
        analyze(tmp_path, *OWN, "ask=[frames]", option)
    assert not (tmp_path / "frames").exists()


def test_a_classifier_has_no_frames(tiny_run, tmp_path):
    assert "no frames of a whole recording" in export(phonecnn.open(tiny_run), tmp_path).notes[0]


def test_our_own_model_has_items_only_of_speakers_it_never_heard(tmp_path):
    subject = phonecnn.open(train(tmp_path / "run", *SMALL, "model=tanh_ae", "callbacks=none"))
    row = export(subject, tmp_path / "out").tables[0].rows[0]
    items = read(folder := tmp_path / "out" / row["folder"], "triphone", row["frequency"])
    assert {fields[3] for fields, _ in items} == set(subject.data.splits.test)
    assert len(list(folder.glob("*.pt"))) == len(subject.corpus.utterances)
