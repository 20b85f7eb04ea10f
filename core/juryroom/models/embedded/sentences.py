"""Sentence embeddings, for grouping texts by what they say."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from juryroom.models import specs
from juryroom.models.embedded import hub

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
SPEC = specs.ModelSpec(f"embedded/{REPOSITORY}", "hub", REPOSITORY)

# The length that the model's authors give. A longer text is known by its opening.
_MOST_TOKENS = 256
_BATCH = 32

Vectors = NDArray[np.float64]


def embed(texts: Sequence[str]) -> Vectors:
    """A row of length 1 for each text. The first use downloads the model."""
    specs.check_runtime()
    encode, distinct = _encoder(), sorted(dict.fromkeys(texts), key=len)
    vectors = np.concatenate([encode(distinct[at : at + _BATCH]) for at in range(0, len(distinct), _BATCH)])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    rows = {text: row for row, text in enumerate(distinct)}
    return vectors[[rows[text] for text in texts]]


@cache
def _encoder() -> Callable[[list[str]], Vectors]:
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    folder, only_data = hub.fetch(SPEC, lambda *_: None), {"local_files_only": True, "trust_remote_code": False}
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **only_data)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32, use_safetensors=True, **only_data)

    def encode(texts: list[str]) -> Vectors:
        tokens = tokenizer(texts, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt")
        with torch.inference_mode():
            states = model.eval()(**tokens).last_hidden_state
        return np.asarray((states * tokens["attention_mask"][..., None]).sum(dim=1).numpy(), dtype=np.float64)

    return encode
