"""A pretrained language model, shown a few pairs, writes candidates, and a style classifier ranks them."""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from torch import Tensor

from tstlib.corpora.corpus import Split
from tstlib.display.progress import progress_bar
from tstlib.errors import InputError
from tstlib.methods.pretrained.classifier import NEUTRAL, StyleClassifier
from tstlib.methods.pretrained.pairs import Pair, Prompt, back_translate, read_pairs
from tstlib.methods.pretrained.ranking import Candidate, best_first, candidates_of
from tstlib.methods.pretrained.search import Search
from tstlib.methods.pretrained.settings import PretrainedSettings
from tstlib.methods.rewriter import Draft, Ranking, Request, Rewriter, Run, Sentence
from tstlib.nn.hub import LOCAL, hash_files, open_pretrained
from tstlib.text.prose import as_prose, changes_from_prose
from tstlib.text.protected import protected_spans
from tstlib.text.tokens import is_word, tokenize
from tstlib.text.transfer import apply_changes

if TYPE_CHECKING:
    from tstlib.nn.compiled import Compiled
    from tstlib.nn.language_model import LanguageModel

_LONGEST = 600  # characters; few words can be longer only if they are no prose
_EXAMPLES_PROBED = 5  # times critic_sentences
_NEUTRAL_REASON = "it seems to be neutral, or in another language; see --always"


