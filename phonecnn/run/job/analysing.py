"""The work of a job that trains nothing: open a model and a corpus, analyse and report."""

import hashlib
import json
from dataclasses import replace
from typing import Any

import torch

from phonecnn.analyses.base import ask_all
from phonecnn.data.tokens import Tokens
from phonecnn.encoders.own import OwnEncoder
from phonecnn.encoders.own_code import same_response
from phonecnn.errors import require, require_choice, require_count
from phonecnn.progress import console
from phonecnn.report.section_files import save_section
from phonecnn.report.sections.corpus import corpus_section, corpus_text
from phonecnn.report.style import Style
from phonecnn.report.writing import clear_report
from phonecnn.run.config.values import build, build_each
from phonecnn.run.job.assembling import quieten_lightning, testing_trainer
from phonecnn.run.job.resume import require_same_corpus
from phonecnn.run.job.tracking import tracking
from phonecnn.run.job.training import conclude, record_provenance
from phonecnn.run.sources.opening import open_source
from phonecnn.run.sources.runs import Source
from phonecnn.store.cache import scratch_folder
from phonecnn.store.run_folder import RunFolder
from phonecnn.subject.subject import Inquiry, ProbeSettings
from phonecnn.subject.targets import FEATURES, find_target


def analyse(folder: RunFolder, config: dict[str, Any], slot: int | None = None) -> None:
    quieten_lightning()
    require_count("seed", config["seed"], least=0)
    style = build("report", config["report"], Style)
    questions = build_each("analyses", config["analyses"])
    settings = build("probes", config["probes"], ProbeSettings)
    exports = (config["analyses"] or {}).get("tokens") or {}
    require(
        not (style.shareable and (exports.get("activations") or exports.get("textgrids"))),
        "Activations and TextGrids give the corpus away, so a shareable report cannot have them. "
        "Ask for them without report.shareable, and redraw into another output_dir to share.",
    )
    device = _device(config["trainer"], slot)
    source = open_source(config, device)
    source.prepare()
    data, encoder = source.data, source.encoder
    found = corpus_section(data)
    console.print(corpus_text(found))
    with scratch_folder() as scratch:
        inquiry = Inquiry(
            *(encoder, data.corpus, Tokens.of(data), folder.path, scratch, settings),
            reading=source.reading,
            pooling=config["pooling"],
            seed=config["seed"],
            test_only=source.model is not None,
            cache=config["cache"],
        )
        if questions:
            inquiry.targets  # noqa: B018 (refuses bad targets before the model runs)
        config = record_provenance(folder, config, data)
        config["provenance"]["model"] = source.fingerprint
        config["provenance"]["targets"] = _own_targets(source, config)
        if isinstance(encoder, OwnEncoder):
            config["provenance"] |= {"code": encoder.code, "response": encoder.response}
        folder.write_config(config)
        with tracking(folder.path, config, "analyze") as tracker:
            clear_report(folder.path)
            redactions = found.redactions | {encoder.name: encoder.public_name}
            heading = f"What {encoder.name} learned"
            save_section(folder.path, replace(found, heading=heading, redactions=redactions))
            if source.model is not None:
                trainer = testing_trainer(device, folder.path, source.callbacks)
                with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
                    trainer.test(source.model, datamodule=data, verbose=False)
                source.model.to(device).eval()  # Lightning hands it back on the CPU.
            for section in ask_all(inquiry, questions):
                save_section(folder.path, section)
            conclude(folder, style, tracker)


def require_unchanged(folder: RunFolder, saved: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Refuse to pass off a folder's results as those of another corpus, splits or model."""
    source = open_source(wanted, torch.device("cpu"))
    require_same_corpus(folder, saved, source.data.corpus.fingerprint)
    require(
        saved["provenance"].get("model") == source.fingerprint,
        f"The model has changed since {folder.config_file} was written. Give another output_dir.",
    )
    if isinstance(encoder := source.encoder, OwnEncoder):
        require(
            "code" in saved["provenance"],
            f"{folder.path} is from a release that did not record the code of {encoder.name}, so "
            "its results may be those of other code. Give another output_dir.",
        )
        require(
            saved["provenance"]["code"] == encoder.code
            and same_response(saved["provenance"]["response"], encoder.response),
            f"The code of {encoder.name} is not that which {folder.config_file} records. Give "
            "another output_dir.",
        )
    splits = {name: list(names) for name, names in source.data.splits.by_name().items()}
    require(
        folder.read_splits() == splits,
        f"The speakers are no longer split as in {folder.splits_file}. Give another output_dir.",
    )
    require(
        saved["provenance"].get("targets") == _own_targets(source, wanted),
        "The tiers or speaker columns in probes.targets have changed since "
        f"{folder.config_file} was written. Give another output_dir.",
    )


def _own_targets(source: Source, config: dict[str, Any]) -> str | None:
    """Hash the tiers and speaker columns that are probed, which no other fingerprint covers."""
    names = [str(x) for x in config["probes"]["targets"] if x not in ("phone", *FEATURES)]
    if not (names and config["analyses"]):
        return None
    if not source.data.items:
        source.prepare()
    tokens = Tokens.of(source.data)
    targets = (find_target(name, tokens, source.data.corpus, source.reading) for name in names)
    content = [(target.classes, target.label.tolist()) for target in targets]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _device(trainer: dict[str, Any], slot: int | None) -> torch.device:
    require(len(trainer) == 1, "An analysis takes trainer.accelerator alone. Remove the others.")
    require_choice("trainer.accelerator", trainer["accelerator"], ("auto", "cpu", "cuda", "gpu"))
    if trainer["accelerator"] != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", (slot or 0) % torch.cuda.device_count())
    require(
        trainer["accelerator"] in ("auto", "cpu"), "There is no GPU. Leave out trainer.accelerator."
    )
    return torch.device("cpu")
