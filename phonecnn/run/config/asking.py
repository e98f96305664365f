"""Which analyses `ask=` and the `analyses.*` options choose."""

from typing import Any

import yaml

from phonecnn.errors import require
from phonecnn.run.config.arguments import CONF

DEFAULT = ("layers", "units", "tokens", "lens", "recordings")
_ONLY_BY_NAME = ("frames",)
"""What `ask=all` leaves out, since it can fill a disk."""


def with_asked(config: dict[str, Any]) -> dict[str, Any]:
    """Give the config without `ask`, and with null for each analysis that is not asked for.

    Setting an option of an analysis asks for it too. A list also stands in for the callbacks that
    a run brings.
    """
    config = dict(config)
    ask, analyses = config.pop("ask"), config["analyses"] or {}
    built_in = yaml.safe_load((CONF / "analyze.yaml").read_bytes())["analyses"]
    names = [*DEFAULT] if ask is None else ask if isinstance(ask, list) else [ask]
    known = [*(built_in | analyses), "all"]
    for name in names:
        require(
            name in known,
            f"ask holds {name!r}. Choose among: {', '.join(known)}. The deconvnet and the KL of "
            "one layer are callbacks=deconvnet and callbacks=kl.",
        )
    if "all" in names:
        names = [*names, *(name for name in known if name not in _ONLY_BY_NAME)]
    elif ask is not None:
        config.setdefault("callbacks", {})

    def is_asked(name: str) -> bool:
        typed = any(key.startswith(f"analyses.{name}.") for key in config["typed"])
        return name in names or typed or analyses[name] != built_in.get(name)

    return config | {"analyses": {k: x if is_asked(k) else None for k, x in analyses.items()}}
