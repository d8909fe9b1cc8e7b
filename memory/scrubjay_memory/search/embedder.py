"""The embedding model: an ONNX sentence encoder from Hugging Face, or from a folder."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

log = logging.getLogger(__name__)
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
Vectors = NDArray[np.float32]
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_TOKENS = 256


class Embedder:
    """Loads in the background. Until it is ready, or if it fails, search runs on keywords."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.ready = False
        self.problem = ""
        self._loading: Future[None] | None = None

    def start(self) -> Future[None]:
        if self._loading is None:
            self._loading = Future()
            self._loading.set_running_or_notify_cancel()
            # A daemon, so that a download that hangs cannot keep a command from exiting.
            threading.Thread(target=self._load, args=(self._loading,), daemon=True).start()
        return self._loading

    async def wait(self) -> bool:
        if not self.ready:
            await asyncio.wrap_future(self.start())
        return self.ready

    def embed(self, texts: Sequence[str]) -> Vectors:
        """Unit vectors; zero for a text that the model mostly cannot read."""
        return np.stack([self._embed_one(text) for text in texts])

    def _embed_one(self, text: str) -> Vectors:
        # One at a time: an int8 model scales by the batch, which would make vectors vary.
        encoding = self._tokenizer.encode(
            text[: _TOKENS * 8], padding=None, truncation=self._truncation
        )
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0]
        vector: Vectors = states[0].mean(axis=0)
        if (ids == self._unknown).sum() * 3 > ids.size - 2:
            return vector * 0
        return vector / np.linalg.norm(vector)

    def _load(self, loading: Future[None]) -> None:
        try:
            if self.model != "none":
                self._open()
                self.ready = True
        except Exception as error:
            cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
            self.problem = (
                f"Search runs on keywords only: the embedding model {self.model} "
                f"could not be loaded ({cause})."
            )
            log.warning(self.problem)
        finally:
            loading.set_result(None)

    def _open(self) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        self._tokenizer = Tokenizer.from_file(self._file(_TOKENIZER)).compile()
        self._truncation = Truncation(_TOKENS)
        self._unknown = self._tokenizer.token_to_id("[UNK]")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # short texts gain nothing from more
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(self._file(_WEIGHTS), options)
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]

    def _file(self, name: str) -> str:
        if (folder := Path(self.model).expanduser()).is_dir():
            return str(folder / name)
        import huggingface_hub

        cached = huggingface_hub.try_to_load_from_cache(self.model, name)
        return (
            cached if isinstance(cached, str) else huggingface_hub.hf_hub_download(self.model, name)
        )
