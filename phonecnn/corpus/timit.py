"""TIMIT's names, and its customary groups of speakers."""

import re
from collections.abc import Sequence

_CORE = """
    fdhc0 felc0 fjlm0 fmgd0 fmld0 fnlp0 fpas0 fpkt0 mbpm0 mcmj0 mdab0 mgrt0 mjdh0 mjln0 mjmp0
    mklt0 mlll0 mlnt0 mnjm0 mpam0 mtas1 mtls0 mwbt0 mwew0
"""
_DEVELOPMENT = """
    fadg0 faks0 fcal1 fcmh0 fdac1 fdms0 fdrw0 fedw0 fgjd0 fjem0 fjmg0 fjsj0 fkms0 fmah0 fmml0
    fnmr0 frew0 fsem0 majc0 mbdg0 mbns0 mbwm0 mcsh0 mdlf0 mdls0 mdvc0 mers0 mgjf0 mglb0 mgwt0
    mjar0 mjfc0 mjsw0 mmdb1 mmdm2 mmjr0 mmwh0 mpdf0 mrcs0 mreb0 mrjm4 mrjr0 mroa0 mrtk0 mrws1
    mtaa0 mtdt0 mteb0 mthc0 mwjg0
"""
CORE_SPEAKERS = tuple(_CORE.split())
DEVELOPMENT_SPEAKERS = tuple(_DEVELOPMENT.split())

_NAME = re.compile(r"(?:^|[/_-])([fm][a-z]{3}\d)[/_-](s[aix]\d+)$")
_DIALECT_SENTENCE = re.compile(r"(?:^|[_-])sa[12]$", re.IGNORECASE)


def timit_name(parts: Sequence[str]) -> tuple[str, str] | None:
    """Give the speaker and the sentence in lower case, if a path ends as TIMIT's do."""
    found = _NAME.search("/".join(parts).lower())
    return (found[1], found[2]) if found else None


def is_dialect_sentence(stem: str) -> bool:
    """Say whether this is SA1 or SA2, which every speaker reads."""
    return bool(_DIALECT_SENTENCE.search(stem))


def in_test_folder(parts: Sequence[str]) -> bool:
    """Say whether the innermost of the names TRAIN and TEST in a path is TEST."""
    return re.findall(r"(?<![a-z])(train|test)(?![a-z])", "/".join(parts).lower())[-1:] == ["test"]
