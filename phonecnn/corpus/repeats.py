"""The same sound under several speakers, which a split by speaker would put on both sides."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations

from phonecnn.corpus.account import Account, some
from phonecnn.corpus.labels.tiers import Track
from phonecnn.corpus.recordings import Recording, speech_in, without_doubles
from phonecnn.corpus.same_sound import Excerpt, Timbre, rhythm, same_sounds, timbre, with_a_twin
from phonecnn.errors import require

Owner = tuple[str, ...]


def without_repeats(
    recordings: list[Recording], account: Account, timbre_of: Timbre = timbre
) -> list[Recording]:
    """Leave no sound under two speakers.

    A speaker most of whose recordings are another's is that person under a second name. Any other
    shared recording is left out everywhere, since nothing says whose voice it is. `timbre_of`
    may stand in for `timbre`, with values that were saved.
    """
    _refuse_copies_of_the_withdrawn(recordings, timbre_of)
    recordings = without_doubles(recordings, account)
    groups = _shared(recordings, timbre_of)
    names = _second_names(groups, Counter(map(_owner, recordings)))
    dropped: set[int] = set()
    for group in groups:
        one_person = len({tuple(names.get(x, x) for x in _owner(r)) for r in group}) == 1
        original = min(group, key=lambda r: any(name in names for name in _owner(r)))
        for each in group:
            if not one_person:
                account.leave_out("filed under several speakers", "files", each.audio.relative)
            elif each is not original:
                account.leave_out("copies of another recording", "files", each.audio.relative)
            else:
                continue
            dropped.add(id(each))
    kept = [
        replace(r, speakers=tuple(name and names.get(name, name) for name in r.speakers))
        for r in recordings
        if id(r) not in dropped
    ]
    if groups:
        require(
            len({name for r in kept for name in _owner(r)}) > 1,
            f"{groups[0][0].audio.path} and {groups[0][-1].audio.path} are the same audio. Without "
            "such copies fewer than two speakers are left, and a test needs a voice that training "
            "never heard. Give each speaker's own recordings.",
        )
    if names:
        pairs = some(f"{second} is {first}" for second, first in names.items())
        account.notes.append(f"Speakers with mostly the same recordings are one person: {pairs}.")
    return kept


def _shared(recordings: list[Recording], timbre_of: Timbre) -> list[list[Recording]]:
    """Give each set of recordings that have one sound and one labelling, but not one owner."""
    spoken = [r for r in recordings if _owner(r)]
    for group in _groups(spoken, (r.digest for r in spoken)):
        for one, other in combinations({_labels(r): r for r in group}.values(), 2):
            require(
                not any(_overlap(a, b) for a in _tracks(one) for b in _tracks(other)),
                f"{one.audio.path} and {other.audio.path} are the same audio with different "
                "labels, and it is filed under several speakers. Remove one, or exclude it in a "
                "data.speakers table.",
            )
    return _copies(spoken, timbre_of)


def _refuse_copies_of_the_withdrawn(recordings: list[Recording], timbre_of: Timbre) -> None:
    """Nothing says whether the person was to be left out, or only a second copy of their files."""
    gone = [
        replace(r, speakers=r.withdrawn) for r in recordings if r.withdrawn and all(r.withdrawn)
    ]
    excluded = set(map(id, gone))
    for group in _copies([*gone, *filter(_owner, recordings)], timbre_of) if gone else ():
        first, last = group[0], group[-1]
        require(
            id(first) not in excluded or id(last) in excluded,
            f"{last.audio.path} is the same audio as {first.audio.path}, whose speaker is "
            f"excluded. Exclude {some(_owner(last))} too or, if you only meant to drop a copy, "
            "take the exclusion back: copies are left out anyway.",
        )


def _copies(spoken: list[Recording], timbre_of: Timbre) -> list[list[Recording]]:
    same = _groups(spoken, ((r.digest, _labels(r)) for r in spoken))
    copies = [(group[0], other) for group in same for other in group[1:]]
    exact = {id(copy) for _, copy in copies}
    copies += _altered_copies([r for r in spoken if id(r) not in exact], timbre_of)
    if not copies:
        return []
    from scipy.cluster.hierarchy import DisjointSet

    sounds = DisjointSet(map(id, spoken))
    for one, other in copies:
        sounds.merge(id(one), id(other))
    return _groups(spoken, (sounds[id(r)] for r in spoken))


def _altered_copies(
    recordings: list[Recording], timbre_of: Timbre
) -> Iterator[tuple[Recording, Recording]]:
    """Listen only to those with the same phones at the same times, since decoding is slow."""
    speech = {id(r): speech_in(_tracks(r)[0].phones) for r in recordings}
    spoken = [r for r in recordings if speech[id(r)]]
    for group in _groups(spoken, (tuple(span.label for span in speech[id(r)]) for r in spoken)):
        twins = [group[index] for index in with_a_twin([rhythm(speech[id(r)]) for r in group])]
        excerpts = [Excerpt.of(r.audio.path, _tracks(r)[0].channel, speech[id(r)]) for r in twins]
        for one, other in same_sounds(excerpts, list(map(_owner, twins)), timbre_of):
            yield twins[one], twins[other]


def _groups(recordings: list[Recording], keys: Iterable[Hashable]) -> list[list[Recording]]:
    groups = defaultdict(list)
    for recording, key in zip(recordings, keys, strict=True):
        groups[key].append(recording)
    return [group for group in groups.values() if len(set(map(_owner, group))) > 1]


def _second_names(groups: list[list[Recording]], sizes: Counter[Owner]) -> dict[str, str]:
    rank = {owner: place for place, (owner, _) in enumerate(sizes.most_common())}
    shared: Counter[tuple[Owner, Owner]] = Counter()
    for group in groups:
        owners = [_owner(r) for r in group]
        largest = min(owners, key=rank.__getitem__)
        shared.update((owner, largest) for owner in owners if owner != largest)
    names: dict[str, str] = {}
    for second, first in sorted(shared, key=lambda pair: rank[pair[0]]):
        if len(second) == len(first) == 1 and 2 * shared[second, first] > sizes[second]:
            names[second[0]] = names.get(first[0], first[0])
    return names


def _overlap(one: Track, other: Track) -> bool:
    if None not in (one.channel, other.channel) and one.channel != other.channel:
        return False
    spans = sorted((*span[:2], side) for side, t in enumerate((one, other)) for span in t.phones)
    reached = [0.0, 0.0]
    for start, end, side in spans:
        if start < reached[1 - side]:
            return True
        reached[side] = max(reached[side], end)
    return False


def _owner(recording: Recording) -> Owner:
    return tuple(filter(None, recording.speakers))


def _tracks(recording: Recording) -> list[Track]:
    return [t for t, name in zip(recording.tracks, recording.speakers, strict=True) if name]


def _labels(recording: Recording) -> Hashable:
    return tuple((track.channel, *track.phones) for track in _tracks(recording))
