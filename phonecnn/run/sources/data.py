"""The data module that a training config names."""

from typing import Any

from phonecnn.building import build
from phonecnn.data.module import SpeechData
from phonecnn.errors import require, require_count
from phonecnn.features.settings import FeatureSettings


def open_data(config: dict[str, Any]) -> SpeechData:
    require_count("seed", config["seed"], least=0)
    for group in ("data", "model"):
        require("seed" not in config.get(group, {}), f"There is no {group}.seed. Give seed=.")
    features = build("features", config["features"], FeatureSettings)
    return build("data", config["data"], features=features, seed=config["seed"])
