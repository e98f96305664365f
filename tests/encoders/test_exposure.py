from pathlib import Path
from types import SimpleNamespace

import pytest

from phonecnn.encoders.exposure import exposure


@pytest.mark.parametrize(
    ("altered", "folder", "heard"),
    [
        ("", "train-clean-5", True),
        ("edited edited ", "train-clean-5", True),
        ("edited untrained ", "train-clean-5", False),
        ("", "dev-clean", False),
    ],
)
@pytest.mark.parametrize("name", ["facebook/wav2vec2-base-960h", "facebook/wav2vec2-base@main"])
def test_a_model_has_heard_its_training_speakers_unless_untrained(name, altered, folder, heard):
    utterance = SimpleNamespace(audio=Path("/corpus", folder, "19-198-0001.flac"))
    corpus = SimpleNamespace(synthetic=False, utterances=[utterance])
    findings, notes = exposure(altered + name, corpus)
    assert (len(findings), len(notes)) == (heard, not heard)
