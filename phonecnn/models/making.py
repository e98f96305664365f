"""How a model's class is called, so that a user's model is seeded and can be made again."""

import inspect
import json
from copy import deepcopy
from typing import Any

import torch

from phonecnn.building import bind, nested
from phonecnn.errors import UserError, require
from phonecnn.seeding import derive_seed, seeded


def is_ours(kind: type) -> bool:
    return kind.__module__.startswith("phonecnn.")


class Making(type):
    """Gives every model its `arguments`, and a user's one its seed and a check.

    Any `_target_` among the arguments of a user's model is built here, under that seed.
    """

    def __call__(cls: Any, *values: Any, **keywords: Any) -> Any:
        if is_ours(cls) and not cls.brings_own_code:
            model = super().__call__(*values, **keywords)
            model.arguments = model.settings
            return model
        arguments = _by_name(cls, values, keywords)
        fitted = {name: arguments.pop(name) for name in ("front_end", "classes", "seed")}

        def make(seed: int) -> Any:
            with seeded(seed, "init"):
                built = {key: _built(cls, key, value) for key, value in arguments.items()}
                model = type.__call__(cls, **fitted, **built)
                model.seed = fitted["seed"]
                model.complete()
            return model

        # From the seed alone, a wider layer would start with the narrower one's filters, and a
        # genealogy would find them related.
        shapes = [tuple(weight.shape) for weight in make(0).parameters()]
        model, again = (make(derive_seed(fitted["seed"], str(shapes))) for _ in range(2))
        require(
            all(map(torch.equal, model.parameters(), again.parameters())),
            "The model's starting weights differ under one seed. Draw them from the global "
            "generator of torch, NumPy or Python.",
        )
        try:
            model.arguments = json.loads(json.dumps(arguments))
        except TypeError:  # It was given objects, which no checkpoint can describe.
            model.arguments = None
        return model


def _built(kind: Any, key: str, value: Any) -> Any:
    """The argument that brings a user's code into a class of ours is called by that class."""
    value = deepcopy(value) if isinstance(value, dict) else value  # A constructor may change it.
    if key == kind.brings_own_code and isinstance(value, dict):
        return bind(f"model.{key}", {k: x for k, x in value.items() if k != "_partial_"})
    return nested(f"model.{key}", value)


def _by_name(kind: Any, values: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    signature = inspect.signature(kind.__init__)
    named = {"seed": 0} | dict(zip(list(signature.parameters)[1:], values, strict=False)) | keywords
    try:
        signature.bind(None, **named)
    except TypeError as error:
        raise UserError(
            f"{kind.__name__} must take front_end, classes and seed, and then the options of "
            f"model.*: {error}."
        ) from None
    return named
