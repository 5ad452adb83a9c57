"""A SigLIP checkpoint of random weights in which no size is the default's, and its towers in plain NumPy."""

import json

import numpy as np
import sentencepiece
from safetensors.numpy import save_file
from scipy.special import softmax

from fwt_search.models.builtin import DATA

VISION = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "image_size": 58, "patch_size": 8}
TEXT = {
    "hidden_size": 24,
    "num_hidden_layers": 2,
    "num_attention_heads": 3,
    "max_position_embeddings": 16,
    "vocab_size": 300,
}
CONFIG = {"model_type": "siglip", "vision_config": VISION, "text_config": TEXT}


def write_checkpoint(folder):
    random, weights = np.random.default_rng(0), {}

    def layer(name, *shape):
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, np.prod(shape[1:] or 100) ** -0.5, shape)
        weights[f"{name}.bias"] = random.normal(0, 0.05, shape[0])

    def feed_forward(norm, mlp, width):
        layer(norm, width)
        layer(f"{mlp}.fc1", 40, width)
        layer(f"{mlp}.fc2", width, 40)

    for tower, config, positions in (("vision_model", VISION, 49), ("text_model", TEXT, 16)):
        width = config["hidden_size"]
        weights[f"{tower}.embeddings.position_embedding.weight"] = random.normal(0, 0.3, (positions, width))
        for name in (f"{tower}.encoder.layers.{n}" for n in range(config["num_hidden_layers"])):
            layer(f"{name}.layer_norm1", width)
            for part in ("q", "k", "v", "out"):
                layer(f"{name}.self_attn.{part}_proj", width, width)
            feed_forward(f"{name}.layer_norm2", f"{name}.mlp", width)
    layer("vision_model.embeddings.patch_embedding", 32, 3, 8, 8)
    layer("vision_model.post_layernorm", 32)
    layer("vision_model.head.attention.out_proj", 32, 32)
    feed_forward("vision_model.head.layernorm", "vision_model.head.mlp", 32)
    for name, shape in {
        "probe": (1, 1, 32),
        "attention.in_proj_weight": (96, 32),
        "attention.in_proj_bias": 96,
    }.items():
        weights[f"vision_model.head.{name}"] = random.normal(0, 0.3, shape)
    weights["text_model.embeddings.token_embedding.weight"] = random.normal(0, 1, (300, 24))
    layer("text_model.final_layer_norm", 24)
    layer("text_model.head", 32, 24)

    save_file({name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    with (folder / "spiece.model").open("wb") as file:
        lines = iter((DATA / "scenes.txt").read_text(encoding="utf-8").splitlines()[:200])
        ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=lines, model_writer=file, vocab_size=300, num_threads=1, minloglevel=2, **ids
        )
    return weights


class Reference:
    def __init__(self, weights, tower, config):
        self.weights = {name.removeprefix(f"{tower}."): x for name, x in weights.items() if name.startswith(tower)}
        self.config = config

    def photo(self, pixels):
        patches = (pixels[:56, :56] / 127.5 - 1).reshape(7, 8, 7, 8, 3).transpose(0, 2, 4, 1, 3).reshape(49, -1)
        x = self.norm(self.layers(self.linear(patches, "embeddings.patch_embedding")), "post_layernorm")
        weights, biases = (np.split(self.weights[f"head.attention.in_proj_{part}"], 3) for part in ("weight", "bias"))
        inputs = (self.weights["head.probe"][0], x, x)
        x = self.attend(*(x @ weight.T + bias for x, weight, bias in zip(inputs, weights, biases, strict=True)))
        return self.feed_forward(self.linear(x, "head.attention.out_proj"), "head.layernorm", "head.mlp")[0]

    def text(self, ids):
        x = self.layers(self.weights["embeddings.token_embedding.weight"][ids])
        return self.linear(self.norm(x, "final_layer_norm")[-1], "head")

    def layers(self, x):
        x = x + self.weights["embeddings.position_embedding.weight"]
        for name in (f"encoder.layers.{n}" for n in range(self.config["num_hidden_layers"])):
            normed = self.norm(x, f"{name}.layer_norm1")
            mixed = self.attend(*(self.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"))
            x = x + self.linear(mixed, f"{name}.self_attn.out_proj")
            x = self.feed_forward(x, f"{name}.layer_norm2", f"{name}.mlp")
        return x

    def attend(self, *inputs):
        heads = zip(*(np.split(x, self.config["num_attention_heads"], axis=1) for x in inputs), strict=True)
        return np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in heads])

    def feed_forward(self, x, norm, mlp):
        h = self.linear(self.norm(x, norm), f"{mlp}.fc1")
        return x + self.linear(h / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h**3))), f"{mlp}.fc2")

    def linear(self, x, name):
        weight = self.weights[f"{name}.weight"]
        return x @ weight.reshape(len(weight), -1).T + self.weights[f"{name}.bias"]

    def norm(self, x, name):
        x = (x - x.mean(axis=-1, keepdims=True)) / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-6)
        return x * self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]
