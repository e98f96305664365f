"""`python -m benchmarks [names] [--device cuda] [--root CORPUS]`. Run nothing else beside it."""

import argparse

import torch

from benchmarks import training
from benchmarks.dictionary import dictionary
from benchmarks.mixtures import mixtures
from benchmarks.preparation import preparation
from benchmarks.timing import HEADER
from phonecnn.progress import console
from phonecnn.run.job.assembling import quieten_lightning

RACES = {
    "phone": training.phone,
    "keyword": training.keyword,
    "autoencoders": training.autoencoders,
    "mixtures": mixtures,
    "dictionary": dictionary,
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", help=f"any of: preparation, {', '.join(RACES)}")
parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
parser.add_argument("--root", help="the corpus to prepare; by default a synthetic one")
options = parser.parse_args()
names = options.names or ["preparation", *RACES]
if unknown := set(names) - {"preparation", *RACES}:
    parser.error(f"there is no benchmark {unknown.pop()}")

quieten_lightning()
console.quiet = True
where = torch.cuda.get_device_name() if options.device == "cuda" else "CPU"
print(f"torch {torch.__version__}, {where}, {torch.get_num_threads()} threads")
if "preparation" in names:
    print(preparation(options.root))
print(HEADER)
for name in names:
    for row in RACES[name](options.device) if name in RACES else ():
        print(row, flush=True)