class Prompted(Rewriter):
    """Few-shot prompting with reranking. The language model is opened only when it is first needed.

    Attributes:
        reranker: The weights of a trained reranker, if there is one, which also gives each rewrite a confidence.
        neutrality: Those of a logistic regression that tells from its candidates whether a sentence is neutral.
    """

    family = "pretrained"
    settings_type = PretrainedSettings
    settings: PretrainedSettings
    options = ("candidates", "strength")
    _name = "prompted"

    def __init__(self, settings: PretrainedSettings, styles: Sequence[str], device: str = "cpu") -> None:
        super().__init__(settings, styles, device)
        self.reranker: dict[str, float] = {}
        self.neutrality: dict[str, float] = {}
        self._model_name, _, self._revision = settings.language_model.partition("@")
        self._encoder_name, _, self._encoder_revision = settings.text_encoder.partition("@")
        self._shown: list[Pair] = []
        self._weights: dict[str, Tensor] = {}
        self._hashes: dict[str, str] = {}
        self._is_causal = True

    @cached_property
    def lm(self) -> "LanguageModel":
        """The language model in transformers, with its adapter merged in."""
        return self._merged(self.device, self.settings.int8)

    @property
    def classifier(self) -> StyleClassifier:
        """Its style classifier, which reads the states of a causal model, or else those of a separate text encoder."""
        return StyleClassifier(self.lm if self._is_causal else self._encoder, self.styles, self._weights)

    def split(self, line: str) -> list[Sentence]:
        """Stretches of as many sentences as fit in ``max_length`` tokens, since a story may need them all.

        A model with a trained reranker takes one sentence at a time, because that is what its confidence is about.
        """
        found: list[Sentence] = []
        for sentence in super().split(line):
            joined = line[found[-1].start : sentence.start + len(sentence.text)] if found else "\n"
            is_long = len(joined) > _LONGEST or len(tokenize(joined)) > self.settings.max_length
            if self.reranker or "\n" in joined or is_long:
                found.append(sentence)
            else:
                found[-1] = Sentence(joined, found[-1].start)
        return [sentence for sentence in found if len(sentence.text) <= _LONGEST]

    def rewrite(self, sentences: Sequence[Sentence], request: Request) -> list[Ranking]:
        """Each sentence's candidates, best first, unless it is neutral or has the style already."""
        sources = [as_prose(sentence.text) for sentence in sentences]
        to_do, left = list(dict.fromkeys(sources)), {}
        if not request.always:
            for text, beliefs in zip(to_do, self.classifier.log_probabilities(to_do).exp().tolist(), strict=True):
                if beliefs[NEUTRAL] > self.settings.leave_neutral:
                    left[text] = Ranking(reason=_NEUTRAL_REASON)
                elif beliefs[request.target] > self.settings.leave_alone:
                    left[text] = Ranking(reason=f"it seems to be {self.styles[request.target]} already; see --always")
        to_do = [text for text in to_do if text not in left]
        found = dict(zip(to_do, self.propose(to_do, request.target, lazy=bool(self.reranker)), strict=True))
        for text, own in found.items():
            if not request.always and own and own[0].logit(self.neutrality) > 0:
                left[text] = Ranking(reason=_NEUTRAL_REASON)

        @cache  # a sentence may occur many times
        def classify(each: Candidate) -> Candidate:
            return replace(each, whole=float(self.classifier.log_probabilities([each.text])[0, request.target]))

        return [
            left[source] if source in left else self._rank(sentence.text, found[source], request.strength, classify)
            for sentence, source in zip(sentences, sources, strict=True)
        ]

    def propose(self, sources: Sequence[str], target: int, lazy: bool = False) -> list[list[Candidate]]:
        """The candidates for each of some different texts, which are prose. With ``lazy`` they are not classified."""
        if not sources:
            return []
        search, ordered = self._search(Prompt(self.styles, target)), sorted(sources, key=len)
        by_clause = not self.reranker and self.settings.clause_weight > 0
        found: dict[str, list[Candidate]] = {}
        size = 4 if self._is_causal and self.device == "cpu" else 32  # a tree's mask grows as the square of its size
        with progress_bar(None, "writing", unit="sentence", total=len(ordered), leave=False, delay=3) as bar:
            for batch in (ordered[start : start + size] for start in range(0, len(ordered), size)):
                written = [{t: p for t, p in own.items() if is_word(t) and "\ufffd" not in t} for own in search(batch)]
                candidates = candidates_of(batch, written, target, self.classifier, by_clause, lazy)
                found.update(zip(batch, candidates, strict=True))
                bar.update(len(batch))
        return [found[source] for source in sources]

    def _rank(
        self,
        typed: str,
        candidates: Sequence[Candidate],
        strength: float | None,
        classify: Callable[[Candidate], Candidate],
    ) -> Ranking:
        """Candidates as edits to the text as it was typed, best first."""
        score = partial(Candidate.score, settings=self.settings, reranker=self.reranker, strength=strength)
        # Under a trained reranker the likeliest candidate usually wins, so most of the others need no classifying.
        ranked = (
            best_first(candidates, score, classify) if self.reranker else sorted(candidates, key=score, reverse=True)
        )
        reason = "no rewrite scored above the sentence as it is; see --strength"
        return Ranking(self._drafts(typed, ranked), reason if candidates else "the language model wrote no whole line")

    def train(self, run: Run) -> None:
        """Fit the classifier, and choose the pairs to show, which are the user's first ones or the teacher's best."""
        given = self._begin(run)
        count = self.settings.shots * len(self.styles)
        if "shown" not in run.kept:
            # Many more are made than are shown, so that those shown are good.
            pairs = given or (self._taught(run, 10 * count) if count else [])
            by_style = ([pair for pair in pairs if pair.target == style] for style in range(len(self.styles)))
            run.keep(shown=[list(pair) for own in by_style for pair in own[: self.settings.shots]])
        self._shown = [Pair(*pair) for pair in run.kept["shown"]]
        if self.settings.validations:
            run.note("prompt", 0, **run.validate())

    def stored_sentences(self) -> int:
        """The different sentences of the pairs that are shown."""
        return len({text for pair in self._shown for text in (pair.source, pair.output)})

    def state(self) -> dict[str, Any]:
        """The revisions and hashes of what it was built from, the pairs that it is shown, and its reranker."""
        sources = {"revision": self._revision, "encoder_revision": self._encoder_revision, "hashes": self._hashes}
        ranking = {"reranker": self.reranker, "neutrality": self.neutrality, "min_confidence": self.min_confidence}
        return {**sources, "causal": self._is_causal, "shown": self._shown, **ranking}

    def weights(self) -> Mapping[str, Tensor]:
        """All but the pretrained networks' own."""
        return self._weights

    def restore(self, state: Mapping[str, Any], weights: Mapping[str, Tensor]) -> None:
        """Take back what the file holds. From here on the settings name files without the folders that they are in."""
        state = self.state() | dict(state)  # older files lack the later keys
        self._revision, self._encoder_revision = state["revision"], state["encoder_revision"]
        self._hashes, self._is_causal, self._weights = state["hashes"], state["causal"], dict(weights)
        self._shown = [Pair(*pair) for pair in state["shown"]]
        self.reranker, self.neutrality = state["reranker"], state["neutrality"]
        self.min_confidence = state["min_confidence"]
        paths = ["examples", "teacher", "start_from"]
        for key, revision in ("language_model", self._revision), ("text_encoder", self._encoder_revision):
            if revision.startswith(LOCAL) or Path(getattr(self.settings, key)).expanduser().is_dir():
                paths.append(key)
        names: dict[str, Any] = {key: Path(getattr(self.settings, key)).name for key in paths}
        self.settings = replace(self.settings, **names)
        given = f"; given parallel examples ({self.settings.examples})" if self.settings.examples else ""
        self.caveats = (
            f"built on {self.settings.language_model}, whose pretraining may have held the test set{given}",
        )

    def _search(self, prompt: Prompt) -> Callable[[Sequence[str]], list[dict[str, float]]]:
        settings, opening = self.settings, prompt.opening(self._shown)
        if not self._is_causal:
            return lambda texts: self._compiled.search(list(map(prompt.encoder_input, texts)), settings.beam_width)
        guidance, limit = settings.guidance * self._weights["odds"][prompt.target], settings.guidance_limit or math.inf
        search = Search(self.lm, opening, guidance, settings.beam_width, limit, settings.edit_cost)
        return lambda texts: search(list(map(prompt.question, texts)))

    def _drafts(self, typed: str, ranked: Iterable[Candidate]) -> Iterator[Draft]:
        """Those that make up no address, number or markup. A reranker knows only candidates that change something."""
        allowed = len(protected_spans(typed))
        for candidate in ranked:
            edits = changes_from_prose(typed, candidate.text)
            if (edits or not self.reranker) and len(protected_spans(apply_changes(typed, edits))) <= allowed:
                yield Draft(edits, confidence=candidate.confidence(self.reranker))

    def _open(self, device: str, fast: bool) -> "LanguageModel":
        from tstlib.nn.language_model import LanguageModel

        name = self._model_name
        self._revision, lm = open_pretrained(name, self._revision, lambda at: LanguageModel(at, name, device, fast))
        self._is_causal = lm.is_causal
        return lm

    def _adapter(self) -> dict[str, Tensor]:
        return {name: weight.half() for name, weight in sorted(self._weights.items()) if "lora_" in name}

    def _merged(self, device: str, fast: bool) -> "LanguageModel":
        lm = self._open(device, fast)
        if adapter := self._adapter():
            lm.adapt(self.settings.rank, adapter)
            lm.merge()
        return lm

    @cached_property
    def _compiled(self) -> "Compiled":
        from tstlib.nn.compiled import Compiled

        def load() -> tuple[Any, Any]:
            lm = self._merged("cpu", fast=False)
            return lm.tokenizer, lm.network

        adapter = hashlib.sha256(b"".join(weight.numpy().tobytes() for weight in self._adapter().values())).hexdigest()
        return Compiled(self._model_name, f"{self._revision} {adapter}", load, writes=True, int8=self.settings.int8)

    @cached_property
    def _encoder(self) -> "Compiled":
        from tstlib.nn.compiled import Compiled

        def load() -> tuple[Any, Any]:
            from tstlib.nn.language_model import read_network

            name, asked = self._encoder_name, self._encoder_revision
            self._encoder_revision, found = open_pretrained(
                name, asked, lambda at: read_network(at, name, writes=False)
            )
            return found

        if not self._weights:  # the classifier is about to be fitted, so the revision is not yet known
            load()
        return Compiled(self._encoder_name, self._encoder_revision, load, writes=False, int8=self.settings.int8)

    def _given(self, run: Run) -> list[Pair]:
        return read_pairs(self.settings.examples, self.styles) if self.settings.examples else []

    def _begin(self, run: Run) -> list[Pair]:
        """Check that a resumed run has the inputs that it started with, fit the classifier, and return given pairs."""
        given, teacher = self._given(run), Path(self.settings.teacher).expanduser()
        self._hashes = {"pairs": hashlib.sha256(repr(list(map(tuple, given))).encode()).hexdigest()[:16]}
        if teacher.suffix == ".safetensors" and teacher.is_file():
            self._hashes["teacher"] = hash_files([teacher])
        was = run.kept.get("hashes", self._hashes)
        if was != self._hashes or [Pair(*pair) for pair in run.kept.get("given", given)] != given:
            what = "teacher has" if was.get("teacher") != self._hashes.get("teacher") else "example pairs have"
            raise InputError(f"the {what} changed since this run began; put that back, or delete the checkpoint")
        self._revision = run.kept.get("revision", self._revision)
        self._encoder_revision = run.kept.get("encoder_revision", self._encoder_revision)
        if not self.lm.is_causal:
            if self._name == "prompted":
                raise InputError(f"prompted needs a causal model, and {self._model_name} is not one; use fine-tuned")
            _ = self._compiled  # a model that cannot be converted is refused before it is trained
        if "critic" not in run.kept:
            weights = self.classifier.fit(self._probed(run, given), run.corpus.train, run.progress)
            revisions = {"revision": self._revision, "encoder_revision": self._encoder_revision}
            run.keep(critic=weights, hashes=self._hashes, **revisions)
        self._weights = dict(run.kept["critic"])
        return given

    def _probed(self, run: Run, given: Sequence[Pair]) -> Split:
        """A sample of each style from the given pairs and from the corpus. A pair of equal sentences is neutral."""
        of_pairs = {pair.output: NEUTRAL if pair.source == pair.output else pair.target for pair in given}
        examples, size = Split(tuple(of_pairs), tuple(of_pairs.values())), self.settings.critic_sentences
        labelled: dict[str, int] = {}
        for split, count in (run.corpus.train, size), (examples, _EXAMPLES_PROBED * size):
            for label in sorted(set(split.labels)):
                texts = tuple(split.of_style(label))
                sample = Split(texts, (label,) * len(texts)).sample(count, run.seed)
                labelled |= dict.fromkeys(map(as_prose, sample.texts), label)
        return Split(tuple(labelled), tuple(labelled.values()))

    def _taught(self, run: Run, count: int) -> list[Pair]:
        """Pairs made from the corpus by the teacher, which is a method's name or a model file."""
        name = self.settings.teacher
        if name.endswith(".safetensors"):
            teacher = run.open_other(name)
        elif name == self._name:
            raise InputError(f"{name} cannot teach itself; set teacher to another method, or to a model file")
        else:
            shared = ("language_model", "int8", "examples", "critic_sentences", "keep_negation", "threads")
            teacher = run.train_other(name, {key: getattr(self.settings, key) for key in shared} | {"validations": 0})
        return back_translate(teacher, run.corpus, self.classifier, count, run.seed)
