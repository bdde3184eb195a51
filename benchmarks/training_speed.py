"""Time the decoder's stage of both forms on Yelp, each measurement in a process of its own."""

import multiprocessing
import resource
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import torch
from plain_baseline import plain, shuffled_batches, stepped
from torch.optim import Adam
from torch.utils.flop_counter import FlopCounterMode

import tstlib
from tstlib._device import bfloat16_pays
from tstlib.corpora.corpus import Corpus
from tstlib.methods.base import Method
from tstlib.methods.table import METHODS
from tstlib.nn.batch import Batch, Sentences
from tstlib.text.tokens import words
from tstlib.training.batches import training_batches
from tstlib.training.loop import _precision, _step
from tstlib.training.model import Model

FORMS = ("prototype", "embedding")
# Steps to warm up, and steps timed. Half precision compiles a kernel for each shape of batch that it meets.
STEPS = {"plain": (2, 12), "float32": (5, 30), "bfloat16": (40, 50)}


def compare() -> list[dict[str, Any]]:
    """For each form: the plain baseline, tstlib in float32, and in bfloat16 where the processor has it."""
    ways = [way for way in STEPS if way != "bfloat16" or bfloat16_pays(torch.device("cpu"))]
    return [_apart(_speed, form, way) for form in FORMS for way in ways]


def epochs(sentences: int) -> list[dict[str, Any]]:
    """For each form: one epoch of so many sentences, and of ten times as many."""
    return [_apart(_epoch, form, size) for form in FORMS for size in (sentences, 10 * sentences)]


@cache
def _yelp() -> Corpus:
    Adam([torch.zeros(1)])  # the first optimiser imports much of torch: do that once, and outside the timings
    return tstlib.load_corpus("yelp", training_set="sample")


def _apart(measure: Callable[..., dict[str, Any]], *arguments: object) -> dict[str, Any]:
    _yelp()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(measure, arguments)


def _model(form: str) -> Model:
    """The shipped prototype model, whose masks set the work of its infiller; or a new embedding model on its words."""
    shipped = tstlib.load("yelp-prototype")
    if form == "prototype":
        return shipped
    torch.manual_seed(0)
    network = METHODS[form](tstlib.load("yelp-embedding").settings, len(shipped.vocabulary), len(shipped.styles))
    return Model(form, shipped.styles, shipped.vocabulary, network.eval())


def _speed(form: str, way: str) -> dict[str, Any]:
    model = _model(form)
    network, size, sentences = model.network, model.settings.batch_size, _sentences(model, 6400)
    if way == "plain":
        batches, network = shuffled_batches(sentences, size), plain(network)
        batch = next(batches)
        with torch.no_grad():
            torch.testing.assert_close(network.losses(batch), model.network.losses(batch), rtol=1e-4, atol=1e-4)
    else:
        batches = training_batches(sentences, size, seed=0)
        network.settings = replace(network.settings, mixed_precision=way == "bfloat16")
    train = _trainer(network, fused=way != "plain")
    train(islice(batches, STEPS[way][0]))
    started = time.process_time()
    rate = train(islice(batches, STEPS[way][1])) / (time.process_time() - started)
    peak = _peak_megabytes()

    # torch's counter cannot see into a whole-sequence LSTM call, so it counts a stepped copy.
    count = _trainer(network if way == "plain" else stepped(_model(form).network), fused=False)
    with FlopCounterMode(display=False) as counter:
        tokens = count(islice(batches, 3))
    return {
        "form": form,
        "weights": sum(weight.numel() for weight in network.stages()[-1].parameters),
        "batch_size": size,
        "way": way,
        "tokens_per_second": round(rate),
        "peak_mb": peak,
        "gflops": round(counter.get_total_flops() / tokens * rate / 1e9, 1),
        "matmul_gflops": _matmul_rate(torch.bfloat16 if way == "bfloat16" else torch.float32),
    }


def _epoch(form: str, size: int) -> dict[str, Any]:
    model = _model(form)
    started, batch_size = time.process_time(), model.settings.batch_size
    batches = training_batches(_sentences(model, size), batch_size, seed=0)
    _trainer(model.network, fused=True)(islice(batches, size // batch_size))
    seconds = round(time.process_time() - started, 1)
    return {"form": form, "sentences": size, "cpu_seconds": seconds, "peak_mb": _peak_megabytes()}


def _sentences(model: Model, size: int) -> Sentences:
    """A sample of the training set as ids, with its masks where the form has any."""
    split, stage = _yelp().train.sample(size), model.network.stages()[-1]
    ids = [model.vocabulary.encode(words(text))[: model.settings.max_length] for text in split.texts]
    sentences = Sentences.from_ids(ids, split.labels)
    with _precision(model.network):
        return stage.prepare(sentences) if stage.prepare else sentences


def _trainer(network: Method, fused: bool) -> Callable[[Iterator[Batch]], int]:
    """A function that takes the training loop's own step on each batch, and counts the tokens predicted."""
    stage = network.train().stages()[-1]
    groups = [stage.parameters, *([stage.adversary.parameters] if stage.adversary else [])]
    optimizers = [Adam(group, fused=fused) for group in groups]

    def train(batches: Iterator[Batch]) -> int:
        tokens = 0
        for batch in batches:
            _step(network, stage, optimizers, batch)
            tokens += int(batch.lengths.sum()) + len(batch)
        return tokens

    return train


def _matmul_rate(dtype: torch.dtype) -> float:
    matrix, seconds = torch.randn(1024, 1024).to(dtype), []
    for _ in range(6):
        started = time.process_time()
        matrix @ matrix
        seconds.append(time.process_time() - started)
    return round(2 * 1024**3 / min(seconds) / 1e9, 1)


def _peak_megabytes() -> int:
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)
