"""llama.cpp's server on loopback, with a small instruction model."""

import json
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

from tests import servers
from tests.support import ROOT, find_program

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DIRECTORY = ROOT / ".tools/llama"


def convert_model(target):
    """Write `MODEL` as a GGUF file, which its makers do not publish."""
    import gguf
    from huggingface_hub import snapshot_download
    from safetensors.torch import load_file

    source = Path(snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"]))
    config = json.loads((source / "config.json").read_text())
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    tokenizer = json.loads((source / "tokenizer.json").read_text())
    ids = tokenizer["model"]["vocab"]
    special_ids = {token["id"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(ids, key=ids.get))
    types = gguf.TokenType
    writer.add_token_types(
        [types.CONTROL if n in special_ids else types.NORMAL for n in range(len(ids))]
    )
    gguf.SpecialVocab(source, load_merges=True).add_to_gguf(writer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in load_file(source / "model.safetensors").items():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp interleaves the rotated pairs
            tensor = tensor.unflatten(0, (-1, 2, head_size // 2)).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType["Q8_0" if tensor.ndim == 2 else "F32"]
        values = gguf.quantize(tensor.float().numpy(), kind)
        writer.add_tensor(names.get_name(name, [".weight"]), values, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@contextmanager
def start_language_model(key):
    """Yield the endpoint of a server that requires `key`."""
    program = find_program("llama-server", DIRECTORY / "bin")
    if not (path := DIRECTORY / "model.gguf").exists():
        convert_model(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    port = servers.find_free_port()
    options = ["--host", "127.0.0.1", "--port", port, "--api-key", key, "--threads", 1]
    with servers.run_process(
        [program, "--model", path, "--ctx-size", 1024, "--parallel", 1, *options]
    ):
        servers.wait_until(lambda: urlopen(f"http://127.0.0.1:{port}/health").status == 200)
        yield f"http://127.0.0.1:{port}/v1"
