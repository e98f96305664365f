"""A keyword run on its own speakers' clips, when these are not drawn as they were in training."""

from dataclasses import replace

from phonecnn.corpus.records import LeftOut
from phonecnn.data.clips import ClipData


def guard_another_draw(data: ClipData) -> None:
    """Say that the draw is new, and leave out the silence that was dealt to the splits.

    Another deal trained the model. The rest is safe: a speaker's clips follow the speaker, and
    each split has its own part of the noise.
    """
    corpus = data.corpus
    placed = {mark.path for mark in corpus.marks} | {each.audio for each in data.noise}
    kept = tuple(each for each in corpus.utterances if each.audio in placed)
    if gone := len(corpus.utterances) - len(kept):
        data.left_out.append(LeftOut("silence that training may have heard", gone, data.unit))
    data.corpus = replace(corpus, utterances=kept)
    data.notes.append(
        "The clips, names or splits are not quite the run's, so the unknown words and the silence "
        "are drawn anew, and scores may differ from the run's own."
    )
