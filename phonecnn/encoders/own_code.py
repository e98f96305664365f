"""What tells that the code of a user's module has changed, which its weights do not show."""

import hashlib
import inspect
import site
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType

import numpy as np
import torch
from torch import Tensor, nn

_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, torch.dtype)
# Wider than the difference between a GPU and a CPU.
_TOLERANCE = 0.02


def code_digest(network: nn.Module) -> str:
    """Hash the modules' settings, and the user's code that their `forward` methods can reach.

    It reads the code that is loaded, so it serves in a notebook too. Comments do not count.
    """
    total, seen = hashlib.sha256(), set[object]()
    for name, module in network.named_modules():
        total.update(f"{name} {type(module).__name__} {module.extra_repr()}".encode())
        for text in _attributes(module, [], seen):
            total.update(text.encode(errors="backslashreplace"))
    return total.hexdigest()


def response(outputs: Mapping[str, Tensor]) -> list[list[float]]:
    """Sum up each layer's answer to one input: its root mean square, and four projections."""
    summary = []
    for output in outputs.values():
        values = output.flatten().float().cpu().nan_to_num().numpy().astype(np.float64)
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (4, len(values)))
        summary.append([np.linalg.norm(values), *(signs @ values)] / np.sqrt(len(values)))
    return np.array(summary).tolist()


def same_response(one: Sequence[Sequence[float]], other: Sequence[Sequence[float]]) -> bool:
    return len(one) == len(other) and all(
        np.allclose(a, b, rtol=0, atol=_TOLERANCE * a[0]) for a, b in zip(one, other, strict=True)
    )


def _walk(value: object, names: Sequence[str], seen: set[object]) -> Iterator[str]:
    """Describe a value. Of an object, follow only the attributes whose `names` the code uses."""
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif isinstance(value, frozenset):
        yield repr(sorted(map(repr, value)))
    elif isinstance(value, tuple):
        for each in value:
            yield from _walk(each, names, seen)
    elif isinstance(value, list | Mapping):
        yield from _settings(value)
    elif isinstance(value, CodeType):
        yield f"{value.co_code.hex()} {value.co_names}"
        yield from _walk(value.co_consts, names, seen)
    elif isinstance(value, partial):
        yield from _walk((value.func, value.args, tuple(value.keywords.items())), names, seen)
    elif isinstance(value, MethodType | staticmethod | classmethod):
        yield from _walk(value.__func__, names, seen)
    elif isinstance(value, property):
        yield from _walk(value.fget, names, seen)
    elif isinstance(value, FunctionType):
        yield from _function(value, seen)
    elif _is_users(value):
        yield from _attributes(value, names, seen)
    elif callable(value):
        yield str(getattr(value, "__qualname__", ""))
    elif not isinstance(value, ModuleType):  # Such as the namespace of a command's arguments.
        public = [x for name, x in getattr(value, "__dict__", {}).items() if name[0] != "_"]
        yield from _settings(public)


def _settings(value: object, depth: int = 4) -> Iterator[str]:
    """Give the plain values alone, since a model may keep its outputs in a list or a dict."""
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif depth and isinstance(value, Mapping):
        for key in value:
            with suppress(Exception):  # A config may raise for a value that is missing.
                yield from _settings(value[key], depth - 1)
    elif depth and isinstance(value, Sequence):
        for each in value:
            yield from _settings(each, depth - 1)


def _function(function: FunctionType, seen: set[object]) -> Iterator[str]:
    yield function.__qualname__
    if id(function) in seen:
        return
    seen.add(id(function))
    yield from _walk(getattr(function, "__wrapped__", None), [], seen)
    if not _is_users_module(function.__globals__.get("__file__")):
        return
    names = _names(function.__code__)
    cells = []
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable is not set yet.
            cells.append(cell.cell_contents)
    defaults = function.__defaults__, tuple((function.__kwdefaults__ or {}).items())
    used = (function.__globals__.get(name) for name in names)
    yield from _walk((function.__code__, defaults, *cells, *used), names, seen)


def _attributes(owner: object, names: Sequence[str], seen: set[object]) -> Iterator[str]:
    kinds = owner.__mro__ if isinstance(owner, type) else type(owner).__mro__
    spaces = [getattr(owner, "__dict__", {}), *(vars(kind) for kind in kinds if _is_users(kind))]
    pending, done = ["forward", "__call__", *names], set()
    while pending:
        if (name := pending.pop()) in done or name == "training":
            continue
        done.add(name)
        for place, space in enumerate(spaces):
            if name not in space or (id(owner), place, name) in seen:
                continue
            seen.add((id(owner), place, name))
            # What a method reads from `self` is among the names in its code.
            if isinstance(space[name], FunctionType):
                code = getattr(inspect.unwrap(space[name]), "__code__", None)
                pending += _names(code) if code else []
            yield from _walk(space[name], [*done, *pending], seen)


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


def _is_users(value: object) -> bool:
    if not isinstance(value, ModuleType):
        kind = value if isinstance(value, type) else type(value)
        value = sys.modules.get(kind.__module__)
    name = getattr(value, "__name__", "")
    return name not in sys.stdlib_module_names and _is_users_module(
        getattr(value, "__file__", None)
    )


def _is_users_module(file: str | None) -> bool:
    """A notebook has no file."""
    return file is None or not file.startswith(_INSTALLED)
