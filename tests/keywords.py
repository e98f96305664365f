"""Small folders of clips, and a small keyword job."""

from itertools import product

from tests.commands import QUICK
from tests.corpus.trees import write_audio

PEOPLE = ("ann", "bob", "cat", "dan", "eve")
SMALL_KEYWORDS = [
    "model=keyword_cnn",
    *QUICK,
    "callbacks=none",
    "data.synthetic_speakers=4",
    "data.synthetic_utterances=1",
    "data.batch_size=8",
    "model.n_h=2",
    "trainer.max_epochs=1",
]


def clips(root, name="{word}/{who}_nohash_{take}.wav", words=("yes", "no"), people=PEOPLE, takes=1):
    for word, who, take in product(words, people, range(takes)):
        write_audio(root / name.format(word=word, who=who, take=take), seconds=0.1)
    return root
