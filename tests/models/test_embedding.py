import json
import os
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download

from benchmarks.support.commands import ROOT
from models.embedding import Embedder, embedder_for
from models.errors import FocusError
from models.topic import FilterOptions, TopicFilter
from models.topic.languages import DEFAULT_MODEL

ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"
TEXTS = ["a sparrow", "small birds in the garden", "tax law"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A copy of the default model, whose prepared files do not outlast the test."""
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    (folder := tmp_path / "model").mkdir()
    for name in ("tokenizer.json", "config.json", "model.safetensors"):
        (folder / name).symlink_to(hf_hub_download(DEFAULT_MODEL, name))
    return folder


def test_the_converted_model_agrees_with_a_published_onnx_export():
    ours, theirs = embedder_for(DEFAULT_MODEL), embedder_for(ONNX_MODEL)
    assert all(ours.embed(text, 32) @ theirs.embed(text, 32) > 0.97 for text in TEXTS)
    sparrow, birds, tax = (ours.embed(text, 32) for text in TEXTS)
    assert sparrow @ birds > sparrow @ tax + 0.3
    by_words = [model.lexicon.bags(TEXTS).embeddings for model in (ours, theirs)]
    assert by_words[0] == pytest.approx(by_words[1], abs=1e-3)


@pytest.mark.parametrize("text", ["", "\ud800", "long " * 9999, "x" * 9999, "火"])
def test_any_text_can_be_embedded(text):
    embedder = embedder_for(DEFAULT_MODEL)
    assert np.linalg.norm(embedder.embed(text, 32)) == pytest.approx(1, abs=1e-5)
    assert np.isfinite(embedder.lexicon.bags([text]).embeddings).all()


def test_a_word_s_vector_does_not_depend_on_what_was_read_before():
    lexicon = Embedder(DEFAULT_MODEL).lexicon
    before = lexicon.bags(TEXTS).embeddings
    lexicon.bags([" ".join(f"w{number}" for number in range(60_000))])
    assert lexicon.bags(TEXTS[::-1]).embeddings[::-1] == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize("pooling", [{"pooling_mode": "cls"}, {"pooling_mode_cls_token": True}])
def test_both_spellings_of_the_pooling_are_obeyed(folder, pooling):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(pooling))
    by_mean = embedder_for(DEFAULT_MODEL).embed(TEXTS[1], 32)
    assert Embedder(str(folder)).embed(TEXTS[1], 32) @ by_mean < 0.98


def test_a_filter_takes_its_model_from_a_folder(folder):
    local = TopicFilter(FilterOptions(embeddings=str(folder))).fit(topic="birds")
    usual = TopicFilter().fit(topic="birds")
    assert local.predict_proba(TEXTS) == pytest.approx(usual.predict_proba(TEXTS), abs=1e-3)


def test_a_folder_without_a_working_model_is_named(tmp_path):
    with pytest.raises(FocusError, match=r"needs tokenizer\.json"):
        Embedder(str(tmp_path))
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("nonsense")
    with pytest.raises(FocusError, match="cannot be loaded"):
        Embedder(str(tmp_path))


def train(tmp_path, hub, **variables):
    command = [sys.executable, "-m", "scrapy", "train", tmp_path / "model", "--topic", "birds"]
    env = os.environ | {"HF_ENDPOINT": hub.url} | variables
    return subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)


def test_cached_models_are_used_without_a_request(serve, tmp_path):
    assert train(tmp_path, hub := serve()).returncode == 0
    assert not hub.hits


def test_without_the_hub_the_error_names_the_setting_for_a_folder(serve, tmp_path):
    result = train(tmp_path, serve(), HF_HOME=str(tmp_path / "empty"))
    assert result.returncode
    assert "set FOCUS_EMBEDDINGS to a folder" in result.stderr
    assert "Traceback" not in result.stderr
