"""A short path through each extra, with tiny random networks and no download. Run it in an empty folder."""

from functools import partial
from importlib import import_module
from pathlib import Path

import nbformat
import pandas as pd
import pytest
import seaborn as sns
import transformers
from distributed import Client
from tokenizers import ByteLevelBPETokenizer

import tstlib
from tstbook import labs
from tstlib.corpora.toy import toy_corpus
from tstlib.display.figures import picture, use_look
from tstlib.teaching.widgets import explore, slider
from tstlib.training.callbacks import TensorBoardLog, plot_curves

TOY = toy_corpus(size=100)
BRIEF = {"steps": 2, "classifier_steps": 2, "max_sentences": 40, "dev_sentences": 2, "validations": 1}
train = partial(tstlib.train, data=TOY, tier="smoke", device="cpu", progress=False)


def no_extra() -> None:
    typed = "The soup was cold and the waiter was rude."
    assert tstlib.load("yelp").transfer([typed], to="positive") != [typed]


def data() -> None:
    import_module("requests")  # which `data fetch` downloads with
    texts = toy_corpus(size=1400).train
    frame = pd.DataFrame({"text": texts.texts, "style": [TOY.styles[k] for k in texts.labels]})
    for name, write in {"reviews.xlsx": frame.to_excel, "reviews.parquet": frame.to_parquet}.items():
        write(name, index=False)
        assert set(tstlib.load_corpus(name).styles) == set(TOY.styles)


def evaluate_and_tensorboard() -> None:
    model = train("editor", settings=BRIEF, callback=(log := TensorBoardLog("log")))
    log.close()
    assert any(Path("log").iterdir())
    assert tstlib.evaluate(model, TOY, "linear", pretrained=False).count == len(TOY.tasks)


def judge() -> None:
    pieces = ByteLevelBPETokenizer()
    pieces.train_from_iterator(TOY.train.texts, vocab_size=400, special_tokens=["<pad>"], show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, pad_token="<pad>")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    network = transformers.BertForSequenceClassification(transformers.BertConfig(vocab_size=len(tokenizer), **sizes))
    network.classifier.weight.data.zero_()  # a random head may be below chance, and would then be refused
    for part in (tokenizer, network):
        part.save_pretrained("tiny-judge")
    scores = tstlib.evaluate([task.source for task in TOY.tasks], TOY, "tiny-judge", pretrained=False)
    assert (round(scores.acc), round(scores.bleu_s)) == (50, 100)


def pretrained() -> None:
    """The test that trains, saves and runs each pretrained method."""
    import_module("ctranslate2")  # without which the test would be skipped
    tests = Path(__file__).parents[1] / "tests" / "methods" / "test_pretrained.py"
    options = ["-q", "-p", "no:cacheprovider", "--disable-plugin-autoload"]  # old versions lack some of the plugins
    assert pytest.main([str(tests), *options, "-k", "any_folder"]) == pytest.ExitCode.OK


def notebook() -> None:
    use_look()
    model = train("integrated-gradients", settings=BRIEF)
    assert "<img" in plot_curves({"one": model.curve, "other": model.curve}).html
    assert "<img" in picture(sns.histplot([1, 2, 2]).figure, "A histogram.").html
    box = explore(lambda k: f"frame {k}", slider("k", [1, 2])).widget()
    box.children[0].value = 1
    assert "frame 2" in box.children[-1].value


def experiments() -> None:
    cells = [nbformat.v4.new_code_cell("k = 1", metadata={"tags": ["parameters"]}), nbformat.v4.new_code_cell("k + 1")]
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), "sum.ipynb")
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        executed = client.submit(
            labs.execute, Path("sum.ipynb").resolve(), Path("executed").resolve(), {"k": 41}
        ).result()
    assert executed["cells"][-1]["outputs"][0]["data"]["text/plain"] == "42"


for check in (no_extra, data, evaluate_and_tensorboard, judge, notebook, experiments, pretrained):
    print("---", check.__name__.replace("_", " "), flush=True)
    check()
