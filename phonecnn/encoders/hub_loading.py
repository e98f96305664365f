"""A model and its feature extractor, from the Hugging Face hub or a folder. No code is fetched."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch

from phonecnn.encoders.heads import CtcHead, DecoderHead, Head
from phonecnn.encoders.hub_families import FAMILIES
from phonecnn.errors import UserError, require
from phonecnn.layers.layer import Layer
from phonecnn.seeding import seeded

_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
_VOCABULARIES = ("vocab.json", "tokenizer.json")


@dataclass(frozen=True)
class Release:
    """Which of a repository's weights to take: a branch, tag or commit, and MMS's adapters."""

    revision: str | None = None
    language: str | None = None

    def __post_init__(self) -> None:
        for option, pattern in (("revision", r"\w[\w./-]*"), ("language", r"\w[\w-]*")):
            value = getattr(self, option)
            require(
                value is None or (isinstance(value, str) and re.fullmatch(pattern, value)),
                f"{option} is {value!r}. Give a name, and quote one that looks like a number: "
                f"\"{option}='...'\".",
            )

    @property
    def chosen(self) -> dict[str, str]:
        return {option: value for option, value in vars(self).items() if value}

    @property
    def suffix(self) -> str:
        """Give what follows a model's name, as in "@main in fra"."""
        revision = f"@{self.revision}" if self.revision else ""
        return revision + (f" in {self.language}" if self.language else "")


class Loaded(NamedTuple):
    """`missing` names the tensors that the files lack. A folder has no `commit`."""

    model: Any
    extractor: Any
    missing: list[str]
    commit: str | None


def load_model(name: str, release: Release) -> Loaded:
    require(
        not (release.revision and Path(name).is_dir()),
        f"revision is only for a model on the hub, and {name} is a folder. Leave it out.",
    )
    where = {"revision": release.revision, "trust_remote_code": False}
    with _transformers(name, release) as library:
        config = library.AutoConfig.from_pretrained(name, **where)
        require(
            config.model_type in FAMILIES,
            f"hf:{name} is a {config.model_type} model, and the families that load by name are "
            f"{', '.join(FAMILIES)}. Wrap it in an nn.Module, and give that by _target_.",
        )
        require(
            not release.language or has_adapters(config),
            f"language is only for a model with an adapter for each language, such as "
            f"facebook/mms-1b-all, and hf:{name} has none. Leave it out.",
        )
        extractor = library.AutoFeatureExtractor.from_pretrained(name, **where)
        # The file of an adapter also holds that language's head.
        kind = library.AutoModelForCTC if release.language else library.AutoModel
        model, report = kind.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **where
        )
        missing = list(report["missing_keys"])
        if release.language:
            _load_adapter(model, name, release)
            model, missing = model.wav2vec2, [key.removeprefix("wav2vec2.") for key in missing]
        file = library.utils.cached_file(name, "config.json", revision=release.revision)
    commit = None if Path(name).is_dir() else Path(file).parent.name
    return Loaded(model, extractor, missing, commit)


def load_head(name: str, release: Release, config: Any, last: Layer) -> Head | str:
    """Give the recogniser's part that follows the `last` layer, or say why there is none."""
    with_ctc = release.language or any(x.endswith("ForCTC") for x in config.architectures or ())
    with_decoder = "WhisperForConditionalGeneration" in (config.architectures or ())
    if not (with_ctc or with_decoder):
        return "The model has no CTC head or Whisper decoder, and so no output of its own."
    if getattr(config, "add_adapter", False):
        return "The model's head reads an adapter after its last layer, which is not followed."
    where = {"revision": release.revision, "trust_remote_code": False}
    language = {"target_lang": release.language} if release.language else {}
    with _transformers(name, release) as library:
        if not any(_has_file(library, name, release, file) for file in _VOCABULARIES):
            return "The model's files hold no vocabulary, so its output cannot be read."
        tokenizer = library.AutoTokenizer.from_pretrained(
            name, do_phonemize=False, **language, **where
        )
        kind = library.AutoModelForCTC if with_ctc else library.AutoModelForSpeechSeq2Seq
        model, report = kind.from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, **where
        )
        if release.language:
            _load_adapter(model, name, release)
    if any(re.search("_head|decoder|proj_out", key) for key in report["missing_keys"]):
        return "The model's files lack the weights of its head."
    if with_ctc:
        linear = model.lm_head if hasattr(model, "lm_head") else model.ctc_head
        return CtcHead(last, linear, tokenizer, model.config.pad_token_id)
    if not hasattr(model.generation_config, "no_timestamps_token_id"):
        return "The model's files lack the generation_config.json that its decoder needs."
    return DecoderHead(last, model, tokenizer)


def _has_file(library: Any, name: str, release: Release, file: str) -> bool:
    options = {"revision": release.revision, "_raise_exceptions_for_missing_entries": False}
    return library.utils.cached_file(name, file, **options) is not None


def has_adapters(config: Any) -> bool:
    return config.model_type == "wav2vec2" and bool(config.adapter_attn_dim)


def _load_adapter(model: Any, name: str, release: Release) -> None:
    try:
        model.load_adapter(release.language, revision=release.revision)
    except OSError as error:
        raise UserError(
            f"hf:{name} has no adapter.{release.language}.safetensors that loads. Give the code "
            "of a language as that model's files have it, such as language=fra."
        ) from error


@contextmanager
def _transformers(name: str, release: Release) -> Iterator[Any]:
    try:
        import transformers
    except ImportError:
        raise UserError(
            "A source that starts with hf: needs the transformers extra. Install it with "
            "pip install transformers"
        ) from None
    # Its warnings are about missing heads and weights, which are checked here.
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    # It would ask the hub to convert a model that has only .bin weights, and then fetch both.
    was_set = _NO_CONVERSION in os.environ
    os.environ.setdefault(_NO_CONVERSION, "1")
    try:
        with seeded(0, "loading"):
            yield transformers
    except UserError:
        raise
    except Exception as error:
        at = f" at the revision {release.revision}" if release.revision else ""
        raise UserError(
            f"hf:{name} does not load{at}. Give a model's name on the hub, or a folder that holds "
            "its config.json, preprocessor_config.json and weights. Code that comes with a model "
            f"is never run. transformers {transformers.__version__} says: "
            f"{_first_line(error)}"
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
        if not was_set:
            del os.environ[_NO_CONVERSION]


def _first_line(error: Exception) -> str:
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
