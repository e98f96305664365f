"""The audio file behind a command that Kaldi or Lhotse would run. It is read, and never run."""

import re
import shlex
from typing import NamedTuple

from phonecnn.corpus.files import AUDIO

ALTERED = "audio that a command or a transform alters"

_PROGRAMS = {"sph2pipe", "sox", "flac", "ffmpeg", "cat", "opusdec", "oggdec", "mpg123", "lame"}
_MOVES_TIME = re.compile(
    r"speed|tempo|stretch|trim|pad|delay|silence|vad|reverse|repeat|splice"
    r"|-ss|-af|-filter.*|-itsoffset|--skip.*"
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
        cuts = program == "sph2pipe" and {"-t", "-s"} & set(arguments)
        if program not in _PROGRAMS or cuts or any(map(_MOVES_TIME.fullmatch, arguments)):
            return None
        paths += [a for a in arguments if "." in a and a.rpartition(".")[2].lower() in AUDIO]
        option = "-c" if program == "sph2pipe" else "remix"
        if chosen := re.search(rf"(?:^| ){option} ([1-9]\d?)(?: |$)", " ".join(arguments)):
            channel = int(chosen[1]) - 1
    return Source(paths[0], channel) if len(paths) == 1 else None
