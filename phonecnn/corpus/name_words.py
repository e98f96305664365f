"""What the words in the names of folders and files usually stand for."""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile("|".join(words.split()), re.IGNORECASE)


SEPARATOR = re.compile(r"[-_. ]+")
DATE = re.compile(r"(?<!\d)(?:19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d(?!\d)")

PERSON = _any_of("speaker spkr? sub(j|ject)? participant talker actor")
SPEAKER = re.compile(rf"(?i:{PERSON.pattern})[-_ ]?(\d+|[A-Z])")
SPEAKER_CODE = re.compile(r"[spfm]\d+", re.IGNORECASE)
# s1 is as likely to be a session.
SURE_CODE = re.compile(r"[pfm]\d+|(s|sp|pp|vp|id)\d\d+", re.IGNORECASE)

OCCASION = _any_of(
    "session sess? day week month visit time take block part chapter rec recording run trial "
    "rep round list task mic cond(ition)? batch set dis[ck] sent(ence)? item word "
    "utt(erance)? prompt stim(ulus)?"
)
"""Followed by a number, these count something that one person can have several of."""

NO_SPEAKER = re.compile(
    r"wave?s?(\d+k?)?|flac|audio|sounds?|recordings|data|dr[1-8]|.*_bndl"
    r"|(train(ing)?|test(ing)?|dev|val(id|idation)?|eval)([-_].*|\d+)?"
    rf"|({OCCASION.pattern})[-_ ]?\d+|{DATE.pattern}",
    re.IGNORECASE,
)

CONDITION = _any_of(
    "pre post (pre|post|re)test before after baseline followup morning evening "
    "read(ing)? free spont(aneous)? casual formal clear plain careful conv(ersation(al)?)? "
    "interview dialog(ue)? monolog(ue)? story narrative retelling passage picture maptask "
    "wordlist words sentences vowels digits numbers isolated practice "
    "quiet clean noise noisy lombard loud(er)? soft whisper(ed)? normal fast slow "
    "neutral happy sad angry fear(ful)? disgust(ed)? surprised? "
    "lab home clinic school office field online "
    "headset studio booth remote raw orig(inal)? denoised normali[sz]ed resampled"
)
"""Tasks, styles, places and treatments: one person is often recorded in several."""

GROUP = _any_of(
    "m[ae]n wom[ae]n males? females? kids? child(ren)? boys? girls? adults? young(er)? old(er)? "
    "controls? patients? healthy (non)?natives? learners? (mono|bi)linguals? l[12] "
    "students? teachers? users? voices? persons? informants? readers? mothers? fathers? "
    "group[-_]?(\\d+|[a-z])? north south east west "
    "english spanish german french dutch italian mandarin chinese japanese korean arabic"
)
"""Kinds of people. Their numbers start again in each, so `control_1` is not `patient_1`."""

HVD_WORD = _any_of("heed hid hayed head had hod hawed hoed hood who'?d hud heard")
RECORDING = _any_of("file clip track sample segment chunk untitled zoom question answer")
MIXED = _any_of("misc(ellaneous)? others? extras? mixed unknown unsorted various all new rest")


def words_of(name: str) -> tuple[str, ...]:
    """Split a name into its parts. A date counts as one, which is a session's."""
    return tuple(SEPARATOR.split(DATE.sub("day0", name)))
