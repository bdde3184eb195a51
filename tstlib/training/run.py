"""The services that the trainer offers to a rewriter with its own training loop."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tstlib.corpora.corpus import Corpus
from tstlib.errors import InputError
from tstlib.methods.rewriter import Rewriter
from tstlib.training.callbacks import Callback, Event
from tstlib.training.checkpoint import Checkpoint
from tstlib.training.model import Model
from tstlib.training.selection import DevScorer


@dataclass
class TrainingRun:
    """The trainer's implementation of :class:`~tstlib.methods.rewriter.Run`, which documents each member.

    Attributes:
        state: A fresh checkpoint or a saved one. It is kept up to date.
        path: Where to save it, if anywhere.
        make_scorer: Builds the dev scorer, which is slow and so is done on first use. None if there is no dev set.
        make_other: Trains another method, given its name, changes to its settings and a file for its checkpoint.
        callback: Receives each point of the curve.
    """

    corpus: Corpus
    seed: int
    progress: bool
    state: Checkpoint
    path: Path | None
    make_scorer: Callable[[], DevScorer] | None
    make_other: Callable[[str, Mapping[str, Any] | None, Path | None], Rewriter]
    callback: Callback

    def __post_init__(self) -> None:
        self._started = time.perf_counter() - self.state.seconds

    @property
    def seconds(self) -> float:
        """The training time so far, including the time before any stop."""
        return time.perf_counter() - self._started

    @property
    def kept(self) -> Mapping[str, Any]:
        """What the checkpoint holds for the rewriter."""
        return self.state.kept

    def keep(self, **values: Any) -> None:
        """Add values to :attr:`kept`, and save the checkpoint."""
        self.state.kept |= values
        self.state.seconds = self.seconds
        if self.path:
            self.state.save(self.path)

    def note(self, stage: str, step: int, **numbers: float) -> None:
        """Add a point to the curve."""
        self.state.add_point(stage, step, numbers)
        samples = self._scorer.samples if "dev_gm" in numbers and self._scorer else ()
        self.callback(Event(stage, int(step), {name: float(value) for name, value in numbers.items()}, samples))

    def validate(self) -> dict[str, float]:
        """The scores on dev."""
        return self._scorer() if self._scorer else {}

    def train_other(self, method: str, settings: Mapping[str, Any] | None = None) -> Rewriter:
        """Train another method, with a checkpoint of its own while it lasts."""
        path = self.path.with_suffix(f".{method}.checkpoint") if self.path else None
        other = self.make_other(method, settings, path)
        if path:
            path.unlink(missing_ok=True)
        return other

    def open_other(self, path: str) -> Rewriter:
        """Load another trained model on the CPU."""
        path = str(Path(path).expanduser())
        if not Path(path).is_file():
            raise InputError(f"there is no model file {path}; check its path")
        other = Model.load(path)
        if other.styles != self.corpus.styles:
            styles, own = ", ".join(other.styles), ", ".join(self.corpus.styles)
            raise InputError(f"{path} writes {styles}, and the corpus has {own}; take a model of the same styles")
        return other.rewriter

    @cached_property
    def _scorer(self) -> DevScorer | None:
        return self.make_scorer() if self.make_scorer else None
