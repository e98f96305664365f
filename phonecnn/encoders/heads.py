"""A model's own output, by which edits are judged: classes, CTC symbols or a decoder's text."""

from collections.abc import Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn

from phonecnn.layers.layer import Layer

_DECODED_TOGETHER = 6


@dataclass(frozen=True)
class Written:
    """The output for one batch: the `symbols` of a text, with " " between words, or each class.

    `ids` are the model's own numbers for it, after any `prompt` of its decoder.
    """

    symbols: list[str]
    ids: list[int]
    prompt: Sequence[int] = ()

    @property
    def text(self) -> str:
        return "".join(self.symbols)


class Head:
    """Turns the tensor of `layer`, a model's last, into its output."""

    layer: Layer
    unit = "character"
    """What a symbol is. A "class" stands for one token, and other symbols for a piece of audio."""
    symbols: Sequence[str] = ()
    """The columns of `scores`, if the head has a score for each symbol at each place."""

    def write(self, values: Sequence[Tensor], intact: Written | None = None) -> list[Written]:
        """Give the likeliest output for each tensor. They are variants of what gave `intact`."""
        raise NotImplementedError

    def log_likelihood(self, values: Tensor, written: Written) -> float:
        """Give the log probability of a whole output, in nats."""
        raise NotImplementedError

    def scores(self, values: Tensor) -> Tensor:
        """Give log probabilities (tokens or frames, `symbols`)."""
        raise NotImplementedError


class ClassHead(Head):
    """A classifier's logits. `scored_as` says under which class each is scored."""

    unit = "class"

    def __init__(self, layer: Layer, scored_as: Sequence[str]) -> None:
        self.layer, self.symbols = layer, sorted(set(scored_as))
        self._fold = torch.tensor([self.symbols.index(label) for label in scored_as])

    def scores(self, values: Tensor) -> Tensor:
        """A scored class has the score of its best label, so that the best class is the same."""
        logs = values.float().cpu().log_softmax(1)
        blank = logs.new_full((len(logs), len(self.symbols)), -torch.inf)
        return blank.scatter_reduce(1, self._fold.expand_as(logs), logs, "amax")

    def write(self, values: Sequence[Tensor], intact: Written | None = None) -> list[Written]:
        found = (self.scores(each).argmax(1).tolist() for each in values)
        return [Written([self.symbols[index] for index in ids], ids) for ids in found]

    def log_likelihood(self, values: Tensor, written: Written) -> float:
        return float(self.scores(values)[range(len(written.ids)), written.ids].sum())


class CtcHead(Head):
    """A linear map from each frame to a vocabulary with a `blank`, decoded greedily."""

    def __init__(self, layer: Layer, linear: Any, tokenizer: Any, blank: int) -> None:
        self.layer, self.tokenizer, self.blank = layer, tokenizer, blank
        self._weight, self._bias = linear.weight.detach().flatten(1), linear.bias.detach()
        # A vocabulary with a mark between words is of letters or phones, and any other of subwords.
        if hasattr(tokenizer, "word_delimiter_token"):
            tokens = tokenizer.convert_ids_to_tokens(list(range(len(self._bias))))
            self.symbols = [" " if x == tokenizer.word_delimiter_token else x for x in tokens]

    def scores(self, values: Tensor) -> Tensor:
        logits = nn.functional.linear(values[0], self._weight.to(values), self._bias.to(values))
        return logits.float().log_softmax(1).cpu()

    def write(self, values: Sequence[Tensor], intact: Written | None = None) -> list[Written]:
        paths = (self.scores(each).argmax(1).unique_consecutive().tolist() for each in values)
        return [self._written([index for index in path if index != self.blank]) for path in paths]

    def log_likelihood(self, values: Tensor, written: Written) -> float:
        logs, ids = self.scores(values).double(), torch.tensor(written.ids, dtype=torch.long)
        lengths = torch.tensor(len(logs)), torch.tensor(len(ids))
        return -float(nn.functional.ctc_loss(logs, ids, *lengths, self.blank, reduction="sum"))

    def _written(self, ids: list[int]) -> Written:
        if not self.symbols:
            tokens = self.tokenizer.convert_ids_to_tokens(ids)
            return Written(_characters(self.tokenizer.convert_tokens_to_string(tokens)), ids)
        symbols: list[str] = []
        for symbol in (self.symbols[index] for index in ids):
            if symbol != " " or (symbols and symbols[-1] != " "):
                symbols.append(symbol)
        return Written(symbols[:-1] if symbols[-1:] == [" "] else symbols, ids)


