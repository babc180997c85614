"""Write a SmolLM checkpoint from the Hugging Face hub as an F16 GGUF file.

python convert.py HUB_NAME OUT.gguf
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import gguf
import ml_dtypes  # noqa: F401 - teaches NumPy bfloat16, which the checkpoints use
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors")
_SETTINGS = {
    "add_block_count": "num_hidden_layers",
    "add_context_length": "max_position_embeddings",
    "add_embedding_length": "hidden_size",
    "add_feed_forward_length": "intermediate_size",
    "add_head_count": "num_attention_heads",
    "add_head_count_kv": "num_key_value_heads",
    "add_layer_norm_rms_eps": "rms_norm_eps",
    "add_rope_freq_base": "rope_theta",
}


def rotary_order(rows: int, head_size: int) -> list[int]:
    """The hub rotates row i of a head with row i + size/2; llama.cpp rotates neighbours."""
    return [
        start + pair + half * head_size // 2
        for start in range(0, rows, head_size)
        for pair in range(head_size // 2)
        for half in (0, 1)
    ]


def add_vocabulary(out: gguf.GGUFWriter, folder: Path) -> None:
    described = json.loads((folder / "tokenizer.json").read_bytes())
    by_id = {number: token for token, number in described["model"]["vocab"].items()}
    control = {token["id"] for token in described["added_tokens"]}
    kinds = (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list([by_id[number] for number in range(len(by_id))])
    out.add_token_types([kinds[number in control] for number in range(len(by_id))])
    out.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out)


def main(name: str, target: str) -> None:
    (folder,) = {Path(hf_hub_download(name, file)).parent for file in _FILES}
    config = json.loads((folder / "config.json").read_bytes())
    head_size = config["hidden_size"] // config["num_attention_heads"]
    out = gguf.GGUFWriter(target, "llama")
    for method, key in _SETTINGS.items():
        getattr(out, method)(config[key])
    out.add_rope_dimension_count(head_size)
    out.add_file_type(gguf.LlamaFileType.MOSTLY_F16)
    add_vocabulary(out, folder)
    renamed = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for key, tensor in load_file(folder / "model.safetensors").items():
        if ".q_proj." in key or ".k_proj." in key:
            tensor = tensor[rotary_order(len(tensor), head_size)]
        precision = np.float16 if tensor.ndim > 1 else np.float32
        out.add_tensor(renamed[key.removesuffix(".weight")] + ".weight", tensor.astype(precision))
    for write in (out.write_header_to_file, out.write_kv_data_to_file, out.write_tensors_to_file):
        write()
    out.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
