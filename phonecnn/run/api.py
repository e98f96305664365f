"""`phonecnn.open`, `analyze` and `train`. They leave the caller's own state as they found it."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import reduce
from inspect import signature
from operator import getitem
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback
from pytorch_lightning.loggers import Logger
from torch import nn
from torch.backends import cudnn

from phonecnn.analyses.base import Analysis
from phonecnn.analyses.runner import as_analyses
from phonecnn.callbacks.analyze import Analyze
from phonecnn.errors import require
from phonecnn.layers.modes import cudnn_flags, full_precision
from phonecnn.run.config.arguments import InMemory
from phonecnn.run.config.composing import single_config
from phonecnn.run.config.keywords import as_arguments, record_of
from phonecnn.run.config.values import flatten
from phonecnn.run.results import Results
from phonecnn.run.sources.opening import has_checkpoints, open_subject
from phonecnn.run.sweep.running import run_command
from phonecnn.seeding import others_kept
from phonecnn.subject.subject import Subject

Source = str | Path | nn.Module | Sequence[str | Path]
_OF_RESULTS = ("ask", "analyses", "callbacks", "logger", "report", "reducers", "output_dir")


def open(source: Source, root: str | Path | None = None, **options: Any) -> Subject:
    """Give a run folder, "hf:<name>" or a copy of a module as a subject, on the corpus in `root`.

    `options` are those of `analyze.py`, with blocks as dicts: `data={"max_utterances": 66}`.
    """
    for key in options:
        require(key.partition(".")[0] not in _OF_RESULTS, f"Give {key} to phonecnn.analyze.")
    options = _with_source(source, root, options)
    module = source if isinstance(source, nn.Module) else None
    with _as_found():
        config = single_config("analyze", as_arguments(options))
        assert config
        require(
            not has_checkpoints(config),
            "A subject is one model. Give several checkpoints to phonecnn.analyze.",
        )
        subject = open_subject(config, InMemory(module))
    resolved = {key: reduce(getitem, key.split("."), config) for key in config["typed"]}
    return replace(subject, options=resolved)


def analyze(
    source: Source | Subject,
    root: str | Path | None = None,
    ask: str | Analysis | Sequence[str | Analysis] | None = None,
    **options: Any,
) -> Results:
    """Analyse a subject, or anything that `open` takes, and write a folder as `analyze.py` does.

    `ask` holds the names of analyses, or `Analysis` objects. A list of checkpoints, or a pattern
    with `*`, gives the layer profile over their training.
    """
    if isinstance(source, Subject):
        require(source.options, "Make the subject with phonecnn.open.")
        for key in [*options, *["root"] * (root is not None)]:
            allowed = key.partition(".")[0] in (*_OF_RESULTS, "probes")
            require(allowed, f"The subject is open already. Give {key} to phonecnn.open.")
        altered = {"in_memory": source.variant} if source.variant else {}
        options = {**source.options, **altered, **options}
    else:
        options = _with_source(source, root, options)
    objects = {}
    if ask is not None:
        asked = [ask] if isinstance(ask, str | Analysis) else list(ask)
        made = as_analyses([each for each in asked if not isinstance(each, str)])
        objects = {f"analyses.{each.name}": each for each in made}
        options = _with_records(options, {k: record_of(x, vars(x)) for k, x in objects.items()})
        options["ask"] = [each if isinstance(each, str) else each.name for each in asked]
    in_memory = source if isinstance(source, nn.Module | Subject) else None
    return _run("analyze", options, InMemory(in_memory, objects))


def train(**options: Any) -> Results:
    """Train a model as `train.py` does: `train(model="phone_cnn", data={"root": "/corpus"})`.

    A dict with a `name` chooses from a group and sets its options. `callbacks` may be a list that
    holds Lightning callbacks beside names. The job works on copies of them.
    """
    objects: dict[str, Callback] = {}
    records = {}
    loggers = options.get("logger")
    require(
        not any(
            isinstance(x, Logger)
            for x in (loggers if isinstance(loggers, list | tuple) else [loggers])
        ),
        'A job makes its own loggers. Give logger="csv", or logger={"mine": {"_target_": ...}}.',
    )
    if isinstance(options.get("callbacks"), Callback):
        options["callbacks"] = [options["callbacks"]]
    if isinstance(callbacks := options.get("callbacks"), list | tuple):
        options["callbacks"] = [each for each in callbacks if isinstance(each, str)]
        for each in (each for each in callbacks if not isinstance(each, str)):
            require(
                isinstance(each, Callback),
                f"callbacks holds {each!r}. Give names, or callbacks of pytorch_lightning.",
            )
            if isinstance(each, Analyze):
                key = f"callbacks.{each.analyses[0].name}"
                require(key not in objects, f"Two analyses are called {each.analyses[0].name}.")
                analyses = {x.name: record_of(x, vars(x)) for x in each.analyses}
                steps = {"every_n_steps": each.every_n_steps} if each.every_n_steps else {}
                settings = {"every_n_epochs": each.every_n_epochs} | steps | analyses
            else:
                key = f"callbacks.{type(each).__name__}"
                key += f"_{len(objects)}" * (key in objects)
                # Its constructor's arguments, as far as it keeps them under their own names.
                kept = {name.lstrip("_"): value for name, value in vars(each).items()}
                settings = {x: kept[x] for x in signature(type(each)).parameters if x in kept}
            records[key], objects[key] = record_of(each, settings), each
    return _run("train", _with_records(options, records), InMemory(objects=objects))


def _with_source(
    source: Source, root: str | Path | None, options: dict[str, Any]
) -> dict[str, Any]:
    paths = source if isinstance(source, list | tuple) else [source]
    require(
        isinstance(source, nn.Module) or all(isinstance(each, str | Path) for each in paths),
        f"The source is a {type(source).__name__}. Give a folder, hf:<name>, an nn.Module or a "
        "list of checkpoints.",
    )
    require(
        root is None or "data.root" not in flatten(options), "Give root or data.root, not both."
    )
    named = {"in_memory": type(source).__name__} if isinstance(source, nn.Module) else source
    return {"source": named} | ({} if root is None else {"data.root": root}) | options


def _with_records(options: dict[str, Any], records: dict[str, Any]) -> dict[str, Any]:
    for key in flatten(options):
        block = ".".join(key.split(".")[:2])
        require(block not in records, f"{block} is an object, so give it its options itself.")
    return options | records


def _run(config_name: str, options: dict[str, Any], given: InMemory) -> Results:
    with _as_found():
        folder = run_command(config_name, as_arguments(options), given)
    require(folder, "Only the first rank of a job has its results.")
    assert folder
    return Results(folder)


@contextmanager
def _as_found() -> Iterator[None]:
    """Keep the caller's settings out of a job, and put back those that a job changes."""
    with ExitStack() as undo:
        devices = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
        undo.enter_context(torch.random.fork_rng(devices))
        undo.enter_context(others_kept())
        undo.enter_context(torch.inference_mode(False))
        undo.enter_context(torch.enable_grad())
        undo.enter_context(full_precision(in_cudnn=False))
        undo.enter_context(cudnn_flags(deterministic=cudnn.deterministic, benchmark=False))
        undo.enter_context(warnings.catch_warnings())
        undo.callback(
            torch.use_deterministic_algorithms,
            torch.are_deterministic_algorithms_enabled(),
            warn_only=torch.is_deterministic_algorithms_warn_only_enabled(),
        )
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        for logger in map(logging.getLogger, ("pytorch_lightning", "lightning_fabric")):
            undo.callback(logger.setLevel, logger.level)
        yield
