"""Training, validation and test speakers."""

import unicodedata
from collections import Counter
from collections.abc import Sequence

from phonecnn.corpus.account import some
from phonecnn.corpus.records import Corpus, Splits
from phonecnn.corpus.speaker_table import loose_name
from phonecnn.corpus.timit import CORE_SPEAKERS, DEVELOPMENT_SPEAKERS
from phonecnn.errors import require, require_choice, require_number
from phonecnn.seeding import derive_seed


def split_speakers(
    corpus: Corpus,
    *,
    val_speakers: Sequence[str] | None = None,
    test_speakers: Sequence[str] | None = None,
    seed: int = 0,
    val_share: float = 0.1,
    test_share: float = 0.2,
    timit_test: str = "held_out",
) -> Splits:
    """Divide the speakers. Those not named are chosen as is customary for TIMIT, or by the seed.

    `val_speakers=[]` means no validation. On full TIMIT, `timit_test="held_out"` validates on the
    50 development speakers and tests on the rest of TEST, and "all" tests on all of TEST.
    """
    require_choice("data.timit_test", timit_test, ("held_out", "all"))
    require_number("data.val_share", val_share, 0, 1)
    require_number("data.test_share", test_share, 0, 1)
    speakers = corpus.speakers
    require(
        len(speakers) > 1,
        f"{corpus.root} has one speaker only ({some(speakers)}), and a test needs a speaker whom "
        "training never heard. Add speakers or, if there are several already, say who is who with "
        "data.speaker_pattern or data.speakers.",
    )
    val = _named("data.val_speakers", val_speakers, speakers)
    test = _named("data.test_speakers", test_speakers, speakers)
    require(test != set(), "data.test_speakers is empty. Name a speaker, or leave the option out.")
    both = (val or set()) & (test or set())
    require(
        not both,
        f"data.val_speakers and data.test_speakers both name {some(both)}. Keep each in one.",
    )
    official = set(corpus.official_test)
    is_timit = official >= {*CORE_SPEAKERS, *DEVELOPMENT_SPEAKERS} and official < set(speakers)
    if val is not None and test is not None:
        splits = _splits(set(speakers), val, test, "Test and validation speakers are as named.")
    elif is_timit and test is None:
        splits = _timit(set(speakers), official, val, timit_test)
    else:
        splits = _seeded(speakers, val, test, seed, val_share, test_share)
    require(
        splits.train and splits.test,
        f"The {len(speakers)} speakers are too few to train and test on once these are held out. "
        "Name fewer in data.val_speakers or data.test_speakers.",
    )
    return splits


def _splits(speakers: set[str], val: set[str], test: set[str], method: str) -> Splits:
    subsets = {"core": CORE_SPEAKERS} if test >= set(CORE_SPEAKERS) else {}
    train = speakers - val - test
    return Splits(tuple(sorted(train)), tuple(sorted(val)), tuple(sorted(test)), method, subsets)


def _timit(speakers: set[str], official: set[str], val: set[str] | None, choice: str) -> Splits:
    source = "the named" if val else "its development"
    if val is None:
        val = set(DEVELOPMENT_SPEAKERS) if choice == "held_out" else set()
    validation = f"{source} speakers validate" if val else "there is no validation"
    test = official - val
    method = f"TIMIT's own split: {len(test)} speakers of TEST test, and {validation}."
    return _splits(speakers, val, test, method)


def _seeded(
    speakers: list[str],
    val: set[str] | None,
    test: set[str] | None,
    seed: int,
    val_share: float,
    test_share: float,
) -> Splits:
    free = sorted(
        set(speakers) - (val or set()) - (test or set()),
        key=lambda speaker: derive_seed(seed, "split", speaker.casefold()),
    )
    drawn = f"drawn with seed {seed}"
    test_source, val_source = (drawn if named is None else "as named" for named in (test, val))
    if test is None:
        require(test_share > 0, "data.test_share is 0. Give a share above 0.")
        count = max(1, min(round(test_share * len(speakers)), len(free) - 1))
        test, free = set(free[:count]), free[count:]
    if val is None:
        count = max(1, round(val_share * len(speakers))) if val_share else 0
        val = set(free[: min(count, len(free) - 1)])
    validation = f"validation speakers are {val_source}" if val else "there is no validation"
    return _splits(set(speakers), val, test, f"Test speakers are {test_source}; {validation}.")


def _named(option: str, names: Sequence[str] | None, speakers: list[str]) -> set[str] | None:
    if names is None:
        return None
    require(
        isinstance(names, Sequence) and not isinstance(names, str),
        f"{option} is {names!r}. Give a list, as in {option}=[{speakers[0]}].",
    )
    found = []
    for name in map(str, names):
        loose = loose_name(unicodedata.normalize("NFC", name))
        fits = [name] if name in speakers else [s for s in speakers if loose_name(s) == loose]
        require(
            len(fits) == 1,
            f"{option} names {name!r}, who is not a speaker of this corpus. "
            f"Choose from: {some(fits or speakers, 30)}.",
        )
        found += fits
    twice = [name for name, count in Counter(found).items() if count > 1]
    require(not twice, f"{option} names {some(twice)} twice. Name each speaker once.")
    return set(found)
