import sys

import numpy as np
import pytest

from benchmarks.support.pages import text
from models.embedding import SentenceEmbedder, embedder_for
from models.errors import FocusError, MissingExtraError
from models.page import Page
from models.storage import pack, unpack
from models.topic import FilterOptions, TopicFilter
from models.topic.query import Query

MODEL = "Xenova/all-MiniLM-L6-v2"


@pytest.fixture(scope="module")
def embedder():
    try:
        return embedder_for(MODEL)
    except FocusError as error:
        pytest.skip(str(error))


def test_embeddings_are_unit_rows_that_follow_meaning(embedder):
    rows = embedder.embed(["a sparrow", "small birds", "tax law", "", "\ud800 " + "long " * 9999])
    assert rows.dtype == np.float32
    assert np.linalg.norm(rows, axis=1) == pytest.approx(1, abs=1e-5)
    assert rows[0] @ rows[1] > rows[0] @ rows[2] + 0.3
    assert embedder.embed([]).shape == (0, embedder.dimensions)


def test_an_embedding_does_not_depend_on_its_batch(embedder):
    together = embedder.embed(["a much longer text that makes the other one padded", "heron"])
    assert together[1] == pytest.approx(embedder.embed(["heron"])[0], abs=1e-4)


def test_link_texts_are_embedded_once_and_only_if_short(embedder, monkeypatch):
    heron = embedder.embed(["heron"])[0]
    embedder.embed_cheaply(["heron"])
    monkeypatch.setattr(embedder, "_run", lambda tokens: pytest.fail("the model was run"))
    rows = embedder.embed_cheaply(["heron", "", "the sentence around a link " * 5])
    assert rows[0] == pytest.approx(heron, abs=1e-4)
    assert not rows[1:].any()


def test_a_model_loads_from_a_folder(embedder, tmp_path):
    from huggingface_hub import hf_hub_download

    for name in ("tokenizer.json", "onnx/model.onnx"):
        (tmp_path / name.split("/")[-1]).symlink_to(hf_hub_download(MODEL, name))
    assert SentenceEmbedder(str(tmp_path)).embed(["heron"]) == pytest.approx(
        embedder.embed(["heron"])
    )


def test_a_folder_without_a_working_model_is_named(tmp_path):
    pytest.importorskip("onnxruntime", reason="the embeddings extra is not installed")
    with pytest.raises(FocusError, match=r"lacks model\.onnx"):
        SentenceEmbedder(str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(FocusError, match="cannot be loaded"):
        SentenceEmbedder(str(tmp_path))


def test_a_missing_embeddings_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(MissingExtraError, match=r"\[embeddings\]"):
        SentenceEmbedder(MODEL)


@pytest.mark.parametrize("count", [8, 40])
def test_embeddings_let_the_filter_rank_words_it_never_saw(embedder, count):
    birds, money = ([text(topic, n, 12) for n in range(count)] for topic in ("birds", "money"))
    trained = TopicFilter(FilterOptions(embeddings=MODEL)).fit(birds, money)
    loaded = TopicFilter.from_state(unpack(pack(trained.to_state())))
    owls, debts = (
        loaded.judge(Page.from_text(words)) for words in ("owls pigeons gulls", "debts fees cash")
    )
    assert owls.score > 2 * debts.score
    assert ("SVM_embedding" in owls.votes) == (count == 40)


@pytest.mark.parametrize("topic", ["bicycles", "ships", "cats", "money", "music"])
def test_a_meaningless_name_files_no_page_under_a_topic(embedder, topic):
    query = Query([topic], embedder)
    assert not query.filing(["q", "x", "en", "p", "id", "ab", "k", "c", "m"], "en").any()


def test_a_name_with_a_near_meaning_files_a_page_under_the_topic(embedder):
    assert Query(["bicycles"], embedder).filing(["cycling"], "en")[0] > 0.2
