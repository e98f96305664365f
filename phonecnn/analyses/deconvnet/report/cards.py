"""A card for each convolutional feature: what it prefers, its top inputs, and the checks."""

import numpy as np

from phonecnn.analyses.deconvnet.checks import Checks
from phonecnn.analyses.deconvnet.listening import projected_part, read_clip
from phonecnn.analyses.deconvnet.projection import field_cells, uncrop
from phonecnn.analyses.deconvnet.study import CorpusStudy
from phonecnn.analyses.deconvnet.verdicts import DOUBTFUL, SOUND, Feature
from phonecnn.analyses.selectivity.learning import CONFOUNDED, SELECTIVE
from phonecnn.analyses.selectivity.report.preferences import class_names, preference_facts
from phonecnn.corpus.records import SAMPLE_RATE
from phonecnn.report.section import Card, Example, Fact, Picture, Sound
from phonecnn.report.sounds import audible

# With these the page stays under 25 MB, whatever the network and the length of its inputs.
SOUND_SECONDS = 300
MOST_EXAMPLES = 4
_TONES = {SOUND: "good", DOUBTFUL: "mixed", SELECTIVE: "mixed", CONFOUNDED: "mixed"}


def feature_cards(study: CorpusStudy, features: list[Feature]) -> list[Card]:
    """Every card's first input gets its sound before any card's second, while there is room."""
    examples: list[list[Example]] = [[] for _ in features]
    room = SOUND_SECONDS * SAMPLE_RATE
    for rank in range(MOST_EXAMPLES):
        for feature, own in zip(features, examples, strict=True):
            if rank < len(feature.projections):
                own.append(_example(study, feature, rank, room > 0))
                room -= sum(len(sound.samples) for sound in own[-1].sounds)
    return [_card(study, *each) for each in zip(features, examples, strict=True)]


def preferred_names(feature: Feature) -> list[str]:
    return class_names(feature.of.selectivity, feature.unit)


def _card(study: CorpusStudy, feature: Feature, examples: list[Example]) -> Card:
    names, checks, passed = study.spectrograms.names, feature.checks, feature.passed
    classes = preferred_names(feature)
    phones = [study.spectrograms.phones.get(name) for name in classes]
    broad = {phone.broad_class or f"{phone.manner}s" for phone in phones if phone and phone.voicing}
    layer = feature.of
    facts = preference_facts(layer.selectivity, layer.untrained, feature.unit, feature.learned)
    averages = [names[each] for each in feature.ranked_classes[: study.method.top_averages]]
    negative = feature.of.ranking.value[feature.unit, 0] <= 0
    facts.append(Fact("Top average inputs", "(all below zero)" * bool(negative), averages))
    measured = {
        "weights": ("Depends on weights", _rho(checks.weights_rho, "an untrained net")),
        "input": ("Is no copy", _rho(checks.input_rho, "the input")),
        "deletion": ("Its cells matter", _falls(checks)),
        "sign": ("Its signs are right", _agreement(checks)),
    }
    facts += [Fact(name, text, passed=passed[check]) for check, (name, text) in measured.items()]
    first = twin.first if (twin := study.twins.get(feature)) else feature
    group = [each.name for each, own in study.twins.items() if own.first is first]
    if twin:
        facts.append(Fact("Nearly the same as", f"{first.name} (r = {twin.correlation:.2f})"))
    elif group:
        facts.append(Fact("Nearly the same as", ", ".join(group)))
    facets = {
        "Layer": [feature.of.layer.name],
        **({"Phone class": sorted(broad)} if study.phonetic else {}),
        "Prefers": classes,
        "Group": [first.name] if group else [],
        "Verdict": [feature.verdict],
        "Picture": ["holds" if feature.picture_holds else "doubtful"],
    }
    numbers = {
        "best AUC": feature.auc,
        "sign agreement": checks.sign_agreement,
        "deletion effect": checks.deletion_fall - checks.random_fall,
        "likeness to the input": checks.input_rho,
        "likeness to an untrained net": checks.weights_rho,
    }
    tone = _TONES.get(feature.verdict, "poor")
    return Card(feature.name, feature.verdict, tone, facts, examples, facets, numbers)


def _falls(checks: Checks) -> str:
    if np.isnan(checks.deletion_fall):
        return "could not be measured"
    others = f", {checks.others_fall:.0%} with other units'" * bool(np.isfinite(checks.others_fall))
    return f"falls {checks.deletion_fall:.0%}{others}, {checks.random_fall:.0%} with random ones"


def _agreement(checks: Checks) -> str:
    if np.isnan(checks.sign_agreement):
        return ""
    rivalled = bool(np.isfinite(checks.others_agreement))
    others = f", up to {checks.others_agreement:.2f} for other units'" * rivalled
    return f"agreement {checks.sign_agreement:.2f}{others}"


def _rho(value: float, other: str) -> str:
    return f"ρ = {value:.2f} with {other}" if np.isfinite(value) else "the projection is blank"


def _example(study: CorpusStudy, feature: Feature, rank: int, heard: bool) -> Example:
    found, index, fields = feature.of.inputs, feature.projections[rank], feature.of.layer.fields
    assert fields
    item, position = found.item[index], found.targets[index, 1:]
    front_end = study.convnet.front_end
    height, width = grid = front_end.shape
    rows, frames = field_cells(fields, position, grid)
    whole = uncrop(found.patches[index], fields, position, grid)
    spectrogram = (
        study.spectrograms.read(np.array([item]))[0, 0].cpu().numpy() + study.spectrograms.mean
    )
    patch = whole[rows, frames]
    box = frames.start / width, rows.start / height, patch.shape[1] / width, patch.shape[0] / height

    def edges(rows: slice, frames: slice) -> tuple[str, str, str]:
        times = front_end.frame_centres_ms[frames]
        ends = front_end.row_centres[rows][[0, -1]]
        bottom, top = (f"{x:.0f} Hz" if study.in_hz else f"c{x:.0f}" for x in ends)
        return bottom, top, f"{times[0]:.0f}–{times[-1]:.0f} ms"

    pictures = [
        Picture("Projection", patch, True, *edges(rows, frames), private=False),
        Picture("Input", spectrogram, False, *edges(slice(0, height), slice(0, width)), box=box),
    ]
    utterance = study.items.utterances[study.items.utterance[item]]
    (start, end), sounds = study.items.spans[item].tolist(), []
    if heard:
        clip = read_clip(utterance, front_end.settings.level, *study.convnet.locate(start, end))
        name = f"{feature.of.layer.name}-{feature.unit}-top{rank + 1}"
        sounds.append(Sound(f"{name}-input", "input", audible(clip.samples)))
        if study.in_hz:
            part = audible(projected_part(clip, whole, front_end))
            sounds.append(Sound(f"{name}-part", "part", part))
    label = study.spectrograms.names[study.spectrograms.labels[item]]
    where = f"Speaker {utterance.speaker}, {utterance.id}, at {start / SAMPLE_RATE:.2f} s"
    return Example(label, f"{(end - start) * 1000 / SAMPLE_RATE:.0f} ms", where, pictures, sounds)
