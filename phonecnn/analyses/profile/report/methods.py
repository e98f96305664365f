"""The layer profile in the words of a paper."""

from collections import defaultdict

from phonecnn.analyses.profile.probing import Profile
from phonecnn.counts import counted
from phonecnn.encoders.log_mel import LOG_MEL
from phonecnn.report.estimates import listed
from phonecnn.subject.options import FREQUENCIES, METHODS, POOLINGS
from phonecnn.subject.subject import Subject


def probing_method(subject: Subject) -> str:
    """Say what is probed, how, and on whom."""
    targets, tokens = subject.targets, subject.token_arrays
    read = [tokens.classes.unit, *(each.name for each in targets[1:])]
    silent = 1 - tokens.is_speech[subject.folds.scored].mean()
    praat = any(x.name in FREQUENCIES and not subject.finder.is_users(x.name) for x in targets)
    ridge = " for classes and ridge regression for numbers" * any(x.numeric for x in targets)
    untimed = any(layer.timing is None for layer in subject.encoder.layers.values())
    apart = defaultdict(list)
    for each in targets:
        if each.folds and each.folds.method != subject.folds.method:
            apart[each.folds.method].append(each.name)
    sentences = [
        f"Linear probes (Alain & Bengio 2016) read the {listed(read)} from "
        f"{counted(len(subject.layers), 'layer')}, by {METHODS[subject.probing.method]}{ridge}.",
        f"Silences and closures were scored too, and were {silent:.0%} of the tokens."
        * bool(silent),
        "Pitch and formants came from Praat, through Parselmouth (Jadoul et al. 2018)." * praat,
        f"A token's vector was {POOLINGS[subject.pooling]}.",
        "A word's was the mean over all its frames." * any(x.ends is not None for x in targets),
        "A layer whose frames have no times was averaged over all of them." * untimed,
        subject.folds.method,
        *(f"The probe of {listed(names, 'or')} differs. {how}" for how, names in apart.items()),
    ]
    return " ".join(filter(None, sentences))


def controls_method(found: Profile) -> str:
    """Name the controls, and the other measures that could be taken."""
    by_phones = [each.name for each in found.targets if "phones" in each.best.scores]
    of_input = found.abx[LOG_MEL]
    sentences = [
        "The controls were 64 log-mel bands, shuffled labels and an untrained copy of the network.",
        f"For {listed(by_phones)}, the phone labels alone were a further one." * bool(by_phones),
        (
            "The untrained copy heard a sample of the tokens, and was compared with a probe of the "
            "trained layer on that same sample."
        )
        * ("matched" in found.targets[0].best.scores),
        "The ABX error (Schatz et al. 2013) was taken between the tokens' vectors, in any context."
        * bool(of_input.within or of_input.across),
        "Layers were compared by debiased linear CKA (Kornblith et al. 2019).",
    ]
    return " ".join(filter(None, sentences))
