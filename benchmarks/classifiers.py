"""Phone classifiers' accuracy and selectivity, on the test items that all of them take.

python -m benchmarks.classifiers RUN RUN [RUN ...]
"""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import nn

from phonecnn.analyses.scores.classification import classify
from phonecnn.analyses.selectivity.covariates import loudness_and_duration
from phonecnn.analyses.selectivity.learning import UNTRAINED_UNITS
from phonecnn.analyses.selectivity.tuning import selectivity
from phonecnn.data.items import Items
from phonecnn.errors import UserError, require
from phonecnn.layers.hooks import run_network
from phonecnn.layers.layer import Layer
from phonecnn.layers.units import unit_layers
from phonecnn.layers.untrained import untrained_copy
from phonecnn.models.classifier import Classifier
from phonecnn.models.loading import load
from phonecnn.progress import console
from phonecnn.run.job.provenance import require_same_corpus
from phonecnn.run.sources.data import open_data
from phonecnn.store.run_folder import RunFolder

_SCORES = ("accuracy", "prior_corrected_accuracy", "balanced_accuracy")


def open_runs(folders: Sequence[Path]) -> list[tuple[Classifier, Items]]:
    """Give each run's model with the test items that all have, in one order."""
    models, tested, corpora = [], [], set()
    for folder in folders:
        run = RunFolder(folder)
        config = run.read_config()
        model, data = load(folder), open_data(config)
        require(isinstance(model, Classifier), f"{folder} holds no classifier.")
        require_same_corpus(run, config, data.corpus.fingerprint)
        data.setup_for(model.front_end, model.classes)
        models.append(model)
        tested.append(data.items["test"])
        corpora.add(data.corpus.fingerprint)
    require(len(corpora) == 1, "The runs were trained on different corpora.")
    keys = [list(zip(x.utterance.tolist(), x.spans[:, 0].tolist(), strict=True)) for x in tested]
    common = set(keys[0]).intersection(*keys[1:])
    require(common, "The runs have no test item in common. Give them the same data.test_speakers.")
    kept = [_only(x, [key in common for key in own]) for x, own in zip(tested, keys, strict=True)]
    return list(zip(models, kept, strict=True))


def _only(items: Items, kept: list[bool]) -> Items:
    arrays = {name: getattr(items, name)[kept] for name in ("utterance", "spans", "label", "row")}
    return replace(items, **arrays)


@torch.no_grad()
def read_units(
    model: Classifier, network: nn.Module, items: Items
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Give the logits, and each layer's responses (items, units) in the middle of the input.

    A response is the largest over the rows, after the ReLU where one follows. Over all frames, it
    would count a neighbouring phone as the item's own.
    """
    layers = unit_layers(network, model.input_shape)
    logits, responses = [], {x.name: np.empty((len(items), x.units), np.float32) for x in layers}
    for chunk in items.chunks(128):
        inputs = model.inputs(items.read(chunk))
        outputs = run_network(network, inputs, [*layers, Layer("logits", "")])
        logits.append(outputs["logits"])
        for layer in layers:
            values = outputs[layer.name]
            if layer.fields:
                values = values[..., values.shape[3] // 2].amax(2)
            responses[layer.name][chunk] = values.relu() if layer.rectified else values
    return torch.cat(logits).numpy(), responses


def describe(model: Classifier, items: Items) -> Iterator[str]:
    logits, trained = read_units(model, model.network, items)
    scores = classify(logits, items.label, items.speaker, model.classes).scores
    for name in _SCORES:
        value, low, high = scores[name]
        yield f"{name}: {value:.4f}" + (f" ({low:.4f} to {high:.4f})" if low is not None else "")
    _, untrained = read_units(model, untrained_copy(model.network), items)
    covariates = loudness_and_duration(items, np.arange(len(items)), model.front_end.settings.level)
    yield "| layer | units | AUC | untrained | selective | untrained |"
    for name, responses in trained.items():
        aucs, shares = [], []
        for values in (responses, untrained[name][:, :UNTRAINED_UNITS]):
            varying = np.ptp(values, axis=0) > 0
            found = selectivity(
                values, items.label, model.classes.labels, items.speaker, covariates
            )
            aucs.append(f"{np.median(found.best_auc[varying]):.2f}" if varying.any() else "")
            shares.append(f"{found.robust.any(1).mean():.0%}")
        yield f"| {' | '.join([name, str(responses.shape[1]), *aucs, *shares])} |"


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    console.quiet = True
    try:
        runs = open_runs([Path(name).expanduser() for name in sys.argv[1:]])
    except UserError as error:
        sys.exit(str(error))
    for folder, (model, items) in zip(sys.argv[1:], runs, strict=True):
        print(f"{folder} ({model.kind}), {len(items):,} items", *describe(model, items), sep="\n")
