"""What a job notes of its corpus and model, and whether they are still the same."""

import hashlib
import json
import platform
from importlib.metadata import version
from typing import Any

from phonecnn import __version__
from phonecnn.analyses.continua.stimuli import stimuli_fingerprint
from phonecnn.analyses.recordings.excerpts import audio_files
from phonecnn.data.module import SpeechData
from phonecnn.encoders.hub import HubEncoder
from phonecnn.encoders.own import OwnEncoder
from phonecnn.encoders.own_code import same_response
from phonecnn.errors import require
from phonecnn.progress import console
from phonecnn.run.sources.corpus_record import corpus_record
from phonecnn.run.sources.opening import model_fingerprint
from phonecnn.store.atomic import write_json
from phonecnn.store.own_files import digest_of
from phonecnn.store.run_folder import RunFolder
from phonecnn.subject.subject import Subject

_PACKAGES = ("torch", "torchaudio", "pytorch-lightning", "numpy", "scipy", "soundfile")


def record_provenance(
    folder: RunFolder,
    config: dict[str, Any],
    data: SpeechData,
    device: str,
    subject: Subject | None = None,
) -> dict[str, Any]:
    """Write the splits, and add to the config what else it takes to repeat the job.

    The device is also printed. Only a job that trains nothing has its `subject` yet.
    """
    console.print(f"Device: {device}")
    versions = {"phonecnn": __version__, "python": platform.python_version()}
    versions |= {name: version(name) for name in _PACKAGES}
    noted = {"corpus": data.corpus.fingerprint, "synthetic": data.corpus.synthetic}
    noted |= {"automatic_labels": data.corpus.automatic, "device": device, "versions": versions}
    if stimuli := _stimuli(config):
        noted["stimuli"] = stimuli
    config = config | {"provenance": noted | (_of_subject(subject, config) if subject else {})}
    folder.write_config(config)
    write_json(folder.splits_file, data.splits.by_name())
    if subject is None:
        write_json(folder.corpus_file, corpus_record(data.corpus))
    return config


def require_same_corpus(folder: RunFolder, saved: dict[str, Any], fingerprint: str) -> None:
    require(
        saved.get("provenance", {}).get("corpus", fingerprint) == fingerprint,
        f"The audio, labels or speakers in {saved['data'].get('root')}"
        + (", or the classes in data.phones," if saved["data"].get("phones") else "")
        + f" have changed since {folder.config_file} was written. Give another output_dir.",
    )


def require_same_stimuli(folder: RunFolder, saved: dict[str, Any], wanted: dict[str, Any]) -> None:
    """An unfinished job listens to them anew."""
    require(
        not folder.finished or saved.get("provenance", {}).get("stimuli", []) == _stimuli(wanted),
        f"The stimuli of the continua have changed since {folder.config_file} was written, or the "
        "files of the recordings have. Give another output_dir.",
    )


def require_same_splits(folder: RunFolder, splits: dict[str, Any]) -> None:
    """TIMIT's split follows its folders, which the corpus's fingerprint leaves out."""
    require(
        not folder.splits_file.exists() or folder.has_splits(splits),
        f"The speakers are no longer split as in {folder.splits_file}. Give another output_dir.",
    )


def require_same_subject(
    folder: RunFolder, saved: dict[str, Any], wanted: dict[str, Any], subject: Subject
) -> None:
    """Refuse to pass off a folder's results as those of another corpus, splits or model."""
    then, now, name = saved["provenance"], _of_subject(subject, wanted), subject.encoder.name
    require_same_corpus(folder, saved, subject.corpus.fingerprint)
    require(
        then.get("model") == now["model"],
        f"The model has changed since {folder.config_file} was written. Give another output_dir.",
    )
    if "code" in now:
        require(
            "code" in then,
            f"{folder.path} is from a release that did not record the code of {name}, so its "
            "results may be those of other code. Give another output_dir.",
        )
        require(
            then["code"] == now["code"] and same_response(then["response"], now["response"]),
            f"The code of {name} is not that which {folder.config_file} records. Give another "
            "output_dir.",
        )
    require_same_splits(folder, subject.data.splits.by_name())
    require(
        then.get("targets") == now["targets"],
        "The tiers or speaker columns in probes.targets have changed since "
        f"{folder.config_file} was written"
        + ", or hold numbers or unknown values, which that release took for classes"
        * ("format" in then)
        + ". Give another output_dir.",
    )


def _stimuli(config: Any) -> list[str]:
    """Hash the stimuli and other audio that a config names, for an analysis or in a callback."""
    if isinstance(config, list):
        return [found for each in config for found in _stimuli(each)]
    if not isinstance(config, dict):
        return []
    if str(config.get("_target_")).endswith(".Continua") and not config.get("in_memory"):
        return [stimuli_fingerprint(str(config["stimuli"]))] if config.get("stimuli") else []
    if str(config.get("_target_")).endswith(".Recordings") and not config.get("in_memory"):
        return [digest_of(path) for path in audio_files(config.get("files"))]
    return _stimuli([each for key, each in config.items() if key != "provenance"])


def _of_subject(subject: Subject, config: dict[str, Any]) -> dict[str, Any]:
    """`targets` hashes the tiers and speaker columns that are probed, which nothing else covers."""
    encoder = subject.encoder
    noted: dict[str, Any] = {"model": model_fingerprint(config, encoder), "targets": None}
    asked = config["probes"]["targets"] if config["analyses"] else None
    if names := [str(x) for x in asked or () if subject.finder.is_users(str(x))]:
        content = [(each.classes, each.label.tolist()) for each in map(subject.target, names)]
        noted["targets"] = hashlib.sha256(json.dumps(content).encode()).hexdigest()
    if isinstance(encoder, HubEncoder) and encoder.commit:
        noted["commit"] = encoder.commit
    if isinstance(encoder, OwnEncoder):
        noted |= {"code": encoder.code, "response": encoder.response}
    return noted
