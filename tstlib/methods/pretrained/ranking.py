"""The features of a candidate rewrite, and the score that is made of them."""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from torch.nn.functional import logsigmoid

from tstlib.methods.pretrained.classifier import NEUTRAL, StyleClassifier
from tstlib.methods.pretrained.pairs import words_removed
from tstlib.methods.pretrained.settings import PretrainedSettings
from tstlib.text.prose import clauses


@dataclass(frozen=True)
class Candidate:
    """A rewrite, and what it is ranked by.

    Attributes:
        log_probability: The language model's, given the source.
        whole: The log-probability that it has the style asked for.
        by_clause: The log-probability that each of its clauses has.
        removed: How many of the source's words it lacks.
        by_odds: As ``whole``, but by naive Bayes.
        added: How many of its words the source lacks.
        lag: How far ``log_probability`` is behind that of the likeliest candidate.
        against: The sum of the log-odds of its tokens that speak against the style.
        length: The log of its number of words.
        source_neutral: The log-odds that the source has no style.
        copy_lead: How much likelier a copy of the source is than any other candidate, in nats. A copy that the search
            did not find counts as its least likely candidate.
    """

    text: str
    log_probability: float
    whole: float
    by_clause: float
    removed: int
    by_odds: float = 0.0
    added: int = 0
    lag: float = 0.0
    against: float = 0.0
    length: float = 0.0
    source_neutral: float = 0.0
    copy_lead: float = 0.0

    def score(self, settings: PretrainedSettings, reranker: Mapping[str, float], strength: float | None) -> float:
        """Higher is better. A trained ``reranker`` takes the place of the weights in the settings."""
        dial = 2 * (settings.strength if strength is None else strength)
        if reranker:
            pull = settings.style_weight * self.whole if dial > 1 else self.removed
            return self.logit(reranker) + (dial - 1) * pull
        style = settings.style_weight * self.whole + settings.clause_weight * self.by_clause
        style += settings.odds_weight * self.by_odds
        return self.log_probability + dial * style - settings.removal_cost * self.removed

    def confidence(self, reranker: Mapping[str, float]) -> float | None:
        """The probability of success, if there is a trained reranker."""
        return (1 + math.tanh(self.logit(reranker) / 2)) / 2 if reranker else None

    def logit(self, weights: Mapping[str, float]) -> float:
        """The log-odds of a logistic regression, from its ``bias`` and its weight for each feature."""
        return float(sum(weight * vars(self).get(name, 1.0) for name, weight in weights.items()))


def candidates_of(
    sources: Sequence[str],
    written: Sequence[Mapping[str, float]],
    target: int,
    classifier: StyleClassifier,
    by_clause: bool,
    lazy: bool = False,
) -> list[list[Candidate]]:
    """Each source's candidates, from the texts that were written for it and their log-probabilities.

    Without ``by_clause`` the classifier is spared the clauses, and that feature is zero. With ``lazy`` it reads
    only the sources, and ``whole`` is left at zero too, for :func:`best_first` to fill in.
    """
    parts = {text: clauses(text) if by_clause else [] for own in written for text in own}
    read = [*sources, *([] if lazy else parts), *(clause for own in parts.values() for clause in own)]
    found = classifier.log_probabilities(read)
    beliefs = dict(zip(read, found[:, target].tolist(), strict=True))
    neutral = dict(zip(read, found[:, NEUTRAL].exp().logit(1e-6).tolist(), strict=True))

    def candidate(source: str, text: str, own: Mapping[str, float]) -> Candidate:
        odds, others = classifier.odds(text, target), [own[each] for each in own if each != source]
        return Candidate(
            text,
            log_probability=own[text],
            whole=0.0 if lazy else beliefs[text],
            by_clause=sum(beliefs[clause] for clause in parts[text]),
            removed=words_removed(source, text),
            by_odds=float(logsigmoid(odds.sum())),
            added=words_removed(text, source),
            lag=max(own.values()) - own[text],
            against=float((odds + 1).clamp_max(0).sum()),
            length=math.log(len(text.split())),
            source_neutral=neutral[source],
            copy_lead=own.get(source, min(own.values())) - max(others, default=own[text]),
        )

    return [[candidate(source, text, own) for text in own] for source, own in zip(sources, written, strict=True)]


def best_first(
    candidates: Sequence[Candidate], score: Callable[[Candidate], float], classify: Callable[[Candidate], Candidate]
) -> Iterator[Candidate]:
    """The candidates from the highest score down. Each is classified only when it reaches the front of the queue.

    ``classify`` must not raise a score. This holds if it replaces a ``whole`` of zero with the true log-probability.
    """
    queue = sorted((-score(each), place, False, each) for place, each in enumerate(candidates))
    while queue:
        _, place, is_classified, first = heapq.heappop(queue)
        if is_classified:
            yield first
        else:
            first = classify(first)
            heapq.heappush(queue, (-score(first), place, True, first))
