"""A sentence-embedding model that runs on this machine."""

import importlib.util
import os
from pathlib import Path
from typing import Any

from nofluke.core.errors import SuiteError, describe
from nofluke.core.workspace import Workspace

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_WINDOW = 256  # tokens; a longer text is read in windows, so that its end counts too


class LocalEmbedder:
    def __init__(self, model: str, workspace: Workspace) -> None:
        if not all(map(importlib.util.find_spec, ("onnxruntime", "tokenizers", "huggingface_hub"))):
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
            tokenizer, weights = _in_folder(folder) if folder.is_dir() else _from_hub(model, workspace)
            self._tokenizer = Tokenizer.from_file(tokenizer).compile()
            self._session = onnxruntime.InferenceSession(weights, providers=["CPUExecutionProvider"])
        except Exception as error:
            raise SuiteError(
                f"the embedding model {model} cannot be loaded ({describe(error).splitlines()[0]}). "
                "`model:` takes a Hugging Face name, a folder with tokenizer.json and model.onnx, "
                "or provider:model"
            ) from None
        self._inputs = [declared.name for declared in self._session.get_inputs()]

    def embed(self, texts: list[str]) -> list[Any]:
        return [self._embed(text.encode("utf-8", "replace").decode()) for text in texts]

    def _embed(self, text: str) -> Any:
        import numpy as np

        first, *body, last = self._tokenizer.encode(text, padding=None, truncation=None).ids
        total = 0
        for start in range(0, max(len(body), 1), _WINDOW - 2):
            ids = np.array([[first, *body[start : start + _WINDOW - 2], last]], dtype=np.int64)
            feeds = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            total += self._session.run(None, {name: feeds[name] for name in self._inputs})[0][0].sum(axis=0)
        return total


def _in_folder(folder: Path) -> tuple[str, str]:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), folder / "model.onnx")
    return str(folder / "tokenizer.json"), str(weights)


def _from_hub(model: str, workspace: Workspace) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    cached = {name: try_to_load_from_cache(model, name) for name in ("tokenizer.json", *_WEIGHTS)}
    found = [path for path in cached.values() if isinstance(path, str)]
    if isinstance(cached["tokenizer.json"], str) and len(found) > 1:
        return found[0], found[1]
    workspace.announce(f"Downloading {model} from huggingface.co for `similar`. This happens once.")
    tokenizer = hf_hub_download(model, "tokenizer.json")
    for name in _WEIGHTS:
        try:
            return tokenizer, hf_hub_download(model, name)
        except RemoteEntryNotFoundError:
            continue
    raise FileNotFoundError("it has no ONNX weights")
