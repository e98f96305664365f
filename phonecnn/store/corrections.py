"""What is wrong with each section that format 1 saved, by the section's name."""

_INTERVALS = (
    "The 95% intervals are percentile bootstraps, which are too narrow: with 5 or 6 speakers they "
    "cover about 85%."
)
_SELECTIVE = (
    '"Selective" was not set against an untrained network, whose units earn it too, and a best '
    "class could rest on one or two tokens."
)
_PICTURES = '"The picture holds" rests on checks that a picture with flipped signs also passes.'
_LAYERS = (
    "The probes are ridge regressions, which mask rare classes. The best layer was named without "
    "a test against the others. The KL by layer is inflated: "
    "shuffled labels gave 17 to 19 nats. A probed column or tier of numbers was taken for classes."
)
_FAMILIES = (
    "The count of families was not set against untrained runs, which can form one family through "
    "their shared input alone."
)

CORRECTIONS = {
    "scores": _INTERVALS,
    "reconstruction": _INTERVALS,
    "features": f"{_PICTURES} {_SELECTIVE}",
    "selectivity": (
        f'{_SELECTIVE} Units made of loudness and duration alone could pass as "beyond loudness '
        'and duration".'
    ),
    "forming": "The best AUC could be that of a class with one or two tokens.",
    "thesis": (
        "The advice to believe what a card's pictures have in common was not set against an "
        "untrained network, whose pictures are alike too."
    ),
    "kl": (
        "The KL was fitted after the sigmoid, so its peak and fall follow the units' saturation. "
        "Values that sampling alone explains were given, a classifier was measured on its training "
        "labels, and a convolutional layer took in the neighbouring phones. The tests of the "
        "paper's claims rest on that KL."
    ),
    "kl curves": "The layer was averaged over the whole input, and not the phone's middle third.",
    "morphing": f"{_FAMILIES} A share of safe frames was given even where the morphs fit badly.",
    "widths": _FAMILIES,
    "genealogy": (
        "Filters that merely share a common pattern, or recur without splitting, could pass these "
        "tests, and p was not corrected for the number of trees."
    ),
    "profile": f"{_LAYERS} {_INTERVALS}",
    "layers": f"{_LAYERS} {_INTERVALS}",
    "models": f"{_LAYERS} {_INTERVALS}",
    "units": _SELECTIVE,
    "tokens": "The probe behind the predictions is a ridge regression, which masks rare classes.",
    "removal": (
        "The cost of skipping a layer was read by a probe that was not fitted again, which "
        "overstates it. The verdict on Ma et al. is also earned where one group of phones is "
        f"merely more fragile. {_INTERVALS}"
    ),
    "ablation": f"The best layer was picked without a test. {_INTERVALS}",
    "continua": "A boundary was given even where the model did not hear the ends as meant.",
}
