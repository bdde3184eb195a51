"""Fine-tuning with LoRA, on pairs that the user gives or on pairs that back-translation makes."""

import random
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from tstlib.display.progress import progress_bar
from tstlib.errors import InputError
from tstlib.methods.pretrained.pairs import Pair, Prompt, back_translate, in_batches, partly_done
from tstlib.methods.pretrained.prompted import Prompted
from tstlib.methods.rewriter import Run
from tstlib.text.prose import as_prose

if TYPE_CHECKING:
    from tstlib.nn.language_model import LanguageModel

_BLOCK = 10  # steps that share a point on the curve; a run can be saved only between blocks
_MOST_REPEATS = 10


class FineTuned(Prompted):
    """Supervised fine-tuning on the rows of a parallel table. Its weights are the classifier's and the adapter's."""

    _name = "fine-tuned"

    def train(self, run: Run) -> None:
        """Fit the classifier, and then train the adapter on each round's pairs."""
        given = self._begin(run)
        if self.settings.start_from and "adapter" not in run.kept:
            run.keep(adapter=self._earlier_adapter(run))
        self._adopt(run.kept.get("adapter", {}))
        for number in range(run.kept.get("round", 0), self.settings.rounds):
            if not run.kept.get("pairs"):
                pairs = self._pairs(run, given, number, rng := random.Random(run.seed + number))
                pairs = in_batches(pairs, self.settings.batch_size, rng, self.lm.encode)
                run.keep(pairs=[list(pair) for pair in pairs], step=0)
            stage = f"round {number + 1}"
            self._adopt(self._fine_tune(run, stage, [Pair(*pair) for pair in run.kept["pairs"]]))
            if self.settings.validations:
                run.note(stage, run.kept["step"], **run.validate())
            run.keep(round=number + 1, pairs=[], optimizer=None)

    def _given(self, run: Run) -> list[Pair]:
        rows = [Pair(as_prose(source), as_prose(output), target) for source, output, target in run.corpus.pairs]
        if not (given := rows + super()._given(run)):
            raise InputError(
                f"fine-tuned learns from pairs, and {run.corpus.name} has none; "
                "give a table with a column for each style, or use back-translation"
            )
        return given

    def _pairs(self, run: Run, given: list[Pair], number: int, rng: random.Random) -> list[Pair]:
        repeats = min(_MOST_REPEATS, -(-self.settings.min_steps * self.settings.batch_size // len(given)))
        return [partly_done(pair, rng) for pair in given * max(1, repeats)]

    def _earlier_adapter(self, run: Run) -> dict[str, Tensor]:
        earlier = run.open_other(self.settings.start_from)
        wanted = self._revision, self.settings.rank
        if isinstance(earlier, FineTuned) and (earlier._revision, earlier.settings.rank) == wanted:
            return earlier._adapter()
        raise InputError(
            f"{self.settings.start_from} has no adapter of rank {self.settings.rank} for this language model; "
            "set language_model and rank as they were when it was trained"
        )

    def _adopt(self, adapter: Mapping[str, Tensor]) -> None:
        """Write with this adapter from now on."""
        self._weights |= adapter
        if adapter:
            self._close()

    def _close(self) -> None:
        for name in "lm", "_compiled":
            vars(self).pop(name, None)

    def _fine_tune(self, run: Run, stage: str, pairs: Sequence[Pair]) -> dict[str, Tensor]:
        """The adapter after one pass, from wherever the checkpoint stands."""
        self._close()  # so that only one copy is in memory
        lm, settings = self._open(self.device, self.settings.int8), self.settings
        torch.manual_seed(run.seed)
        adapter = lm.adapt(settings.rank, run.kept.get("adapter", {}))
        optimizer = torch.optim.AdamW(adapter.values(), betas=(0.9, 0.98), weight_decay=0.0, fused=True)
        if run.kept.get("optimizer"):
            optimizer.load_state_dict(run.kept["optimizer"])
        size, losses = settings.batch_size, []
        steps, done = -(-len(pairs) // size), run.kept["step"]
        bar = progress_bar(range(done, steps), stage, unit="step", total=steps, show=run.progress, initial=done)
        for step in bar:
            loss = reconstruction_loss(lm, self.styles, pairs[step * size : (step + 1) * size])
            if not loss.isfinite():
                raise InputError(f"the loss of {stage} is no longer a number; try a lower learning rate")
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(adapter.values(), 1.0)
            share = (step + 0.5) / steps
            optimizer.param_groups[0]["lr"] = settings.learning_rate * min(share / 0.05, (1 - share) / 0.95)
            optimizer.step()
            losses.append(loss.item())
            if (step + 1) % _BLOCK == 0 or step + 1 == steps:
                run.note(stage, step + 1, reconstruction=sum(losses) / len(losses))
                bar.set_postfix(reconstruction=f"{sum(losses) / len(losses):.3f}", refresh=False)
                weights = {name: weight.detach().cpu().clone() for name, weight in adapter.items()}
                run.keep(adapter=weights, optimizer=optimizer.state_dict(), step=step + 1)
                losses = []
        return dict(run.kept["adapter"])


class BackTranslation(FineTuned):
    """The same trainer on pairs of its own making. A teacher makes the first round's, and the model the rest."""

    _name = "back-translation"

    def _given(self, run: Run) -> list[Pair]:
        return Prompted._given(self, run)  # it is unsupervised, even where the corpus is parallel

    def _pairs(self, run: Run, given: list[Pair], number: int, rng: random.Random) -> list[Pair]:
        if number:
            made = back_translate(self, run.corpus, self.classifier, self.settings.pairs, run.seed + number)
        else:
            made = self._taught(run, self.settings.pairs) if self.settings.pairs else []
        if not given + made:
            raise InputError("there is no pair to learn from; give examples, more pairs or another teacher")
        return given + made


def reconstruction_loss(lm: "LanguageModel", styles: tuple[str, ...], pairs: Sequence[Pair]) -> Tensor:
    """−log p(output | source, style), as a mean over the outputs' tokens."""
    prompts, answers = [], []
    for pair in pairs:
        prompt = Prompt(styles, pair.target)
        if lm.is_causal:
            prompts.append(lm.encode(prompt.opening(()), whole=True) + lm.encode(prompt.question(pair.source)))
            answers.append(lm.encode(prompt.answer(pair.output)))
        else:
            prompts.append(lm.encode(prompt.encoder_input(pair.source), whole=True))
            answers.append(lm.encode(f" {pair.output}", whole=True))
    return lm.loss(prompts, answers)
