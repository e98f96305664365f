"""How a signal passes back through a ReLU.

With x the ReLU's input, the signal R becomes R·[R>0] under "deconvnet" (Zeiler & Fergus 2014),
R·[x>0] under "gradient", and R·[x>0]·[R>0] under "guided" (Springenberg et al. 2015).
"""

import re
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from phonecnn.errors import require, require_choice

RULES = {"guided": "guided backprop", "deconvnet": "the deconvnet", "gradient": "the gradient"}
LEAST_SIGN_AGREEMENT = 0.5
"""A map has the right signs if its cosine with the gradient is above this."""
RELUS = (torch.nn.functional.relu, torch.relu, torch.relu_, Tensor.relu, Tensor.relu_)
_IN_PLACE = (torch.relu_, Tensor.relu_)
_WITHOUT_A_RULE = re.compile(
    r"\w*(elu|Silu|Mish|Glu|Clamp|Threshold|Hard|Maximum|Where|Tanh|Sigmoid|Softplus)\w*"
)


class ReluRule(TorchFunctionMode):
    """Inside this block every ReLU follows the rule: modules or functions, shared or in place.

    It catches the calls themselves, so it neither hooks nor changes the network.
    """

    def __init__(self, rule: str) -> None:
        super().__init__()
        require_choice("The projection's rule", rule, RULES)
        self.rule = rule

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if self.rule == "gradient" or func not in RELUS:
            return func(*args, **kwargs)
        x = args[0] if args else kwargs["input"]
        output = _Rectify.apply(x, self.rule == "guided")
        in_place = func in _IN_PLACE or kwargs.get("inplace") or any(args[1:])
        return x.copy_(output) if in_place else output

    def require_applied(self, output: Tensor) -> None:
        """Refuse an output that came through an activation which the rule does not cover.

        What comes before the first weights is a front end, and may be anything.
        """
        for node in _upstream(output.grad_fn) if self.rule != "gradient" else ():
            require(
                not _WITHOUT_A_RULE.fullmatch(node.name())
                or not any(map(_is_weighted, _upstream(node))),
                f"The rule {self.rule!r} is defined for plain ReLUs, but this network uses "
                f"{node.name().partition('Backward')[0]}. Choose the rule 'gradient'.",
            )


def _is_weighted(node: Any) -> bool:
    """A frozen weight is no part of the graph, but the operation that takes it is."""
    is_weight = isinstance(getattr(node, "variable", None), torch.nn.Parameter)
    return is_weight or node.name().startswith(("Convolution", "Addmm"))


def _upstream(last: Any) -> Iterator[Any]:
    """Give a node of the autograd graph, and all that it depends on."""
    waiting, seen = [last], set()
    while waiting:
        if (node := waiting.pop()) is not None and node not in seen:
            seen.add(node)
            yield node
            waiting += [earlier for earlier, _ in node.next_functions]


class _Rectify(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gated: bool) -> Tensor:
        ctx.gate = x > 0 if gated else True
        return x.clamp(min=0)

    @staticmethod
    def backward(ctx: Any, signal: Tensor) -> tuple[Tensor, None]:
        return signal.clamp(min=0) * ctx.gate, None
