"""How users write files, speakers and channels in their tables."""

import re
import unicodedata

from phonecnn.errors import require

HEADINGS = {
    "file": "files filename filenames fname path filepath recording wav wavfile audio audiofile "
    "audiopath soundfile textgrid",
    "tier": "tiers tiername",
    "speaker": "speakers speakerid speakername speakercode spk spkid spkr talker talkerid "
    "participant participantid subject subjectid clientid",
    "channel": "channels chan channelnumber audiochannel",
}
_SIDES = {"left": 0, "l": 0, "a": 0, "right": 1, "r": 1, "b": 1}


def channel_index(cell: str, where: str) -> int | None:
    """Read a table's channel, which counts from 1 or is a side. An empty cell mixes them."""
    number = re.fullmatch(r"([1-9]\d?)([.,]0+)?", cell)
    require(
        not cell or number or cell.lower() in _SIDES,
        f"{where}: channel is {cell!r}. Write 1 or left for the first, 2 or right for the "
        "second, or nothing to mix them.",
    )
    return int(number[1]) - 1 if number else _SIDES.get(cell.lower())


def folded_name(name: str) -> str:
    """Ignore case, the width of letters, and punctuation that was typed after a name."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".,;: ") or name
