"""The user's stimuli: `<continuum>/<voice>/<step>.wav`, each with a TextGrid of its target."""

import hashlib
import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from phonecnn.analyses.continua.listening import Continuum, Stimulus
from phonecnn.corpus.account import Account, some
from phonecnn.corpus.audio import audio_info, read_audio, to_samples
from phonecnn.corpus.files import AUDIO, File, beside, find_files
from phonecnn.corpus.intervals import SLACK
from phonecnn.corpus.labels.textgrid import read_textgrid
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.counts import counted
from phonecnn.errors import require

_OPTION = "analyses.continua.stimuli"
_LAYOUT = "Save each stimulus as <continuum>/<voice>/<step>.wav, with its TextGrid beside it."
_LONGEST_SECONDS = 30
# A dash after a letter or a digit joins words, as in step-3. Any other is a minus.
_NUMBER = re.compile(r"((?:(?<![^\W_])-)?\d+(?:[.,]\d+)?)")


def read_continua(folder: str | Path, ends: tuple[str, str]) -> list[Continuum]:
    """Read every continuum of a folder. Their steps count from 0."""
    files = _files(folder)
    grids = {beside(file): file.path for file in files if file.kind == "textgrid"}
    sounds = [file for file in files if file.kind in AUDIO]
    require(sounds, f"{_OPTION} is {folder}, which holds no audio. {_LAYOUT}")
    found: dict[str, dict[str, list[File]]] = defaultdict(lambda: defaultdict(list))
    for file in sounds:
        require(len(file.folders) == 2, f"{file.path} is not two folders below {folder}. {_LAYOUT}")
        require(beside(file) in grids, f"{file.path} has no TextGrid of the same name beside it.")
        found[file.folders[0]][file.folders[1]].append(file)
    alone = [str(grids[key]) for key in grids.keys() - {beside(file) for file in sounds}]
    require(not alone, f"There is no audio for {some(alone, 3)}. Add it, or remove the TextGrid.")

    continua = []
    for name, voices in found.items():
        ordered = {voice: _by_number(own) for voice, own in voices.items()}
        (first, numbers), *others = ((voice, list(own)) for voice, own in ordered.items())
        for voice, own in others:
            require(
                own == numbers,
                f"In the continuum {name}, {first} has the steps {_listed(numbers)}, and {voice} "
                f"has {_listed(own)}. Give all its voices the same steps.",
            )
        stimuli = [
            [_stimulus(file.path, grids[beside(file)]) for file in own.values()]
            for own in ordered.values()
        ]
        steps = list(map(float, range(len(numbers))))
        continua.append(Continuum(name, "Step", ends, steps, stimuli, list(ordered), numbers))
    return continua


def stimuli_fingerprint(folder: str | Path) -> str:
    """Hash the names and the content of the sounds and TextGrids."""
    total = hashlib.sha256()
    for file in _files(folder):
        total.update(file.relative.encode() + hashlib.sha256(file.path.read_bytes()).digest())
    return total.hexdigest()


def _files(folder: str | Path) -> list[File]:
    account = Account()
    files = find_files(Path(folder).expanduser(), _OPTION, account)
    broken = [name for each in account.left_out() if each.unit == "files" for name in each.examples]
    require(not broken, f"{folder} holds links that lead nowhere: {some(broken)}.")
    return [file for file in files if file.kind in (*AUDIO, "textgrid")]


def _by_number(files: list[File]) -> dict[float, File]:
    """Order one voice's files by the number in which their names differ."""
    folder = files[0].path.parent
    require(
        len(files) > 2, f"{folder} holds {counted(len(files), 'step')}. A continuum needs three."
    )
    parts = [_NUMBER.split(file.stem.casefold()) for file in files]
    numbers = [[float(x.replace(",", ".")) for x in own[1::2]] for own in parts]
    alike = all(own[::2] == parts[0][::2] for own in parts)
    varying = [own for own in zip(*numbers, strict=True) if len(set(own)) > 1] if alike else []
    require(
        len(varying) == 1 and len(set(varying[0])) == len(files),
        f"The order of the steps in {folder} is not clear: {some(x.path.name for x in files)}. "
        "Give each step one file, with names that differ in one number alone, as in step_03.wav.",
    )
    return dict(sorted(zip(varying[0], files, strict=True)))


def _stimulus(sound: Path, grid: Path) -> Stimulus:
    samples = audio_info(sound).num_samples
    require(
        samples <= _LONGEST_SECONDS * SAMPLE_RATE,
        f"{sound} lasts over {_LONGEST_SECONDS} s. Cut it down to the stimulus.",
    )
    labelled = [span for tier in read_textgrid(grid) for span in tier.spans if span.label]
    require(
        len(labelled) == 1,
        f"{grid} has {len(labelled)} labelled intervals. Label the target, and nothing else.",
    )
    start, end = to_samples(labelled[0].start), to_samples(labelled[0].end)
    require(
        0 <= start < min(end, samples) and end <= samples + SLACK,
        f"The target in {grid} is empty or outside the audio, which lasts "
        f"{samples / SAMPLE_RATE:.3f} s.",
    )
    wave, target = read_audio(sound), (start, min(end, samples))
    require(np.ptp(wave) > 0, f"{sound} is silent. Export it again.")
    return Stimulus(wave, target, target)


def _listed(numbers: list[float]) -> str:
    return " ".join(f"{number:g}" for number in numbers)
