"""What can be known of whether a published model has heard a corpus's speakers."""

import re

from phonecnn.corpus.records import Corpus

# These were trained on all 960 hours of LibriSpeech's training sets.
_ON_LIBRISPEECH = re.compile(
    r"facebook/.*(960|wav2vec2-(base|large)$|data2vec-audio-base)"
    r"|microsoft/(wavlm|unispeech-sat)-base$"
)
_LIBRISPEECH_NAME = re.compile(r"\d+-\d+-\d{4}")


def exposure(name: str, corpus: Corpus) -> tuple[list[str], list[str]]:
    """Give a finding if the model probably heard these speakers, and else a note."""
    if corpus.synthetic:
        return [], []
    paths = [each.audio for each in corpus.utterances]
    named = all(_LIBRISPEECH_NAME.fullmatch(path.stem) for path in paths)
    held_out = all(re.search(r"/(dev|test)-(clean|other)", path.as_posix()) for path in paths)
    if (
        _ON_LIBRISPEECH.match(re.split("[ @]", name.replace("edited ", ""))[0])
        and named
        and not held_out
    ):
        finding = (
            f"The model {name} was trained on LibriSpeech, whose names these files have. Unless "
            "they are of its dev or test sets, it has heard these speakers, and others may score "
            "lower."
        )
        return [finding], []
    note = (
        "The scored speakers are new to the probes. phonecnn cannot tell whether the model itself "
        "was trained on them."
    )
    return [], [note]
