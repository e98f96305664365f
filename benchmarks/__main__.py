"""`python -m benchmarks [names] [--device cuda] [--root CORPUS]`. Run nothing else beside it."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks import commands, training
from benchmarks.dictionary import dictionary
from benchmarks.long_corpus import long_corpus
from benchmarks.mixtures import mixtures
from benchmarks.preparation import preparation
from benchmarks.timing import header
from phonecnn.progress import console
from phonecnn.run.job.assembling import quieten_lightning

RACES = {
    "phone": training.phone,
    "keyword": training.keyword,
    "autoencoders": training.autoencoders,
    "mixtures": mixtures,
    "dictionary": dictionary,
}
COMMANDS = {
    "mistakes": commands.mistakes,
    "sweep": commands.sweep,
    "analysis": commands.analysis,
    "edits": commands.edits,
    "logistic": commands.logistic,
    "resnet": commands.resnet,
    "long": long_corpus,
}
KNOWN = ["preparation", *RACES, *COMMANDS]
LONG = ("edits", "logistic", "resnet", "long")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument(
    "names", nargs="*", help=f"any of {', '.join(KNOWN)}; the last four only by name"
)
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
parser.add_argument("--root", help="the corpus; by default a synthetic one")
parser.add_argument("--utterances", type=int, help="how many of them are analysed")
parser.add_argument("--model", default="facebook/wav2vec2-base-960h", help="the one analysed")
parser.add_argument("--commit", default="4d2d4a9", help="that which commands are set against")
parser.add_argument("--option", action="append", default=[], help="one more for train.py")
options = parser.parse_args()
options.root = options.root and str(Path(options.root).expanduser().resolve())
names = options.names or [name for name in KNOWN if name not in LONG]
if unknown := set(names) - {*KNOWN}:
    parser.error(f"there is no benchmark {unknown.pop()}")

quieten_lightning()
console.quiet = True
where = torch.cuda.get_device_name() if options.device == "cuda" else "CPU"
print(f"torch {torch.__version__}, {where}, {torch.get_num_threads()} threads")
if "preparation" in names:
    print(preparation(options.root))
if races := [RACES[name] for name in names if name in RACES]:
    print(header("ms"))
    for race in races:
        for row in race(options.device):
            print(row, flush=True)
if whole := [COMMANDS[name] for name in names if name in COMMANDS]:
    print(header("s"))
    for command in whole:
        with TemporaryDirectory() as folder:
            for row in command(options, Path(folder)):
                print(row, flush=True)
