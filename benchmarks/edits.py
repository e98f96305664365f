"""Time `ask=[lens,erasure,steering]` against one plain pass of the model over the same audio.

Run it as `python -m benchmarks.edits /corpora/mine`. It takes about four such passes.
"""

import argparse
import subprocess
import sys
import tempfile
import time

import torch
import transformers

import phonecnn
from phonecnn.corpus.audio import read_audio

parser = argparse.ArgumentParser(prog="python -m benchmarks.edits", description=__doc__)
parser.add_argument("root")
parser.add_argument("--model", default="facebook/wav2vec2-base-960h", help="one with a CTC head")
parser.add_argument("--utterances", type=int, default=66)
given = parser.parse_args()

subject = phonecnn.open(f"hf:{given.model}", given.root, data={"max_utterances": given.utterances})
model = transformers.AutoModelForCTC.from_pretrained(given.model).eval()
extractor = transformers.AutoFeatureExtractor.from_pretrained(given.model)
start = time.perf_counter()
with torch.inference_mode():
    for utterance in subject.corpus.utterances:
        model(**extractor(read_audio(utterance.audio), sampling_rate=16000, return_tensors="pt"))
plain = time.perf_counter() - start

with tempfile.TemporaryDirectory() as folder:
    options = [f"source=hf:{given.model}", f"data.root={given.root}", f"output_dir={folder}/out"]
    options += [f"data.max_utterances={given.utterances}", "ask=[lens,erasure,steering]"]
    start = time.perf_counter()
    subprocess.run([sys.executable, "analyze.py", *options, "trainer.accelerator=cpu"], check=True)
    whole = time.perf_counter() - start
print(
    f"A plain pass takes {plain:.0f} s, and the command {whole:.0f} s: {whole / plain:.2f} passes."
)
