"""The model that a training config names."""

from typing import Any

from phonecnn.data.module import SpeechData
from phonecnn.models.base import SpeechModel
from phonecnn.run.config.values import build


def build_model(config: dict[str, Any], data: SpeechData) -> SpeechModel:
    fitted = {"front_end": data.front_end, "classes": data.classes, "seed": config["seed"]}
    return build("model", config["model"], **fitted)
