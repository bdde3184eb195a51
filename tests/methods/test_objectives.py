"""What can be checked on untrained networks: the terms of each loss, what they reach, and where tensors are made."""

import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from tstlib.methods.base import Method
from tstlib.methods.table import METHODS
from tstlib.nn.batch import Batch
from tstlib.text.edits import apply_edits
from tstlib.text.vocabulary import ADD, END, MASK, NUMBER, PAD, START, UNKNOWN
from tstlib.training.tiers import tier_settings

IDS, STYLES = [[10, 11, 12, 13], [14, UNKNOWN, 25], [16, 29], [17, 18, 19]], [0, 1, 1, 0]
WORD_LEVEL = [name for name, kind in METHODS.items() if issubclass(kind, Method)]
TERMS = {
    "rs": {"prior", "style_prior", "classification"},
    "cross-align": {"cross_alignment"},
    "multi-decoder": {"negative_entropy"},
    "embedding-1-cls": {"classification"},
    "embedding-1-3-cls": {"prior", "classification"},
    "embedding-1-4-cls": {"alignment", "classification"},
    "embedding-1-3-4": {"prior+alignment"},
    "embedding": {"prior+alignment", "classification"},
}


def build(method, **changes):
    torch.manual_seed(0)
    settings = tier_settings(method, "toy", "smoke", {"softmax_cutoffs": (12, 20), "lime_samples": 2, **changes})
    return METHODS[method](settings, 30, 2)


@pytest.mark.parametrize("method", TERMS)
def test_each_term_trains_the_encoder_and_the_adversaries_train_only_themselves(method):
    network = build(method)
    (stage,) = network.stages()
    terms = stage.losses(Batch.from_ids(IDS, STYLES))
    assert set(terms) == {"reconstruction", *TERMS[method]}
    for term in terms.values():
        assert torch.autograd.grad(term, network.encoder.left_to_right.weight_ih_l0, retain_graph=True)[0].any()
    if method != "embedding-1-cls":
        stage.adversary.loss().backward()
        assert all(weight.grad is None for weight in stage.parameters)
        assert all(weight.grad is not None for weight in stage.adversary.parameters)


def test_reconstruction_is_the_mean_over_sentences_of_minus_log_p_by_each_ones_own_decoder():
    network, expected = build("embedding").eval(), 0.0
    for ids, style in zip(IDS, STYLES, strict=True):
        decoder = network.decoders[style]
        state = decoder.start(network.encode(Batch.from_ids([ids]))["content"])
        for last, word in zip([START, *ids], [*ids, END], strict=True):
            features, state = decoder(network.words(torch.tensor([[last]])), state)
            expected -= network.words.log_probabilities(features)[0, 0, word] / len(IDS)
    assert_close(network.losses(Batch.from_ids(IDS, STYLES))["reconstruction"], expected)


def test_the_infiller_cannot_see_a_masked_word_or_how_many_there_were(monkeypatch):
    network, seen = build("prototype").eval(), []
    network.encoder.register_forward_hook(lambda _, inputs, outputs: seen.append(outputs[0]))
    monkeypatch.setattr(network.masker, "find", lambda batch: batch.tokens >= 20)
    for ids in ([10, 20, 11], [10, 21, 22, 23, 11], [10, 20, 12]):
        network.losses(Batch.from_ids([ids]))
    assert seen[0].equal(seen[1]) and not seen[0].equal(seen[2])


def test_rs_transfers_with_the_mean_style_code_of_the_target():
    network, batch = build("rs"), Batch.from_ids(IDS, STYLES)
    network.losses(batch)
    codes = network.encode(batch)
    expected = torch.cat([codes["content"], codes["style"][1:3].mean(0).expand(4, -1)], 1)
    assert_close(network.transfer_code(codes["content"], 1), expected)


def test_a_search_writes_no_control_token_and_a_placeholder_only_where_the_source_has_one():
    network = build("embedding").eval().requires_grad_(False)
    network.words.bias[[PAD, START, MASK, ADD, UNKNOWN, NUMBER]] = 20.0
    for ids, rewrite in zip(IDS, network.rewrite(Batch.from_ids(IDS), 1), strict=True):
        written = {index for edit in rewrite.edits for index in edit.ids}
        assert rewrite.edits and not written & ({PAD, START, MASK, ADD, UNKNOWN, NUMBER} - set(ids))


class Strays(TorchDispatchMode):
    """Lists the operations that touch a tensor on the default device, or one in float64, which Apple's GPUs lack."""

    def __init__(self):
        super().__init__()
        self.found = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        result = operation(*args, **(kwargs or {}))
        for value in tree_leaves([args, result]):
            if isinstance(value, torch.Tensor) and (value.is_meta or value.dtype == torch.float64):
                self.found.append(operation)
        return result