class DecoderHead(Head):
    """Whisper's decoder, which transcribes greedily and without timestamps.

    The intact model chooses the language. A variant keeps that, and may run half as long again as
    the intact text, since a decoder that hears no speech repeats itself without end.
    """

    def __init__(self, layer: Layer, model: Any, tokenizer: Any) -> None:
        self.layer, self.tokenizer, self.settings = layer, tokenizer, model.generation_config
        self.decoder, self.projection = model.model.decoder.eval(), model.proj_out
        self._longest = model.config.max_target_positions
        renamed = "cache" in signature(self.decoder.forward).parameters
        self._past = "cache" if renamed else "past_key_values"
        end = self.settings.eos_token_id
        self._end = end[0] if isinstance(end, list) else end

    def write(self, values: Sequence[Tensor], intact: Written | None = None) -> list[Written]:
        if intact is None:
            return [self._decode(x, self._prompt(x), self._longest)[0] for x in values]
        most, step = len(intact.ids) * 3 // 2 + 8, _DECODED_TOGETHER
        parts = (torch.cat([*values[k : k + step]]) for k in range(0, len(values), step))
        return [each for part in parts for each in self._decode(part, intact.prompt, most)]

    def log_likelihood(self, values: Tensor, written: Written) -> float:
        given = torch.tensor([[*written.prompt, *written.ids]], device=values.device)
        states = self._states(given[:, : self._longest], values).last_hidden_state
        logs = self.projection(states[0, len(written.prompt) - 1 :]).log_softmax(1)
        return float(logs[range(len(logs)), [*written.ids, self._end][: len(logs)]].sum())

    def _states(self, ids: Tensor, values: Tensor, past: Any = None) -> Any:
        if next(self.decoder.parameters()).device != values.device:
            self.decoder.to(values.device)
            self.projection.to(values.device)
        return self.decoder(ids, encoder_hidden_states=values, use_cache=True, **{self._past: past})

    def _prompt(self, values: Tensor) -> list[int]:
        settings, start = self.settings, self.settings.decoder_start_token_id
        if not getattr(settings, "is_multilingual", False):
            return [start, settings.no_timestamps_token_id]
        languages = list(settings.lang_to_id.values())
        first = self._states(torch.tensor([[start]], device=values.device), values)
        language = languages[self.projection(first.last_hidden_state[0, 0])[languages].argmax()]
        return [start, language, settings.task_to_id["transcribe"], settings.no_timestamps_token_id]

    def _decode(self, values: Tensor, prompt: Sequence[int], most: int) -> list[Written]:
        ids = torch.tensor([[*prompt]] * len(values), device=values.device)
        past, steps = None, list[Tensor]()
        ended = torch.zeros(len(values), dtype=torch.bool, device=values.device)
        while len(steps) < min(most, self._longest - len(prompt)) and not ended.all():
            found = self._states(ids, values, past)
            logits, past = self.projection(found[0][:, -1]), found[1]
            logits[:, [*(self.settings.suppress_tokens or ())]] = -torch.inf
            if not steps:
                logits[:, [*(self.settings.begin_suppress_tokens or ())]] = -torch.inf
            steps.append(torch.where(ended, self._end, logits.argmax(1)))
            ids, ended = steps[-1][:, None], ended | (steps[-1] == self._end)
        rows = [[x for x in row if x != self._end] for row in torch.stack(steps, 1).tolist()]
        texts = self.tokenizer.batch_decode(
            rows, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return [Written(_characters(x), row, prompt) for x, row in zip(texts, rows, strict=True)]


def _characters(text: str) -> list[str]:
    return list(" ".join(text.split()))
