"""A rough pronunciation from a word's letters.

It only holds an unknown word's place, and never becomes a label. PocketSphinx's own model of
unknown speech fits so badly that the neighbouring words stretch over the word instead.
"""

import re

_RULES = """
    tion:SH_AH_N ch:CH sh:SH th:TH ph:F ng:NG ck:K qu:K_W gh: ee:IY ea:IY oo:UW ou:AW ai:EY ay:EY
    oi:OY oy:OY au:AO aw:AO ow:OW oa:OW er:ER ir:ER ur:ER a:AE e:EH i:IH o:AA u:AH y:IY c:K h:HH
    j:JH q:K x:K_S
"""
_SOUNDS = dict(rule.split(":") for rule in _RULES.split())
_SPELLING = re.compile("|".join([*_SOUNDS, "[a-z]"]))


def sounded_out(letters: str) -> str:
    """Give ARPAbet phones for lower-case letters; nothing if none is in the Latin alphabet."""
    letters = re.sub(r"([^aeiou])\1", r"\1", letters.replace("'", ""))
    letters = re.sub(r"(?<=..[^aeiou])e(?=[sd]?$)", "", letters)
    letters = re.sub("c(?=[eiy])", "s", letters)
    sounds = (_SOUNDS.get(part, part.upper()) for part in _SPELLING.findall(letters))
    return "_".join(filter(None, sounds)).replace("_", " ")
