"""A sentence-embedding model that runs on this machine."""

import importlib.util
import os
from pathlib import Path
from typing import Any, NamedTuple

from nofluke.core.errors import SuiteError, describe
from nofluke.core.workspace import Workspace

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
_TOKENIZER_FILE = "tokenizer.json"
# In order of preference. Quantized weights are the smaller download.
_WEIGHTS_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")

# A longer text is read in windows of this many tokens, so that its end counts too.
_WINDOW_TOKENS = 256
_TEXT_TOKENS_PER_WINDOW = _WINDOW_TOKENS - 2  # each window has the model's start token and end token


class _ModelFiles(NamedTuple):
    tokenizer: str
    weights: str


class LocalEmbedder:
    """Turns texts into vectors with an ONNX model. `model` is a folder or a name on Hugging Face."""

    def __init__(self, model: str, workspace: Workspace) -> None:
        if not all(map(importlib.util.find_spec, _LIBRARIES)):
            raise SuiteError(
                'a local embedding model needs the "similar" extra. From the nofluke clone: '
                'pip install ".[similar]"'
            )
        # Both libraries report usage to their makers unless this is set before they are imported.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        folder = workspace.root / model
        try:
            files = _files_in_folder(folder) if folder.is_dir() else _files_from_hub(model, workspace)
            self._tokenizer = Tokenizer.from_file(files.tokenizer).compile()
            self._session = onnxruntime.InferenceSession(files.weights, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise SuiteError(
                f"the embedding model {model} cannot be loaded ({describe(error).splitlines()[0]}). "
                "`model:` takes a Hugging Face name, a folder with tokenizer.json and model.onnx, "
                "or provider:model"
            ) from None
        # Not every model takes all three of the usual inputs.
        self._input_names = [model_input.name for model_input in self._session.get_inputs()]

    def embed(self, texts: list[str]) -> list[Any]:
        """A vector for each text. The vectors are not normalised, so only their direction has a meaning."""
        return [self._embed_text(text) for text in texts]

    def _embed_text(self, text: str) -> Any:
        valid_text = text.encode("utf-8", "replace").decode()  # the tokenizer rejects a lone surrogate
        encoding = self._tokenizer.encode(valid_text, padding=None, truncation=None)
        start_token, *text_tokens, end_token = encoding.ids
        total = 0
        # An empty text still gets one window.
        for start in range(0, max(len(text_tokens), 1), _TEXT_TOKENS_PER_WINDOW):
            window = text_tokens[start : start + _TEXT_TOKENS_PER_WINDOW]
            total += self._sum_of_token_vectors([start_token, *window, end_token])
        return total

    def _sum_of_token_vectors(self, tokens: list[int]) -> Any:
        import numpy as np

        batch = np.array([tokens], dtype=np.int64)  # of one text
        inputs = {
            "input_ids": batch,
            "attention_mask": np.ones_like(batch),
            "token_type_ids": np.zeros_like(batch),
        }
        outputs = self._session.run(None, {name: inputs[name] for name in self._input_names})
        (token_vectors,) = outputs[0]
        return token_vectors.sum(axis=0)


def _files_in_folder(folder: Path) -> _ModelFiles:
    present = [name for name in _WEIGHTS_FILES if (folder / name).is_file()]
    weights = present[0] if present else "model.onnx"  # loading then fails, and names the missing file
    return _ModelFiles(str(folder / _TOKENIZER_FILE), str(folder / weights))


def _files_from_hub(model: str, workspace: Workspace) -> _ModelFiles:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    # `hf_hub_download` asks the hub even for a cached file. Looking in the cache first needs no network.
    cached_tokenizer = try_to_load_from_cache(model, _TOKENIZER_FILE)
    for name in _WEIGHTS_FILES:
        cached_weights = try_to_load_from_cache(model, name)
        if isinstance(cached_tokenizer, str) and isinstance(cached_weights, str):
            return _ModelFiles(cached_tokenizer, cached_weights)

    workspace.announce(f"Downloading {model} from huggingface.co for `similar`. This happens once.")
    tokenizer = hf_hub_download(model, _TOKENIZER_FILE)
    for name in _WEIGHTS_FILES:
        try:
            return _ModelFiles(tokenizer, hf_hub_download(model, name))
        except RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError("it has no ONNX weights")
