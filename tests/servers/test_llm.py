"""A real llama.cpp server as teacher: `make test-llm`. So small a model tests only the protocol."""

import json
from contextlib import closing

import gguf
import numpy as np
import pytest
from huggingface_hub import snapshot_download
from safetensors import deserialize

from benchmarks.support.pages import page
from crawler.storage.base import load_json
from crawler.storage.sqlite import SqliteStore

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def model_file(tmp_path):
    """The model in llama.cpp's format, which its makers do not publish."""
    folder = tmp_path / "model"
    snapshot_download(
        MODEL, local_dir=folder, allow_patterns=["*.json", "*.txt", "model.safetensors"]
    )
    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(tmp_path / "model.gguf", "llama")
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    tokens = sorted(vocabulary := tokenizer["model"]["vocab"], key=vocabulary.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType["CONTROL" if t in special else "NORMAL"] for t in tokens]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in deserialize((folder / "model.safetensors").read_bytes()):
        bfloat16 = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        values = (bfloat16.astype(np.uint32) << 16).view(np.float32)
        if heads := rotated.get(name.split(".")[-2]):  # llama.cpp pairs a head's rows otherwise
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2)
        values = values.reshape(tensor["shape"])
        writer.add_tensor(names.get_name(name, (".weight",)), values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return tmp_path / "model.gguf"


def test_llama_cpp_labels_pages(model_file, serve, crawl, start_server, port, tmp_path):
    url = f"http://127.0.0.1:{port}"
    server = ["llama-server", "-m", model_file, "--port", port, "-c", 4096, "-t", 1]
    start_server([*server, "--api-key", "the-key"], f"{url}/health")

    web = serve({"/": page("birds", 0, ["/1"]), "/1": page("birds", 1)})
    run = crawl(
        seeds=web.url,
        env={"FOCUS_LLM_KEY": "the-key"},
        FOCUS_LLM_URL=f"{url}/v1",
        JOBDIR=tmp_path / "job",
    )
    assert "gave no label" not in run.err
    with closing(SqliteStore(tmp_path / "job", writable=False)) as store:
        calls, labels = load_json(store, "teacher", None)
    assert calls >= len(labels) >= 1
