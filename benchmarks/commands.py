"""Whole commands, beside a plain pass of the model, a stock script or an earlier commit."""

import json
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

import phonecnn
from benchmarks.processes import CHECKOUT, Finished, earlier_code, run_python
from benchmarks.timing import Row

_TIMED_SECONDS = 900
_FROM_PYTHON = """
import json, sys, time, phonecnn
subject = phonecnn.open(**json.loads(sys.argv[1]))
start = time.perf_counter()
phonecnn.analyze(subject, ask="layers", probes={"targets": ["backness"]}, output_dir=sys.argv[2])
print(time.perf_counter() - start)
"""
_DRAWING = """
import sys, time
from pathlib import Path
from phonecnn.report.writing import write_report
start = time.perf_counter()
write_report(sys.argv[1], output=Path(sys.argv[2]))
print(time.perf_counter() - start)
"""


def analysis(given: Namespace, folder: Path) -> Iterator[Row]:
    plain = _plain_pass(given, folder)

    def row(job: str, seconds: float, more: str = "") -> Row:
        return Row(job, plain, seconds, note=f"{seconds / plain:.2f} passes{more}")

    cold = _analyze(given, folder, "cold")
    yield row("analysis, empty cache", cold.seconds, f", {cold.gigabytes:.1f} GB")
    yield row("  its layer profile", cold.when("The report so far"))
    again = _analyze(given, folder, "again", "ask=[layers]", "probes.targets=[height]")
    yield row("another target, from the cache", again.seconds)
    opening = json.dumps(_opening(given))
    called = run_python("-c", _FROM_PYTHON, opening, folder / "python", cache=folder / "cache")
    yield row("  in Python, on an open subject", called.own_seconds)


def edits(given: Namespace, folder: Path) -> Iterator[Row]:
    plain = _plain_pass(given, folder)
    ours = _analyze(given, folder, "edits", "ask=[lens,erasure,steering]").seconds
    yield Row("lens, erasure and steering", plain, ours, note=f"{ours / plain:.2f} passes")


def logistic(given: Namespace, folder: Path) -> Iterator[Row]:
    subject = phonecnn.open(**_opening(given), probes={"folds": 1})
    tokens, targets = subject.token_arrays, subject.targets
    questions = {
        "files": [str(each.audio) for each in tokens.utterances],
        "utterance": tokens.utterance,
        "spans": tokens.spans,
        "labels": [each.label for each in targets],
        "groups": [np.where(x.applies, (x.folds or subject.folds).group, -1) for x in targets],
    }
    stock = _stock(given, folder, "probes", questions)
    options = "ask=[layers]", "probes.method=logistic", "probes.folds=1"
    yield Row("logistic probes", stock, _analyze(given, folder, "logistic", *options).seconds)


def sweep(given: Namespace, folder: Path) -> Iterator[Row]:
    """Both then draw the report of the earlier commit's first job, and so the same figures."""
    codes = {"earlier": earlier_code(given.commit, folder / "code"), "ours": CHECKOUT}
    command = ["train.py", *_corpus(given), "trainer.max_epochs=2", "seed=0,1,2", "-m"]
    before, now = (
        run_python(*command, f"output_dir={folder / x}", cache=folder / f"{x}-cache", code=code)
        for x, code in codes.items()
    )
    yield Row("sweep of three seeds", before.seconds, now.seconds)
    job = next((folder / "earlier").glob("000-*"))

    def drawing(name: str, turn: int) -> float:
        output = folder / f"{name}-page-{turn}"
        return run_python("-c", _DRAWING, job, output, cache=folder, code=codes[name]).own_seconds

    turns = [[drawing(name, turn) for name in codes] for turn in range(3)]
    earlier, ours = map(median, zip(*turns, strict=True))
    yield Row("drawing a report", earlier, ours)


def resnet(given: Namespace, folder: Path) -> Iterator[Row]:
    codes = {"earlier": earlier_code(given.commit, folder / "code"), "ours": CHECKOUT}
    seconds, scores = [], []
    for name, code in codes.items():
        command = ["train.py", "model=phone_resnet", "callbacks=none", *_corpus(given)]
        output, cache = folder / name, folder / f"{name}-cache"
        seconds.append(run_python(*command, f"output_dir={output}", cache=cache, code=code).seconds)
        scores.append(json.loads((output / "metrics.json").read_bytes())["test/accuracy"])
    note = "accuracy {:.3f} then, and {:.3f} now".format(*scores)
    yield Row("phone_resnet, trained and tested", seconds[0], seconds[1], note=note)


def mistakes(given: Namespace, folder: Path) -> Iterator[Row]:
    codes = earlier_code(given.commit, folder / "code"), CHECKOUT
    command = ["analyze.py", f"source=hf:{given.model}", *_corpus(given)]
    wrong = "pooling=midle", "layers=[blok]", "layers=[99]", "probes.targets=[vocing]", "weights=x"
    for number, mistake in enumerate(wrong):
        typed = [*command, mistake, f"output_dir={folder / str(number)}"]
        before, now = (run_python(*typed, cache=folder, code=x, status=1).seconds for x in codes)
        yield Row(f"refusing {mistake}", before, now)


def _corpus(given: Namespace) -> list[str]:
    return [*[f"data.root={given.root}"] * bool(given.root), *given.option]


def _opening(given: Namespace) -> dict:
    data = {"max_utterances": given.utterances}
    return {"source": f"hf:{given.model}", "root": given.root, "data": data}


def _analyze(given: Namespace, folder: Path, name: str, *options: str) -> Finished:
    command = [
        "analyze.py",
        f"source=hf:{given.model}",
        *[f"data.root={given.root}"] * bool(given.root),
    ]
    command += [f"data.max_utterances={given.utterances or 'null'}", "trainer.accelerator=cpu"]
    return run_python(*command, *options, f"output_dir={folder / name}", cache=folder / "cache")


def _plain_pass(given: Namespace, folder: Path) -> float:
    """Time the model alone, once loaded. Of a long corpus, a quarter of an hour stands for all."""
    utterances = phonecnn.open(**_opening(given)).corpus.utterances
    samples = np.array([each.num_samples for each in utterances])
    step = int(np.ceil(samples.sum() / 16000 / _TIMED_SECONDS))
    files = [str(each.audio) for each in utterances[::step]]
    return _stock(given, folder, "pass", {"files": files}) * samples.sum() / samples[::step].sum()


def _stock(given: Namespace, folder: Path, job: str, questions: dict) -> float:
    np.savez(file := folder / "questions.npz", **questions)
    script = "-m", "benchmarks.stock_probes", given.model, file, job
    return run_python(*script, cache=folder).own_seconds
