"""What every method is: networks, the stages that train them, and a way to rewrite a batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from tstlib.methods.settings import Settings
from tstlib.nn.batch import Batch, Sentences
from tstlib.nn.decoders import State
from tstlib.nn.search import beam_search
from tstlib.nn.words import Bands, TiedSoftmax
from tstlib.text.edits import Edit, find_edits, without_loops
from tstlib.text.vocabulary import ADD, END, MASK, NUMBER, PAD, START, UNKNOWN


@dataclass(frozen=True)
class Adversary:
    """Networks that are trained against a stage, after each of its steps, on what that step left for them."""

    parameters: list[nn.Parameter]
    loss: Callable[[], Tensor]


@dataclass(frozen=True)
class Stage:
    """A stretch of training with one objective.

    Attributes:
        name: What the progress bar and the training curve call it.
        steps: How many batches it takes.
        parameters: What it updates.
        losses: The named terms for a batch. Their sum is minimised.
        learning_rate: The peak rate.
        schedule: As in :class:`~tstlib.methods.settings.Settings`.
        prepare: Runs once before the first step, without training, and returns the sentences to train on. A resumed
            run calls it again, so it may depend only on weights that the stage leaves alone.
        adversary: What is trained against it, if anything.
    """

    name: str
    steps: int
    parameters: list[nn.Parameter]
    losses: Callable[[Batch], dict[str, Tensor]]
    learning_rate: float
    schedule: str = "one-cycle"
    prepare: Callable[[Sentences], Sentences] | None = None
    adversary: Adversary | None = None


@dataclass(frozen=True)
class Rewrite:
    """One sentence's edits, and for a method with a masker which of its words were masked."""

    edits: list[Edit]
    is_style: list[bool] | None = None


class Method(nn.Module, ABC):
    """An encoder q(c|x), a decoder p(x|c,y) and named loss terms.

    Attributes:
        family: The section of a tier that holds its settings.
        caveats: What a table must say beside its row, for a fair comparison.
        words: The word vectors that its decoder reads and predicts with.
        notes: Numbers that are no part of the loss, set during a step for the training curve to keep.
    """

    family: ClassVar[str]
    caveats: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: Settings, words: int, styles: int) -> None:
        super().__init__()
        self.settings = settings
        self.style_count = styles
        self.words = TiedSoftmax(words, settings.embedding_size, settings.softmax_cutoffs, settings.input_scale)
        self.notes: dict[str, Tensor] = {}

    @abstractmethod
    def stages(self) -> list[Stage]:
        """The stages of training, in order. Checkpoints are chosen among those of the last."""

    @abstractmethod
    def rewrite(self, batch: Batch, target: int) -> list[Rewrite]:
        """Each sentence in the style ``target``. The sentences' own styles are not known."""

    def style_probabilities(self, batch: Batch) -> Tensor | None:
        """(batch, styles) by the method's own classifier, or None if it has none."""
        return None

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.words.weight.device

    def by_style(self, styles: Tensor) -> Iterator[tuple[int, Tensor]]:
        """Each style that occurs in (batch,) ``styles``, with its rows."""
        for style in range(self.style_count):
            rows = (styles == style).nonzero()[:, 0]
            if len(rows):
                yield style, rows

    def reconstruction(self, predictions: Iterable[tuple[Tensor, Tensor]], bands: Bands | None = None) -> Tensor:
        """Term 1, from pairs of (rows, time, embedding) features and their (rows, time) targets.

        It is summed over a sentence's words and averaged over sentences. Padding never reaches the softmax.
        """
        features, targets, sentences = [], [], 0
        for some_features, some_targets in predictions:
            places = (some_targets.flatten() != PAD).nonzero()[:, 0]
            features.append(some_features.flatten(0, 1).index_select(0, places))
            targets.append(some_targets.flatten()[places])
            sentences += len(some_targets)
        noisy = dropout(torch.cat(features), self.settings.dropout, self.training)
        return self.words.loss(noisy, torch.cat(targets), bands) / sentences

    def search(
        self, decoder: nn.Module, state: State, batch: Batch, extra_words: int = 8, bands: Bands | None = None
    ) -> list[list[Edit]]:
        """Beam-search a decoder from ``state``, and return what it wrote as edits to the batch's sentences."""
        placeholders = torch.tensor([UNKNOWN, NUMBER], device=self.device)
        # A placeholder may be written only where the source has something to put in its place.
        barred = torch.where((batch.tokens[..., None] == placeholders).any(1), 0.0, -torch.inf)

        added, closing = self.settings.least_added_words, batch.tokens.gather(1, batch.lengths[:, None] - 1)

        def step(last: Tensor, state: State) -> tuple[Tensor, State]:
            barred, closing, owed, *before = state
            features, after = decoder(self.words(last[:, None]), tuple(before))
            next_word = self.words.log_probabilities(features[:, 0], bands)
            next_word[:, [PAD, START, MASK, ADD]] = -torch.inf
            next_word[:, placeholders] += barred
            if added:  # neither the source's last token nor the end may come while words are still owed
                next_word.scatter_add_(1, closing, torch.where(owed[:, None] > 1, -torch.inf, 0.0))
                next_word[:, END] += torch.where(owed > 0, -torch.inf, 0.0)
            return next_word, (barred, closing, owed - 1, *after)

        shortest, longest = batch.lengths + added, batch.lengths + added + extra_words
        outputs = beam_search(
            step, (barred, closing, shortest, *state), longest, self.settings.beam_width, self.settings.length_penalty
        )
        return [
            find_edits(ids, without_loops(ids, output)) for ids, output in zip(batch.to_ids(), outputs, strict=True)
        ]


def warmup(step: int, steps: int) -> float:
    """A weight that rises evenly from 0 to 1 over ``steps`` steps, and then stays there."""
    return min(1.0, step / steps) if steps else 1.0
