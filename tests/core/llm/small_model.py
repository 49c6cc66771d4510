"""NumPy inference for SmolLM2-135M-Instruct with greedy decoding, without torch."""

import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from tests.core.llm.mock_server import create_chunk

_REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
_REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"


def _download_file(name):
    return Path(hf_hub_download(_REPOSITORY, name, revision=_REVISION))


def _read_weights(path):
    """Load the safetensors file `path`, widening bfloat16 to float32 by a 16-bit shift."""
    data = np.memmap(path, np.uint8, "r")
    data_offset = 8 + int(data[:8].view("<u8")[0])
    weights = {}
    for name, tensor_header in json.loads(bytes(data[8:data_offset])).items():
        if name != "__metadata__":
            start, end = tensor_header["data_offsets"]
            high_bits = np.array(
                data[data_offset + start : data_offset + end].view("<u2"), np.uint32
            )
            weights[name] = (high_bits << 16).view(np.float32).reshape(tensor_header["shape"])
    return weights


class SmallModel:
    def __init__(self):
        self._config = json.loads(_download_file("config.json").read_text())
        self._weights = _read_weights(_download_file("model.safetensors"))
        self.tokenizer = Tokenizer.from_file(str(_download_file("tokenizer.json")))

    def generate_events(self, request, max_tokens=40):
        turns = (
            f"<|im_start|>{message['role']}\n{message['content']}<|im_end|>\n"
            for message in request.body["messages"]
        )
        prompt_tokens = self.tokenizer.encode("".join(turns) + "<|im_start|>assistant\n").ids
        tokens, kv_cache, finish_reason, token_count = prompt_tokens, {}, "length", 0
        while token_count < max_tokens:
            tokens = [self._predict_next_token(tokens, kv_cache)]
            if tokens[0] == self._config["eos_token_id"]:
                finish_reason = "stop"
                break
            token_count += 1
            yield create_chunk(self.tokenizer.decode(tokens))
        yield create_chunk(finish_reason=finish_reason)
        yield {
            "choices": [],
            "usage": {"prompt_tokens": len(prompt_tokens), "completion_tokens": token_count},
        }

    def _predict_next_token(self, tokens, kv_cache):
        embeddings = self._weights["model.embed_tokens.weight"]
        hidden_state = embeddings[tokens]
        for layer_index in range(self._config["num_hidden_layers"]):
            layer_name = f"model.layers.{layer_index}"
            hidden_state += self._apply_attention(
                self._apply_rms_norm(hidden_state, f"{layer_name}.input_layernorm"),
                layer_name,
                kv_cache,
            )
            normalized_state = self._apply_rms_norm(
                hidden_state, f"{layer_name}.post_attention_layernorm"
            )
            gate, up = (
                self._apply_projection(normalized_state, f"{layer_name}.mlp.{part}")
                for part in ("gate", "up")
            )
            hidden_state += self._apply_projection(
                gate * (1 + np.tanh(gate / 2)) / 2 * up, f"{layer_name}.mlp.down"
            )
        return int((embeddings @ self._apply_rms_norm(hidden_state[-1], "model.norm")).argmax())

    def _apply_attention(self, hidden_state, layer_name, kv_cache):
        kv_head_count, token_count = self._config["num_key_value_heads"], len(hidden_state)
        head_size = self._config["hidden_size"] // self._config["num_attention_heads"]
        queries, keys, values = (
            self._apply_projection(hidden_state, f"{layer_name}.self_attn.{part}")
            .reshape(token_count, kv_head_count, -1, head_size)
            .transpose(1, 2, 0, 3)
            for part in "qkv"
        )
        cached_count = kv_cache[layer_name].shape[-2] if layer_name in kv_cache else 0
        kv_states = np.stack([self._apply_rope(keys, cached_count), values])
        kv_cache[layer_name] = (
            np.concatenate([kv_cache[layer_name], kv_states], -2) if cached_count else kv_states
        )
        keys, values = kv_cache[layer_name]
        scores = self._apply_rope(queries, cached_count) @ keys.swapaxes(-1, -2) / head_size**0.5
        scores += np.triu(
            np.full((token_count, cached_count + token_count), -np.inf, np.float32),
            cached_count + 1,
        )
        attention_weights = np.exp(scores - scores.max(-1, keepdims=True))
        attention_output = (
            attention_weights @ values / attention_weights.sum(-1, keepdims=True)
        ).transpose(2, 0, 1, 3)
        return self._apply_projection(
            attention_output.reshape(token_count, -1), f"{layer_name}.self_attn.o"
        )

    def _apply_rope(self, heads, first_position):
        token_count, head_size = heads.shape[-2:]
        frequencies = self._config["rope_theta"] ** (-np.arange(0, head_size, 2) / head_size)
        angles = np.outer(first_position + np.arange(token_count), frequencies).astype(np.float32)
        (first_half, second_half), cos, sin = np.split(heads, 2, -1), np.cos(angles), np.sin(angles)
        return np.concatenate(
            [first_half * cos - second_half * sin, second_half * cos + first_half * sin], -1
        )

    def _apply_rms_norm(self, hidden_state, name):
        scale = np.sqrt((hidden_state**2).mean(-1, keepdims=True) + self._config["rms_norm_eps"])
        return hidden_state / scale * self._weights[f"{name}.weight"]

    def _apply_projection(self, hidden_state, name):
        return hidden_state @ self._weights[f"{name}_proj.weight"].T
