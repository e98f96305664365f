"""Layer probes as a user would write them, with transformers and scikit-learn alone.

`python -m benchmarks.stock_probes MODEL QUESTIONS.npz pass|probes` prints the seconds that they
take. The corpus has been read for it, and nothing is drawn or written.
"""

import sys
import time
import warnings
from typing import Any

import numpy as np
import soundfile
import torch
import transformers
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

_PENALTIES = (10.0, 1.0, 0.1, 0.01, 0.001, 0.0001)
_HOP = 320


@torch.inference_mode()
def hidden_states(model: Any, extractor: Any, file: str) -> tuple[torch.Tensor, ...]:
    samples, rate = soundfile.read(file, dtype="float32")
    inputs = extractor(samples, sampling_rate=rate, return_tensors="pt")
    return model(**inputs, output_hidden_states=True).hidden_states


def token_vectors(model: Any, extractor: Any, questions: Any) -> np.ndarray:
    """Give (layers, tokens, units): the mean of the frames in the middle third of each token."""
    vectors = []
    for number, file in enumerate(questions["files"]):
        frames = torch.cat(hidden_states(model, extractor, file)).numpy()
        for start, end in questions["spans"][questions["utterance"] == number]:
            first = min((2 * start + end) // (3 * _HOP), frames.shape[1] - 1)
            last = max((start + 2 * end) // (3 * _HOP), first + 1)
            vectors.append(frames[:, first:last].mean(1))
    return np.stack(vectors, axis=1)


def accuracy(vectors: np.ndarray, label: np.ndarray, group: np.ndarray) -> float:
    """Choose the penalty on group 1, if there is one, and score group 2."""

    def score(fitting: np.ndarray, scored: np.ndarray, penalty: float) -> float:
        scaler = StandardScaler().fit(vectors[fitting])
        probe = LogisticRegression(C=1 / penalty / fitting.sum(), max_iter=300)
        probe.fit(scaler.transform(vectors[fitting]), label[fitting])
        return probe.score(scaler.transform(vectors[scored]), label[scored])

    best = 0.01
    if (group == 1).any():
        best = max(_PENALTIES, key=lambda penalty: score(group == 0, group == 1, penalty))
    return score(np.isin(group, [0, 1]), group == 2, best)


def seconds_of_probes(model: Any, extractor: Any, questions: Any) -> float:
    """Only the layers a quarter and three quarters of the way up are fitted, and stand for all."""
    start, random = time.perf_counter(), np.random.default_rng(0)
    untrained = type(model)(model.config).eval()
    trained, blank = (token_vectors(each, extractor, questions) for each in (model, untrained))
    passes, layers = time.perf_counter() - start, [len(trained) // 4, 3 * len(trained) // 4]
    for layer in layers:
        for label, group in zip(questions["labels"], questions["groups"], strict=True):
            dealt = label.copy()
            dealt[group >= 0] = random.permutation(label[group >= 0])
            cases = (trained, label), (trained, dealt), (blank, label)
            scores = [accuracy(vectors[layer], y, group) for vectors, y in cases]
            print(f"Layer {layer}, with its controls:", np.round(scores, 3), file=sys.stderr)
    return passes + (time.perf_counter() - start - passes) * len(trained) / len(layers)


def seconds_of_pass(model: Any, extractor: Any, questions: Any) -> float:
    start = time.perf_counter()
    for file in questions["files"]:
        hidden_states(model, extractor, file)
    return time.perf_counter() - start


if __name__ == "__main__":
    name, path, job = sys.argv[1:]
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    whole = transformers.AutoModel.from_pretrained(name).eval()
    encoder = whole.encoder if whole.config.is_encoder_decoder else whole
    timed = seconds_of_pass if job == "pass" else seconds_of_probes
    print(
        timed(encoder, transformers.AutoFeatureExtractor.from_pretrained(name), dict(np.load(path)))
    )
