"""Putting several questions to one model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

import torch

from phonecnn.errors import explain
from phonecnn.progress import console
from phonecnn.report.section import Section
from phonecnn.seeding import seeded
from phonecnn.subject.subject import Inquiry


class Question:
    """Gives no sections for a model to which it does not apply."""

    name: ClassVar[str]
    title: ClassVar[str]

    def ask(self, inquiry: Inquiry) -> list[Section]:
        raise NotImplementedError


def ask_all(inquiry: Inquiry, questions: Sequence[Question]) -> Iterator[Section]:
    """A question that fails gives a section that says why, and the others are still asked."""
    encoder = inquiry.encoder
    # Without TF32, so that a GPU agrees with a CPU.
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        if questions:
            inquiry.trained  # noqa: B018 (a model that does not run should fail once)
        for question in questions:
            try:
                with seeded(inquiry.seed, question.name):
                    sections = question.ask(inquiry)
            except Exception as error:
                sections = [Section(question.name, question.title, 50, error=explain(error))]
                console.print(f"{question.title} failed: {sections[0].error}")
            for section in sections:
                redactions = section.redactions | {encoder.name: encoder.public_name}
                yield replace(section, synthetic=inquiry.corpus.synthetic, redactions=redactions)
