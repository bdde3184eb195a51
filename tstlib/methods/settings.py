"""Every size, rate and budget, grouped by the family of methods that reads it. A tier is a set of values for these."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any

from tstlib.errors import InputError

SCHEDULES = ("one-cycle", "cyclic", "constant")


@dataclass(frozen=True, kw_only=True)
class TextSettings:
    """What every method has, even one with no network.

    Attributes:
        max_sentences: Train on a seeded sample of this many sentences; 0 takes all.
        max_length: Longer sentences are cut between clauses, in training and in transfer.
        threads: CPU threads; 0 leaves the choice to torch.
        dev_sentences: How many dev sentences a checkpoint is scored on.
        keep_negation: Whether an edit may only respell a negation, and never add or remove one: ``true``, ``false``,
            or ``auto`` for where the corpus's styles negate about equally often.
    """

    max_sentences: int = 0
    max_length: int = 32
    threads: int = 0
    dev_sentences: int = 400
    keep_negation: str = "auto"


@dataclass(frozen=True, kw_only=True)
class CommonSettings(TextSettings):
    """The vocabulary, the sizes, the loop and the search of every word-level method.

    Attributes:
        min_count: Rarer words are unknown to the model.
        max_words: The most words in the vocabulary.
        glove: A GloVe text file to start the word vectors from; ``auto`` takes the fetched one if it is there.
        count_vectors: Above 0, the word vectors start from counts of their neighbours, at this length.
        embedding_size: The width of a word vector.
        encoder_size: The width of each direction of the encoder.
        decoder_size: The width of a decoder's state.
        input_scale: How large a word vector's entries start, as the encoder and decoders read them. Tied vectors
            grow in training, and at high rates a scale of 1 then saturates the LSTMs' gates.
        softmax_cutoffs: Where the vocabulary is cut into bands; none gives the plain softmax.
        word_dropout: The share of words that become ``<unk>``: in an embedding-form decoder's input, so that it
            leans on the code; on both sides of the infiller, so that it learns to copy unknown words.
        dropout: Applied to the decoder's features.
        steps: Updates of the decoder.
        batch_size: Sentences an update.
        learning_rate: The peak rate of the decoder's stage.
        schedule: ``one-cycle``, ``cyclic`` (between a tenth of the peak and the peak) or ``constant``.
        cycle_steps: Steps from the foot of a cyclic schedule to its peak.
        weight_decay: Decoupled weight decay, as in AdamW; 0 in the paper.
        beta2: How slowly Adam forgets the size of past gradients.
        max_gradient_norm: Gradients are clipped to this length.
        mixed_precision: Train in bfloat16 on a CPU that is faster in it. A GPU always trains in float32.
        validations: How many checkpoints are scored on dev, to keep the best.
        checkpoint_steps: Steps between the checkpoints that a stopped run resumes from.
        beam_width: The width of the beam search.
        leave_alone: A sentence stays as it is when the method's own classifier gives the style asked for a
            probability above this; 1 turns that off.
    """

    min_count: int = 2
    max_words: int = 12_000
    glove: str = ""
    count_vectors: float = 0.0
    embedding_size: int = 128
    encoder_size: int = 128
    decoder_size: int = 128
    input_scale: float = 1.0
    softmax_cutoffs: tuple[int, ...] = ()
    word_dropout: float = 0.0
    dropout: float = 0.0
    steps: int = 2000
    batch_size: int = 64
    learning_rate: float = 4e-3
    schedule: str = "one-cycle"
    cycle_steps: int = 6000
    weight_decay: float = 0.0
    beta2: float = 0.999
    max_gradient_norm: float = 10.0
    mixed_precision: bool = True
    validations: int = 4
    checkpoint_steps: int = 250
    beam_width: int = 4
    leave_alone: float = 0.97


@dataclass(frozen=True, kw_only=True)
class FormSettings:
    """What both of the paper's forms have.

    Attributes:
        gamma: The weight of the classification loss (Eqs. 12 and 17).
        length_penalty: 0 ranks sentences by log-probability, 1 by its mean over words.
        least_added_words: A transfer must be at least this much longer than its source; 0 lets it be any length.
    """

    gamma: float = 1.0
    length_penalty: float = 1.0
    least_added_words: int = 0


@dataclass(frozen=True, kw_only=True)
class EmbeddingSettings(FormSettings):
    """The embedding form and its relatives.

    Attributes:
        content_size: The width of the content code c.
        style_size: The width of the style code s.
        own_words: Whether each decoder has word vectors of its own and an output layer that is not tied to them, so
            that the styles' decoders share nothing, as in the paper. ``own_bands`` then does nothing.
        own_bands: In how many of the softmax's bands each style's decoder learns its own offsets to the word vectors.
        same_start: Whether the styles' decoders start from the same weights, and so read a code alike at first.
        input_dropout: Applied to the word vectors that the encoder and the decoders read.
        forget_bias: Added to the first bias of the LSTMs' forget gates, so that they start by remembering.
        alignment_weight: The weight of the adversarial terms; 1 in the paper.
        alignment_warmup: Steps over which that weight rises from 0.
        discriminator_size: The width of a discriminator's hidden layer.
        discriminator_steps: Updates of the discriminators for each of the encoder.
        discriminator_learning_rate: Their rate.
        queue_size: How many recent codes they learn from.
        free_run_share: CrossAlign: the share of a batch that is also decoded in another style.
        temperature: CrossAlign: how soft the words of that free run are.
    """

    content_size: int = 26
    style_size: int = 26
    own_words: bool = False
    own_bands: int = 0
    same_start: bool = False
    input_dropout: float = 0.0
    forget_bias: float = 0.0
    alignment_weight: float = 1.0
    alignment_warmup: int = 0
    discriminator_size: int = 52
    discriminator_steps: int = 2
    discriminator_learning_rate: float = 5e-3
    queue_size: int = 1024
    free_run_share: float = 0.25
    temperature: float = 0.1


@dataclass(frozen=True, kw_only=True)
class ClassifierSettings:
    """The classifier by which a method finds style words.

    Attributes:
        masker_embedding_size: The width of the masker's own word vectors.
        masker_size: The width of each direction of the masker and of its classifier.
        classifier_steps: Updates of the classifier before any mask is learnt or read from it.
        classifier_learning_rate: Their peak rate.
    """

    masker_embedding_size: int = 64
    masker_size: int = 64
    classifier_steps: int = 600
    classifier_learning_rate: float = 5e-3


@dataclass(frozen=True, kw_only=True)
class PrototypeSettings(FormSettings, ClassifierSettings):
    """The prototype form and its baselines.

    Attributes:
        mask_steps: Updates of the rationale objective.
        mask_learning_rate: Their rate.
        alpha: The price of masking a whole sentence (Eq. 17).
        alpha_warmup: Steps over which alpha rises from 0.
        gate_bias: The gate's first bias; above 0, every word starts as a style word.
        random_mask_weight: The weight of the classifier's loss on random masks as the mask is learnt; 0 in the paper.
        frequency_threshold: How many times as frequent in one style an n-gram must be to be masked.
        frequency_order: The longest such n-gram.
        attribution_margin: How far above its sentence's mean a word must score to be masked, in units of the
            sentence's mean absolute score; 0 in the paper. For attention and gradients, 1 asks for twice the mean.
        integration_steps: Points on the path of integrated gradients.
        lime_samples: Perturbed copies of a sentence that LIME fits its line to.
        add_words: The share of training sentences in which a gap is hidden, so that the infiller learns to add words
            where nothing was masked; 0 in the paper.
        hidden_words: In those sentences, the last gap also takes up to this many words on each side, so that what is
            added can be a phrase.
        guard_content: Undo the infiller's changes away from the gaps; the paper does not.
    """

    mask_steps: int = 800
    mask_learning_rate: float = 5e-4
    alpha: float = 0.15
    alpha_warmup: int = 200
    gate_bias: float = 1.0
    random_mask_weight: float = 0.0
    frequency_threshold: float = 5.0
    frequency_order: int = 4
    attribution_margin: float = 0.0
    integration_steps: int = 8
    lime_samples: int = 32
    add_words: float = 0.0
    hidden_words: int = 0
    guard_content: bool = True


@dataclass(frozen=True, kw_only=True)
class GapSettings:
    """A method that writes only in gaps, and ranks many candidates.

    Attributes:
        strength: The dial, from 0 (the lightest edit) to 1 (the surest flip), where a transfer names none.
        gap_words: The most words that are written in one gap.
        removal_cost: What a candidate pays, in nats, for each word that it takes out.
    """

    strength: float = 0.5
    gap_words: int = 3
    removal_cost: float = 1.0


@dataclass(frozen=True, kw_only=True)
class LanguageModelSettings:
    """A method in which a pretrained language model writes whole sentences, and a classifier ranks them.

    Attributes:
        language_model: A causal language model's name on Hugging Face, with ``@REVISION`` if wanted, or its folder.
        int8: Whether to write in 8-bit integers on an x86 processor.
        examples: A table of your own pairs, with a column for each style.
        teacher: What rewrites the corpus's sentences to make pairs: a method's name, or a model file.
        critic_sentences: How many sentences of each style the classifier is fitted on, besides the examples.
        validations: 0 skips the scores on dev.
        leave_alone: A sentence stays as it is when the classifier gives the style asked for a probability above this.
        beam_width: The most candidates that a sentence gets.
        guidance: The weight, in the search, of how much commoner a token is in the new style than in the others.
        guidance_limit: The most that a candidate gains by that in all, in nats; 0 sets no limit.
        edit_cost: What a candidate pays in the search, in nats, for each token that it adds or leaves out.
        style_weight: The weight, in the ranking, of the log-probability that a candidate has the new style.
        odds_weight: That of the same by naive Bayes, from its tokens' counts in the whole corpus.
        clause_weight: That of the log-probability that each of its clauses has.
        strength: Twice this scales those three weights, where a transfer names no strength.
        removal_cost: What a candidate pays, in nats, for each word that it takes out.
    """

    language_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    int8: bool = True
    examples: str = ""
    teacher: str = "editor"
    critic_sentences: int = 400
    validations: int = 4
    leave_alone: float = 0.97
    beam_width: int = 4
    guidance: float = 0.3
    guidance_limit: float = 0.0
    edit_cost: float = 0.0
    style_weight: float = 4.0
    odds_weight: float = 0.0
    clause_weight: float = 0.5
    strength: float = 0.5
    removal_cost: float = 1.0


@dataclass(frozen=True, kw_only=True)
class PromptSettings:
    """Few-shot prompting.

    Attributes:
        shots: How many pairs the model is shown for each style.
    """

    shots: int = 8


@dataclass(frozen=True, kw_only=True)
class BackTranslationSettings:
    """Tuning by back-translation.

    Attributes:
        rounds: How many times pairs are made and learnt from.
        pairs: How many are made from the corpus in a round.
        rank: The rank of the LoRA adapter.
        batch_size: Pairs an update.
        learning_rate: The peak rate of a round.
    """

    rounds: int = 1
    pairs: int = 1200
    rank: int = 8
    batch_size: int = 64
    learning_rate: float = 4e-3


@dataclass(frozen=True, kw_only=True)
class Settings(
    BackTranslationSettings,
    PromptSettings,
    LanguageModelSettings,
    GapSettings,
    PrototypeSettings,
    EmbeddingSettings,
    CommonSettings,
):
    """What a run is made with: every group at once, of which a method reads some. A model file keeps its own copy."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.type in (int, float):
                least = (
                    -math.inf if field.name == "gate_bias" else int(field.type is int and field.name not in _MAY_BE_0)
                )
                most = 1 if field.name in _SHARES else math.inf
                if not (math.isfinite(value) and least <= value <= most):
                    limits = f"between {least} and {most}" if field.name in _SHARES else f"at least {least}"
                    raise InputError(f"the setting {field.name} must be {limits}, not {value}")
        if self.beta2 >= 1:
            raise InputError(f"the setting beta2 must be below 1, not {self.beta2}")
        if self.schedule not in SCHEDULES:
            raise InputError(f"there is no schedule {self.schedule!r}; choose one of: {', '.join(SCHEDULES)}")
        object.__setattr__(self, "keep_negation", str(self.keep_negation).lower())
        if self.keep_negation not in ("auto", "true", "false"):
            raise InputError(f"the setting keep_negation takes auto, true or false, not {self.keep_negation!r}")
        if list(self.softmax_cutoffs) != sorted({cutoff for cutoff in self.softmax_cutoffs if cutoff > 0}):
            raise InputError(
                f"softmax_cutoffs must be above 0 and rising, such as 300,1500; not {self.softmax_cutoffs}"
            )

    def updated(self, changes: Mapping[str, Any]) -> "Settings":
        """A copy with some settings changed. A value may be text, as on a command line."""
        known = [field.name for field in fields(self)]
        for name in changes:
            if name not in known:
                near = get_close_matches(name, known, n=1)
                hint = f"did you mean {near[0]}?" if near else f"the settings are: {', '.join(known)}"
                raise InputError(f"there is no setting {name!r}; {hint}")
        return replace(self, **{name: _like(getattr(Settings, name), value, name) for name, value in changes.items()})


_MAY_BE_0 = {
    "max_sentences",
    "threads",
    "hidden_words",
    "least_added_words",
    "own_bands",
    "validations",
    "alignment_warmup",
    "alpha_warmup",
    "classifier_steps",
    "mask_steps",
    "shots",
    "pairs",
}
_SHARES = {"word_dropout", "input_dropout", "dropout", "leave_alone", "free_run_share", "add_words", "strength"}


def _like(default: object, value: Any, name: str) -> Any:
    """``value`` in the type of ``default``."""
    try:
        if isinstance(default, bool):
            return {"true": True, "false": False, "1": True, "0": False}[str(value).lower()]
        if isinstance(default, tuple):
            return tuple(int(part) for part in (value.replace(",", " ").split() if isinstance(value, str) else value))
        if isinstance(default, int):
            return int(str(value))
        return float(value) if isinstance(default, float) else str(value)
    except (KeyError, TypeError, ValueError):
        kinds = {bool: "true or false", tuple: "whole numbers with commas", int: "a whole number", float: "a number"}
        raise InputError(f"the setting {name} takes {kinds[type(default)]}, not {value!r}") from None
