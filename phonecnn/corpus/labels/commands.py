"""The audio file behind a command that Kaldi or Lhotse would run. It is read, and never run."""

import re
import shlex
from typing import NamedTuple

from phonecnn.corpus.files import AUDIO

ALTERED = "audio that a command or a transform alters"

_PROGRAMS = {"sph2pipe", "sox", "flac", "ffmpeg", "cat", "opusdec", "oggdec", "lame"}
_ALTERS = re.compile(
    r"speed|tempo|stretch|trim|pad|delay|silence|vad|reverse|repeat|splice"
    r"|-ss|-sseof|-af|-filter.*|-lavfi|-itsoffset|--skip.*"
    r"|-map.*|mixer|avg|swap|oops|--swap-channel"
)


class Source(NamedTuple):
    """A recording's path, and its channel from 0. None mixes all channels."""

    path: str
    channel: int | None = None


def source_of(command: str) -> Source | None:
    """Give the one file that a pipeline converts, or None if it may do more than convert it."""
    try:
        stages = [shlex.split(stage) for stage in command.split("|") if stage.strip()]
    except ValueError:
        return None
    paths, channel = [], None
    for program, *arguments in filter(None, stages):
        program = program.rpartition("/")[2]
        cuts = program == "sph2pipe" and any(a.startswith(("-t", "-s")) for a in arguments)
        if program not in _PROGRAMS or cuts or any(map(_ALTERS.fullmatch, arguments)):
            return None
        paths += [a for a in arguments if "." in a and a.rpartition(".")[2].lower() in AUDIO]
        option = "-c ?" if program == "sph2pipe" else "remix "
        if chosen := re.search(rf"(?:^| ){option}(\S+)", " ".join(arguments)):
            if re.fullmatch(r"[1-9]\d?", chosen[1]) and channel is None:
                channel = int(chosen[1]) - 1
            elif chosen[1] != "-":
                return None
    return Source(paths[0], channel) if len(paths) == 1 else None
