"""The hyperparameters of the methods that build on a pretrained language model."""

from dataclasses import dataclass

from tstlib.methods.hyperparameters import setting
from tstlib.methods.settings import TextSettings


@dataclass(frozen=True, kw_only=True)
class PretrainedSettings(TextSettings):
    """A language model writes whole sentences, and a style classifier ranks them.

    Attributes:
        language_model: A model's name on Hugging Face, with ``@REVISION`` if wanted, or its folder.
        text_encoder: The same for the network that the classifier reads, where the model is an encoder-decoder.
        int8: Whether to use low precision: 8-bit integers to run an encoder-decoder, and otherwise bfloat16.
        examples: A table of your own pairs, with a column for each style.
        teacher: What rewrites the corpus's sentences to make pairs: a method's name, or a model file.
        start_from: A model file whose adapter is trained further. It must have the same language model and rank.
        critic_sentences: How many sentences of each style the classifier is fitted on, besides the examples.
        validations: 0 skips the scores on dev.
        leave_alone: A sentence stays as it is when the classifier gives the style asked for a probability above this.
        leave_neutral: The same for the probability that it has no style, which rows of equal cells teach.
        beam_width: The most candidates that a sentence gets.
        guidance: The weight, in a causal model's search, of a token's log-odds for the new style.
        guidance_limit: The most that a candidate gains by that in all, in nats; 0 sets no limit.
        edit_cost: The penalty in that search, in nats, for each token that it adds or leaves out.
        style_weight: The weight, in the ranking, of the log-probability that a candidate has the new style.
        odds_weight: That of the same by naive Bayes, from its tokens' counts in the whole corpus.
        clause_weight: That of the log-probability that each of its clauses has.
        strength: Twice this scales those three weights, where a transfer names no strength.
        removal_cost: The penalty in the ranking, in nats, for each word that a candidate takes out.
        shots: How many pairs the model is shown for each style.
        rounds: How many times pairs are made and learnt from.
        pairs: How many are made from the corpus in a round.
        min_steps: ``fine-tuned`` repeats a small table, up to ten times, to reach this many updates in a round.
        rank: The rank of the LoRA adapter.
        batch_size: Pairs in an update.
        learning_rate: The peak rate of a round.
    """

    language_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    text_encoder: str = "distilbert/distilbert-base-uncased"
    int8: bool = True
    examples: str = ""
    teacher: str = "editor"
    start_from: str = ""
    critic_sentences: int = setting(400, at_least=1)
    validations: int = setting(4, at_least=0)
    leave_alone: float = setting(0.97, at_least=0, at_most=1)
    leave_neutral: float = setting(0.5, at_least=0, at_most=1)
    beam_width: int = setting(4, at_least=1)
    guidance: float = setting(0.3, at_least=0)
    guidance_limit: float = setting(0.0, at_least=0)
    edit_cost: float = setting(0.0, at_least=0)
    style_weight: float = setting(4.0, at_least=0)
    odds_weight: float = setting(0.0, at_least=0)
    clause_weight: float = setting(0.5, at_least=0)
    strength: float = setting(0.5, at_least=0, at_most=1)
    removal_cost: float = setting(1.0, at_least=0)
    shots: int = setting(8, at_least=0)
    rounds: int = setting(1, at_least=1)
    pairs: int = setting(1200, at_least=0)
    min_steps: int = setting(100, at_least=0)
    rank: int = setting(8, at_least=1)
    batch_size: int = setting(64, at_least=1)
    learning_rate: float = setting(4e-3, at_least=0)