@pytest.mark.parametrize("method", WORD_LEVEL)
def test_every_tensor_is_made_on_the_weights_device(method):
    """With the weights on the CPU and another default device, a forgotten ``device=`` shows as it would on a GPU."""
    network, batch = build(method, word_dropout=0.1, add_words=0.5, dropout=0.1), Batch.from_ids(IDS, STYLES)
    with torch.device("meta"), Strays() as strays:
        for stage in network.stages():
            sum(stage.losses(batch).values()).backward()
            if stage.adversary:
                stage.adversary.loss().backward()
        with torch.no_grad():
            network.eval().style_probabilities(batch)
            network.rewrite(batch, 1)
        assert strays.found == []
        torch.zeros(1)
    assert strays.found


def test_a_styles_own_offsets_learn_from_that_styles_sentences_alone():
    torch.manual_seed(0)
    changes = {"softmax_cutoffs": (12, 20), "own_bands": 2, "same_start": True}
    network = METHODS["embedding"](tier_settings("embedding", "toy", "smoke", changes), 30, 2).eval()
    assert_close(network.decoder(0).state_dict(), network.decoder(1).state_dict())
    network.losses(Batch.from_ids([[10, 14, 25], [11, 15]], [1, 1]))["reconstruction"].backward()
    assert [offset.grad is None for offset in network.offsets.parameters()] == [True, True, False, False]


@pytest.mark.parametrize("method", ["embedding", "cross-align"])
def test_with_own_words_a_decoder_shares_no_weight_with_another_or_with_the_encoder(method):
    network = build(method, own_words=True, own_bands=2).eval()

    def reached(style):
        batch = Batch.from_ids(IDS, [style] * len(IDS))
        code = torch.ones(len(IDS), network.decoder(style).first_state.in_features)
        network.zero_grad()
        network.reconstruct(batch, code).backward()
        return {name for name, weight in network.named_parameters() if weight.grad is not None and weight.grad.any()}

    assert {"own_words.inputs.0.weight", "own_words.outputs.0.weight"} <= reached(0)
    assert not any(name.startswith(("words.", "offsets.")) for name in reached(0) | reached(1))
    assert method == "cross-align" or not reached(0) & reached(1)


@pytest.mark.parametrize("method", TERMS)
def test_input_dropout_thins_every_word_vector_that_an_lstm_reads_and_only_in_training(method):
    network, batch = build(method, input_dropout=0.25, free_run_share=1), Batch.from_ids(IDS * 20, STYLES * 20)
    size, zeros = network.settings.embedding_size, []
    for lstm in (module for module in network.modules() if isinstance(module, torch.nn.LSTM)):
        lstm.register_forward_pre_hook(lambda _, given: zeros.append((given[0][..., :size] == 0).float().mean().item()))
    network.train().losses(batch)
    assert len(zeros) >= 3 and zeros == pytest.approx([0.25] * len(zeros), abs=0.04)
    zeros.clear()
    network.eval().rewrite(batch, 1)
    assert set(zeros) == {0}


def test_with_own_words_a_transfer_reads_and_predicts_with_the_targets_own_tables():
    network, batch = build("embedding", own_words=True).eval().requires_grad_(False), Batch.from_ids(IDS)
    network.own_words.output(1).bias[END] = -10.0  # untrained, it would write nothing
    before = network.rewrite(batch, 1)
    network.own_words.input(0).weight.normal_()
    network.own_words.output(0).weight.normal_()
    assert network.rewrite(batch, 1) == before
    network.own_words.input(1).weight.normal_()
    after = network.rewrite(batch, 1)
    network.own_words.output(1).weight.normal_()
    assert before != after != network.rewrite(batch, 1)


@pytest.mark.parametrize("guard", [False, True])
@pytest.mark.parametrize("favourites", [{}, {20: 12.0}, {20: 12.0, 21: 12.0}, {20: 12.0, 21: 11.0, 22: 10.0}])
def test_a_transfer_adds_at_least_the_words_asked_for_before_its_last_token(favourites, guard):
    torch.manual_seed(0)
    changes = {"add_words": 0.5, "hidden_words": 2, "least_added_words": 3, "guard_content": guard}
    network = METHODS["prototype"](tier_settings("prototype", "toy", "smoke", changes), 400, 2)
    # It would stop at once, or else close at once, or else say its favourite words over and over.
    for word, bias in {END: 30.0, 9: 20.0, **favourites}.items():
        network.words.bias.data[word] = bias
    sources = [[10, 11, 9], [12, 13, 14, 15, 9], [20, 20, 16, 17, 18, 19, 23, 24, 9]]
    assert network.losses(Batch.from_ids(sources, [0, 1, 0]))["reconstruction"].isfinite()
    with torch.no_grad():
        rewrites = network.eval().rewrite(Batch.from_ids(sources), 1)
    for source, rewrite in zip(sources, rewrites, strict=True):
        output = apply_edits(source, rewrite.edits)
        assert output.index(9) == len(output) - 1 >= len(source) + 2
