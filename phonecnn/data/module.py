"""What every data module has."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytorch_lightning as pl

from phonecnn.corpus.level import spans_of
from phonecnn.corpus.records import Corpus, LeftOut, Splits
from phonecnn.data.batches import Batches
from phonecnn.data.classes import Classes
from phonecnn.data.items import Items
from phonecnn.data.rows import Rows
from phonecnn.data.sampling import epoch_draw
from phonecnn.data.speaker_levels import speaker_levels
from phonecnn.errors import require, require_count
from phonecnn.features.front_end import FrontEnd
from phonecnn.features.training_level import TrainingLevel

EVALUATION_BATCH = 512


class SpeechData(pl.LightningDataModule):
    """A corpus as items for training, validation and test.

    A subclass's constructor reads the corpus and splits it, and its `_prepare` sets the rest.
    """

    unit = "items"
    form = ""
    """Its name in the group `data`, by which a model says what it takes, if it has one."""
    whole_batches = False
    """Whether the last batch is filled from the epoch's start. A small one upsets batch norm."""
    method = ""
    """What a paper must say of how the items were chosen."""
    front_end: FrontEnd
    classes: Classes
    trained: tuple[FrontEnd, Classes] | None = None

    def __init__(
        self, corpus: Corpus, splits: Splits, seed: int, batch_size: int, per_class: int | None
    ) -> None:
        super().__init__()
        require_count("data.batch_size", batch_size)
        if per_class is not None:
            require_count("data.per_class", per_class)
        self.corpus, self.splits, self.seed = corpus, splits, seed
        self.batch_size, self.per_class = batch_size, per_class
        self.items: dict[str, Items] = {}
        self.left_out = list(corpus.left_out)
        self.notes = list(corpus.notes)

    def setup(self, stage: str | None = None) -> None:
        """Compute or find the features. Call this before building a model on the data."""
        if not self.items:
            self._prepare()
            self._require_one_level()

    def setup_for(self, front_end: FrontEnd, classes: Classes) -> None:
        """Prepare the items for a trained model, with its own front end and classes."""
        self.trained = front_end, classes
        self._prepare()
        self.front_end = FrontEnd.restore(front_end.describe())
        self.front_end.load_state_dict(front_end.state_dict())
        self._require_one_level()

    def _prepare(self) -> None:
        raise NotImplementedError

    def _require_one_level(self) -> None:
        """With `features.level=absolute`, keep the training level and hold every split to it."""
        if self.front_end.settings.level != "absolute":
            return
        found = speaker_levels(self.corpus)
        levels = {
            split: [found[name] for name in names if name in found]
            for split, names in self.splits.by_name().items()
        }
        require(levels["train"], "The training speakers' audio is silent. Check data.root.")
        known = self.front_end.training_level or TrainingLevel.of(levels["train"])
        self.front_end.training_level = known
        checked = {"test": "the test speech", "val": "the validation speech"}
        for split, what in (checked | ({"train": "the corpus"} if self.trained else {})).items():
            if levels[split]:
                known.require_alike(levels[split], what)

    def _intervals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Give the utterance, span and label of every interval, as `_divide` takes them."""
        utterances = self.corpus.utterances
        intervals = [interval for each in utterances for interval in each.intervals]
        utterance = np.repeat(np.arange(len(utterances)), [len(u.intervals) for u in utterances])
        labels = np.array([interval.label for interval in intervals], dtype=object)
        return utterance, spans_of(intervals), labels

    def _divide(
        self, utterance: np.ndarray, spans: np.ndarray, labels: np.ndarray, store: Rows
    ) -> None:
        """Set `classes` and `items` from the utterance, span and label of each stored row.

        `labels` is an array of objects, since one of text makes each as long as the longest.
        """
        utterances = self.corpus.utterances
        speakers = np.array([each.speaker for each in utterances])
        inside = {
            split: np.isin(speakers, names)[utterance]
            for split, names in self.splits.by_name().items()
        }
        balanced = self.per_class is not None
        self.classes = Classes.found_in(
            labels[inside["train"]], self.corpus.phone_set, balanced, self.corpus.phone_table
        )
        if self.trained:
            self.classes = replace(self.trained[1], phone_table=self.classes.phone_table)
        numbers = {label: number for number, label in enumerate(self.classes.labels)}
        label = np.array([numbers.get(each, -1) for each in labels], dtype=np.int64)
        known = label >= 0
        if unknown := Counter(labels[~known & (inside["val"] | inside["test"])].tolist()):
            reason = (
                "No training speaker has their class, so they are not scored. To score them, "
                "hold out other speakers with data.test_speakers and data.val_speakers"
            )
            examples = tuple(f"{label} ({count})" for label, count in unknown.most_common())
            self.left_out.append(LeftOut(reason, unknown.total(), self.unit, examples))
        for split, mask in inside.items():
            rows = np.flatnonzero(mask & known)
            require(
                len(rows) or not self.splits.by_name()[split],
                f"The {split} speakers have no usable {self.unit}. Choose data.{split}_speakers.",
            )
            columns = utterance[rows], spans[rows], label[rows]
            self.items[split] = Items(utterances, *columns, rows, store)

    def train_dataloader(self) -> Batches:
        trainer, items = self.trainer, self.items["train"]
        assert trainer is not None
        items.store.keep_on(trainer.strategy.root_device)
        batches = Batches(
            items,
            lambda: epoch_draw(items.label, self.per_class, self.seed, trainer.current_epoch),
            self.batch_size,
            trainer.global_rank,
            trainer.world_size,
        )
        if not self.whole_batches:
            return batches
        require_count("data.batch_size", self.batch_size, least=batches.ranks)
        whole = len(batches) * self.batch_size
        return replace(batches, order=lambda: np.resize(batches.order(), whole))

    def val_dataloader(self) -> Batches | list[Batches]:
        return self._whole("val") if len(self.items["val"]) else []

    def test_dataloader(self) -> Batches:
        return self._whole("test")

    def _whole(self, split: str) -> Batches:
        """Give every rank all of a split, so that each computes what one device would."""
        items = self.items[split]
        return Batches(items, lambda: np.arange(len(items)), EVALUATION_BATCH)
