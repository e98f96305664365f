"""A pretended CUDA device. The CPU does its sums, under CUDA's rules on where tensors may be.

It finds tensors left on the wrong device. It says nothing of CUDA's kernels, graphs or speed.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

GPU = torch.device("cuda", 0)
_PLACE = {"device": GPU, "is_cuda": True, "is_cpu": False}
_LOOKS = {"device", "_parse_to", "_has_compatible_shallow_copy_type", "__set__"}
_MAY_MIX = {"copy_", "view_as", "expand_as", "reshape_as", "__getitem__", "__setitem__"}
_TORCH_CUDA = {
    "is_available": True,
    "device_count": 1,
    "current_device": 0,
    "get_device_name": "Mock GPU",
    "get_device_capability": (7, 0),
    "mem_get_info": (1 << 36, 1 << 36),
    "get_rng_state_all": [],
    "is_current_stream_capturing": False,
    **dict.fromkeys(("set_device", "empty_cache", "set_rng_state_all")),
}


def on_gpu(tensor):
    """The mark is on the storage, so that views and `.data` share it."""
    return not tensor.is_sparse and hasattr(tensor.untyped_storage(), "on_gpu")


def _tensors(*trees):
    return [leaf for leaf in tree_leaves(trees) if isinstance(leaf, Tensor) and not leaf.is_mkldnn]


def _marked(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_gpu = True
    return result


def _moved(tensor, name, args, kwargs):
    copy, like = kwargs.pop("copy", False), _tensors(args)
    if name in ("cpu", "cuda"):
        wanted, dtype, layout = name == "cuda", None, None
    else:
        device, dtype, _, layout = torch._C._nn._parse_to(*args, **kwargs)
        wanted = on_gpu(tensor) if device is None else device.type == "cuda"
        wanted = on_gpu(like[0]) if like else wanted
    copy = copy or wanted != on_gpu(tensor)
    result = tensor.to(
        dtype or tensor.dtype, copy=copy, memory_format=layout or torch.preserve_format
    )
    return _marked(result) if wanted else result


class MockGpu(TorchFunctionMode):
    def __init__(self, monkeypatch):
        super().__init__()
        self.operations = 0
        for name, answer in _TORCH_CUDA.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
        monkeypatch.setattr(torch._C, "_cuda_clearCublasWorkspaces", lambda: None, raising=False)
        monkeypatch.setattr(torch.backends.cudnn, "is_acceptable", lambda tensor: False)
        monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda *_, **__: None)

    def __torch_function__(self, func, types, args=(), kwargs=None):
        name, kwargs = func.__name__, dict(kwargs or {})
        if name in _LOOKS:
            return func(*args, **kwargs)
        if name == "__get__":
            asked = getattr(func.__self__, "__name__", None)
            if not _tensors(args) or not on_gpu(args[0]):
                return func(*args)
            return _PLACE[asked] if asked in _PLACE else _marked(func(*args))
        if name in ("to", "cpu", "cuda", "type_as"):
            return _moved(args[0], name, args[1:], kwargs)
        if name == "grad":
            results = func(*args, **kwargs)
            _marked([x for x, of in zip(results, _tensors(args[1]), strict=True) if on_gpu(of)])
            return results
        tensors = _tensors(args, kwargs)
        there = any(map(on_gpu, tensors))
        if (device := kwargs.get("device")) is not None:
            there = torch.device(device).type == "cuda"
            kwargs["device"] = "cpu" if there else device
            if name == "as_tensor" and tensors and there != on_gpu(tensors[0]):
                args = (tensors[0].clone(),)
        elif there:
            self._check(name, args, tensors)
            there = on_gpu(args[0]) if name == "copy_" else True
        if there and kwargs.get("generator") is not None:
            raise RuntimeError(f"{name} on the GPU got a generator of the CPU")
        self.operations += there
        result = func(*args, **kwargs)
        return _marked(result) if there else result

    @staticmethod
    def _check(name, args, tensors):
        if name in ("numpy", "__array__"):
            raise TypeError("a tensor on the GPU cannot become an array")
        mixed = any(x.dim() and x.numel() and not on_gpu(x) for x in tensors)
        if name == "__getitem__" and not on_gpu(args[0]):
            raise RuntimeError("a tensor on the CPU got indices on the GPU")
        if name == "__setitem__" and mixed:
            indices, values = _tensors(args[1]), _tensors(args[2])
            scattered = any(on_gpu(x) != on_gpu(args[0]) for x in values) and indices
            if scattered or (not on_gpu(args[0]) and any(map(on_gpu, indices))):
                raise RuntimeError("an indexed assignment spans both devices")
        if mixed and name not in _MAY_MIX:
            raise RuntimeError(f"{name} got tensors on both devices")
