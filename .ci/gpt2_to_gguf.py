"""Writes GPT-2 in the format that llama.cpp serves: python .ci/gpt2_to_gguf.py FILE"""

import json
import sys
from pathlib import Path

import gguf
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "openai-community/gpt2"
EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0
TRANSPOSED = ("c_attn.weight", "c_proj.weight", "c_fc.weight")  # GPT-2 stores these layers as convolutions


def read_json(name):
    return json.loads(Path(hf_hub_download(MODEL, name)).read_text("utf-8"))


def add_settings(writer, config):
    writer.add_block_count(config["n_layer"])
    writer.add_context_length(config["n_ctx"])
    writer.add_embedding_length(config["n_embd"])
    writer.add_feed_forward_length(4 * config["n_embd"])
    writer.add_head_count(config["n_head"])
    writer.add_layer_norm_eps(config["layer_norm_epsilon"])


def add_tokenizer(writer, tokenizer, end_of_text):
    tokens = sorted(tokenizer["vocab"], key=tokenizer["vocab"].get)
    types = [gguf.TokenType.NORMAL] * len(tokens)
    types[end_of_text] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("gpt-2")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    writer.add_token_merges(
        [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["merges"]]
    )
    writer.add_bos_token_id(end_of_text)
    writer.add_eos_token_id(end_of_text)


def main(file):
    config, writer = read_json("config.json"), gguf.GGUFWriter(file, "gpt2")
    add_settings(writer, config)
    add_tokenizer(writer, read_json("tokenizer.json")["model"], config["eos_token_id"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config["n_layer"])
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        if name.endswith(".attn.bias"):  # the causal mask, which llama.cpp makes by itself
            continue
        weights = tensor.T.copy() if name.endswith(TRANSPOSED) else tensor
        new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if weights.ndim == 2 and name != "wpe.weight":  # eight bits are several times as fast on a CPU
            writer.add_tensor(new_name, gguf.quants.quantize(weights, EIGHT_BITS), raw_dtype=EIGHT_BITS)
        else:
            writer.add_tensor(new_name, weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main(sys.argv[1])
