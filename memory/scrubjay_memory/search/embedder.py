"""The embedding model: an ONNX sentence encoder from Hugging Face, or from a folder."""

import asyncio
import ctypes
import logging
import platform
import threading
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

log = logging.getLogger(__name__)
DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
Vectors = NDArray[np.float32]
_WEIGHTS, _TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
_TOKENS, _CHARACTERS = 256, 2000
_REMEMBERED, _MOST_COMING = 1024, 64
# The model lets go of the interpreter, so on this thread it uses another core.
_QUERIES = ThreadPoolExecutor(1)
_NOT_LATIN = regex.compile(r"[^\p{Latin}\p{Common}]")
_ENGLISH = regex.compile(r"(?i)\b(the|is|are|my|our|of|to|for|and|did|does|how|wh[aeioy]\w*)\b")


def unit(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)
    return scaled


def _looks_foreign(words: Sequence[str], pieces: Sequence[int]) -> bool:
    """An English vocabulary has to spell out the words of other languages in pieces."""
    split = sum(count > 1 for count in pieces)
    return len(words) > 3 and split * 3 > len(words) and not _ENGLISH.search(" ".join(words))


class Embedder:
    """Loads in the background. Until it is ready, or if it fails, search runs on keywords."""

    def __init__(self, model: str) -> None:
        self.model = model
        self.ready = False
        self.problem = ""
        self._loading: Future[None] | None = None
        self._asked: dict[int, Vectors] = {}
        self._coming: dict[str, asyncio.Future[tuple[Vectors, Vectors]]] = {}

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
        # One at a time: an int8 model scales by the batch, which would make vectors vary.
        known = [self._asked.get(hash(text)) for text in texts]
        pairs = zip(texts, known, strict=True)
        return np.stack([self._run(text)[0] if v is None else v for text, v in pairs])

    def anticipate(self, text: str) -> None:
        if text not in self._coming:
            self._coming[text] = asyncio.get_running_loop().run_in_executor(
                _QUERIES, self._run, text
            )
            if len(self._coming) > _MOST_COMING:
                del self._coming[next(iter(self._coming))]

    async def embed_query(self, text: str, weights: Mapping[str, float]) -> Vectors:
        """A vector in which each word counts by its weight, where there are weights."""
        self.anticipate(text)
        vector, states = await self._coming.pop(text)
        # A query is usually also a message, whose vector is wanted later.
        self._asked[hash(text)] = vector
        if len(self._asked) > _REMEMBERED:
            del self._asked[next(iter(self._asked))]
        if not weights or not vector.any():
            return vector
        words = text[:_CHARACTERS].split()[:_TOKENS]
        pieces = [len(self._ids(word)) - 2 for word in words]
        if self._english and _looks_foreign(words, pieces):
            return vector * 0
        by_token = np.repeat([weights.get(word, 0) for word in words], pieces)[: _TOKENS - 2]
        if len(by_token) != len(states) - 2 or not by_token.any():
            return vector
        return unit(by_token.astype(np.float32) @ states[1:-1])

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, padding=None, truncation=self._truncation).ids)

    def _run(self, text: str) -> tuple[Vectors, Vectors]:
        """The text's vector, and each token's."""
        text = text[:_CHARACTERS]
        ids = np.array([self._ids(text)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, {name: inputs[name] for name in self._inputs})[0][0]
        # To a model, all that it cannot read looks alike.
        unread = (ids == self._unknown).sum() * 3 > ids.size - 2
        if unread or (self._english and len(_NOT_LATIN.findall(text)) * 3 > len(text)):
            return states[0] * 0, states
        return unit(states.mean(axis=0)), states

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
        options.enable_cpu_mem_arena = False  # it would keep what the longest text needed
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(self._file(_WEIGHTS), options)
        self._inputs = [model_input.name for model_input in self._session.get_inputs()]
        self._english = len(self._ids("спасибо")) > 7  # spelled out letter by letter
        self._run("A model that loads but cannot run must fail here, not in a search.")
        if platform.libc_ver()[0] == "glibc":
            ctypes.CDLL(None).malloc_trim(0)  # loading leaves 15 MB of freed copies behind

    def _file(self, name: str) -> str:
        if (folder := Path(self.model).expanduser()).is_dir():
            return str(folder / name)
        import huggingface_hub
        from huggingface_hub.utils.tqdm import disable_progress_bars

        if isinstance(cached := huggingface_hub.try_to_load_from_cache(self.model, name), str):
            return cached
        # The download runs behind a chat prompt, and its failure is reported once, by us.
        logging.getLogger("huggingface_hub").setLevel(logging.CRITICAL)
        with warnings.catch_warnings(action="ignore"):  # it warns if the environment disagrees
            disable_progress_bars()
        return huggingface_hub.hf_hub_download(self.model, name)
