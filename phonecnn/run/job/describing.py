"""What a job's Methods say of its speakers and its model."""

from typing import Any

from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.counts import counted
from phonecnn.data.module import SpeechData
from phonecnn.models.base import SpeechModel
from phonecnn.report.redactions import public_config
from phonecnn.run.config.values import flatten
from phonecnn.run.job.modelling import replaced_options
from phonecnn.subject.subject import Subject

_AFTER = {
    "phone_cnn": " (after Kemper 2015)",
    **dict.fromkeys(("keyword_cnn", "sparse_ae", "tanh_ae"), " (after ten Bosch & Boves 2018)"),
}
_FEATURES = {
    "stft": "spectrograms",
    "mel": "mel spectrograms",
    "gammatone": "gammatone spectrograms",
    "mfcc": "MFCCs",
}
_LEVELS = {
    "relative": "Each recording lost its offset and was brought to one level.",
    "absolute": "Recordings kept their own level.",
}
_BLOCKS = ("model", "optimizer", "scheduler")
_OF_NO_EFFECT = ("fast", "cuda_graph")


def analysed_model(subject: Subject) -> str:
    """The corpus's splits say nothing of whom a model was trained on."""
    encoder, count = subject.encoder, len(subject.data.splits.test)
    unheard = f", scored on {counted(count, 'speaker')} new to it" * bool(encoder.model)
    return f"The model was {encoder.name}{unheard}. {_LEVELS[encoder.level]}"


def trained_model(config: dict[str, Any], model: SpeechModel, data: SpeechData) -> str:
    train, val, test = map(len, data.splits.among(data.corpus.speakers).by_name().values())
    front_end, public = model.front_end, public_config(config)
    window, hop = (1000 * x / SAMPLE_RATE for x in (front_end.settings.window, front_end.hop))
    unused = {f"model.{key}" for key in (*_OF_NO_EFFECT, *replaced_options(config))}
    settings = flatten({name: public.get(name) or {} for name in _BLOCKS})
    settings |= {f"data.{key}": public["data"].get(key) for key in ("batch_size", "per_class")}
    options = [
        f"{key}={value}"
        for key, value in settings.items()
        if key not in unused and value not in (None, {}, "[private]") and "_target_" not in key
    ]
    chosen = [
        f"the {name} {config[name]['_target_'].rpartition('.')[2]}"
        for name in ("optimizer", "scheduler")
        if str((config.get(name) or {}).get("_target_")).startswith("torch.")
    ]
    return (
        f"Of the speakers, {train} served to train, {val} to validate and {test} to test. "
        f"We trained {model.kind}{_AFTER.get(model.kind, '')} from seed {config['seed']} on "
        f"{_FEATURES[front_end.settings.kind]}, with a window of {window:g} ms and a hop of "
        f"{hop:.1f} ms. {_LEVELS[front_end.settings.level]} Its configuration had "
        f"{', '.join([*chosen, *options])}."
    )
