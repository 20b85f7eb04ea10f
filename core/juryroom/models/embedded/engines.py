"""DSPy engines that run a model in this process, with transformers on PyTorch."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import torch
import transformers
from dspy.lm15 import ContextLengthError, Message, Request, Response, Usage
from torch import Tensor
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from juryroom.errors import JuryroomError
from juryroom.models.embedded import devices
from juryroom.models.embedded.batching import Batcher
from juryroom.models.embedded.catalog import Family
from juryroom.models.embedded.turns import chat_turns
from juryroom.models.providers import completions

_TOKENS_AT_ONCE = 4096
# A row of logits is as long as the vocabulary, so few are held at a time.
_LOGITS_AT_ONCE = 512
_END_OF_TEXT = "<|endoftext|>"
_CLASSES = {
    "chat": transformers.AutoModelForCausalLM,
    "seq2seq": transformers.AutoModelForSeq2SeqLM,
    "nli": transformers.AutoModelForSequenceClassification,
}


def load_engine(folder: Path, family: Family) -> "TextEngine | EntailmentEngine":
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    device = devices.choose()
    with devices.explained(device):
        dtype = devices.precision(device, family)
    only_data = {"local_files_only": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **only_data)
        with devices.explained(torch.device("cpu")):
            model, report = _CLASSES[family].from_pretrained(
                folder, dtype=dtype, use_safetensors=True, output_loading_info=True, **only_data
            )
        if report["missing_keys"]:
            # transformers would fill them with random numbers and carry on.
            raise ValueError(f"its weights lack {sorted(report['missing_keys'])[0]}")
        with devices.explained(device):
            model = model.to(device).eval()
        return (EntailmentEngine if family == "nli" else TextEngine)(tokenizer, model)
    except JuryroomError:
        raise
    except Exception as error:
        # Each file format and architecture raises its own class.
        cause = str(error).strip().partition("\n")[0]
        raise JuryroomError(f"Could not load the model in {folder}: {cause}. Download or save it again.") from error


def _numbers(request: Request, numbers: list[float], tokens_read: int) -> Response:
    """A reply that is a JSON list."""
    message = Message.assistant(json.dumps(numbers, allow_nan=False))
    usage = Usage(input_tokens=tokens_read, output_tokens=0)
    return Response(id=None, model=request.model, message=message, finish_reason="stop", usage=usage)


class Engine:
    def __init__(self, tokenizer: PreTrainedTokenizerBase, model: PreTrainedModel) -> None:
        self._tokenizer, self._model, self._device = tokenizer, model, model.device
        self._limit = min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 2**31))
        self.precision = str(model.dtype).removeprefix("torch.")

    def _escaped(self, text: str) -> str:
        """Break up control tokens such as <|im_end|>, so that text cannot end its own turn."""
        for token in self._tokenizer.added_tokens_decoder.values():
            if token.special and len(token.content) > 1:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return text

    def _check_length(self, tokens: int) -> None:
        # Cutting the text instead would score something other than the answer.
        if tokens > self._limit:
            raise ContextLengthError(f"the call needs {tokens:,} tokens and the model reads {self._limit:,}")

    def _padded(self, rows: object) -> dict[str, Tensor]:
        return {name: part.to(self._device) for name, part in self._tokenizer.pad(rows, return_tensors="pt").items()}

    @staticmethod
    def _chunks(lengths: dict[int, int], most: int = _TOKENS_AT_ONCE) -> Iterator[list[int]]:
        """The keys in groups of like length, each small enough to keep memory flat."""
        chunk: list[int] = []
        for index in sorted(lengths, key=lengths.__getitem__):
            if chunk and (len(chunk) + 1) * lengths[index] > most:
                yield chunk
                chunk = []
            chunk.append(index)
        yield chunk


@dataclass(frozen=True)
class _Settings:
    max_tokens: int
    temperature: float
    labels: tuple[str, ...]
    then: str
    examples: tuple[str, ...]


@dataclass(frozen=True)
class _Job:
    request: Request
    tokens: list[int]
    settings: _Settings


class TextEngine(Engine):
    """Generates text.

    With the extension `labels`, the reply starts with the likeliest label, goes on with the text in `then`,
    and `provider_data["probabilities"]` holds each label's share. With `completions.EXTENSION` it scores the text.
    """

    def __init__(self, tokenizer: PreTrainedTokenizerBase, model: PreTrainedModel) -> None:
        super().__init__(tokenizer, model)
        self._seq2seq = model.config.is_encoder_decoder
        # Padding in the middle of a prompt would upset a sliding window or a recurrent layer.
        self._shares_prefix = model.config.model_type == "llama" and (model.generation_config.num_beams or 1) == 1
        tokenizer.padding_side = "right" if self._seq2seq else "left"
        tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
        ends = model.generation_config.eos_token_id
        self._ends = {tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])} - {None}
        self._batcher, self._scorer = Batcher(self._run), Batcher(self._score_all)

    def complete(self, request: Request) -> Response:
        extensions = request.config.extensions or {}
        if completions.EXTENSION in extensions:
            return self._score(request)
        settings = _Settings(
            request.config.max_tokens,
            request.config.temperature or 0.0,
            tuple(extensions.get("labels", ())),
            extensions.get("then", ""),
            tuple(message.text or "" for message in request.messages[:-1]) if self._shares_prefix else (),
        )
        turns = chat_turns(request, self._escaped)
        if self._tokenizer.chat_template:
            prompt = self._tokenizer.apply_chat_template(turns, add_generation_prompt=True, tokenize=False)
        else:
            prompt = "\n\n".join(turn["content"] for turn in turns)
        tokens = self._tokenizer(prompt, add_special_tokens=not self._tokenizer.chat_template)["input_ids"]
        self._check_length(len(tokens) + (0 if self._seq2seq else settings.max_tokens))
        return self._batcher.submit(_Job(request, tokens, settings))

    def _score(self, request: Request) -> Response:
        tokens = [*self._start_token(), *self._tokens(self._escaped(request.messages[-1].text or ""))]
        self._check_length(len(tokens))
        return _numbers(request, self._scorer.submit(tokens), len(tokens))

    def _start_token(self) -> list[int]:
        """The token before a document in training: the tokenizer's own start, else the end of the document before."""
        tokenizer = self._tokenizer
        if tokenizer("a")["input_ids"][0] == tokenizer.bos_token_id:
            return [tokenizer.bos_token_id]
        ends = (number for number, token in tokenizer.added_tokens_decoder.items() if token.content == _END_OF_TEXT)
        return [token for token in (*ends, tokenizer.bos_token_id, tokenizer.eos_token_id) if token is not None][:1]

    def _score_all(self, rows: Sequence[list[int]]) -> list[list[float]]:
        """The log-probability of each token after a row's first. Padding goes last, where no token can see it."""
        found: dict[int, list[float]] = {}
        for chunk in self._chunks(dict(enumerate(map(len, rows))), _LOGITS_AT_ONCE):
            with devices.explained(self._device), torch.inference_mode():
                ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(rows[i]) for i in chunk], batch_first=True)
                ids = ids.to(self._device)
                logits = self._model(input_ids=ids, use_cache=False).logits
                for row, index in enumerate(chunk):
                    end = len(rows[index])
                    shares = logits[row, : end - 1].float().log_softmax(dim=-1)
                    found[index] = shares.gather(1, ids[row, 1:end, None])[:, 0].tolist()
        return [found[index] for index in range(len(rows))]

    def _run(self, jobs: Sequence[_Job]) -> list[Response]:
        alike: dict[_Settings, dict[int, int]] = defaultdict(dict)
        for index, job in enumerate(jobs):
            length = len(job.tokens) + job.settings.max_tokens
            # Shared examples are read once, so they take far less memory.
            alike[job.settings][index] = length // 2 if job.settings.examples else length
        responses: dict[int, Response] = {}
        for settings, lengths in alike.items():
            for chunk in self._chunks(lengths):
                with devices.explained(self._device):
                    responses.update(zip(chunk, self._generate([jobs[i] for i in chunk], settings), strict=True))
        return [responses[index] for index in range(len(jobs))]

    def _generate(self, jobs: Sequence[_Job], settings: _Settings) -> Iterator[Response]:
        inputs = self._inputs([job.tokens for job in jobs])
        head = self._model.get_output_embeddings()
        start = _LabelFirst(self._label_tokens(settings.labels), self._tokens(settings.then))
        sampling = {"temperature": settings.temperature, "top_k": 0, "top_p": 1.0} if settings.temperature else {}
        with torch.inference_mode(), head.register_forward_pre_hook(start.read):
            output = self._model.generate(
                **inputs,
                max_new_tokens=settings.max_tokens,
                do_sample=bool(sampling),
                logits_processor=[start],
                eos_token_id=sorted(self._ends),
                pad_token_id=self._tokenizer.pad_token_id,
                custom_generate=_decode if self._shares_prefix else None,
                **sampling,
            )
        replies = output[:, 1 if self._seq2seq else inputs["input_ids"].shape[1] :].tolist()
        for row, (job, tokens) in enumerate(zip(jobs, replies, strict=True)):
            end = next((place for place, token in enumerate(tokens) if token in self._ends), None)
            shares = start.shares[row].tolist() if settings.labels else []
            yield Response(
                id=None,
                model=job.request.model,
                message=Message.assistant(self._tokenizer.decode(tokens[:end], skip_special_tokens=True)),
                finish_reason="length" if end is None else "stop",
                usage=Usage(input_tokens=len(job.tokens), output_tokens=len(tokens[:end])),
                provider_data={"probabilities": dict(zip(settings.labels, shares, strict=True))},
            )

    def _inputs(self, rows: list[list[int]]) -> dict[str, Tensor]:
        """Where the rows' common start can be shared, the padding goes after it. The mask hides it just the same."""
        columns = zip(*(row[:-1] for row in rows), strict=False) if self._shares_prefix else ()
        start = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
        inputs = self._padded({"input_ids": [row[len(start) :] for row in rows]})
        if not start:
            return inputs
        ids = torch.tensor([start] * len(rows), device=self._device)
        before = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        return {name: torch.cat([part, inputs[name]], dim=1) for name, part in before.items()}

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=False)["input_ids"])

    def _label_tokens(self, labels: Sequence[str]) -> list[int]:
        tokens = [self._tokens(label) for label in labels]
        if any(len(spelling) != 1 for spelling in tokens):
            raise JuryroomError(
                f"This model does not write each of {json.dumps(labels)} as one token, so its verdict cannot "
                "be read from their probabilities. Choose another judge."
            )
        return [spelling[0] for spelling in tokens]


def _decode(
    model: PreTrainedModel,
    ids: Tensor,
    logits_processor: transformers.LogitsProcessorList,
    stopping_criteria: transformers.StoppingCriteriaList,
    generation_config: transformers.GenerationConfig,
    **inputs: Tensor,
) -> Tensor:
    """Like transformers' decoding loop, but it reads the rows' common prefix once and drops each row that ends.

    Instructions and examples are most of a prompt, and most replies are far shorter than a batch's longest.
    """
    # transformers leaves out a mask that hides nothing.
    mask = torch.ones_like(ids) if inputs.get("attention_mask") is None else inputs["attention_mask"]
    read = int(((ids == ids[0]) & mask.bool()).all(dim=0)[:-1].long().cumprod(dim=0).sum()) if len(ids) > 1 else 0
    cache = None
    if read:
        cache = model.base_model(ids[:1, :read], use_cache=True).cache
        cache.batch_repeat_interleave(len(ids))
    live = torch.arange(len(ids), device=ids.device)
    while len(live):
        output = model(
            input_ids=ids[live, read:],
            attention_mask=mask,
            position_ids=(mask.cumsum(dim=1) - 1).clamp(min=0)[:, read:],
            cache=cache,
            use_cache=True,
            logits_to_keep=1,
        )
        cache, read = output.cache, ids.shape[1]
        # The processors and criteria may keep something for each row, so they still see every one.
        logits = torch.zeros(len(ids), output.logits.shape[-1], device=ids.device)
        logits[live] = output.logits[:, -1].float()
        scores = logits_processor(ids, logits)[live]
        tokens = torch.full_like(ids[:, :1], generation_config.pad_token_id)
        tokens[live] = scores.softmax(-1).multinomial(1) if generation_config.do_sample else scores.argmax(-1, True)
        ids = torch.cat([ids, tokens], dim=1)
        going = (~stopping_criteria(ids, None)[live]).nonzero()[:, 0]
        if len(going) < len(live):
            cache.batch_select_indices(going)
        live, mask = live[going], torch.nn.functional.pad(mask[going], (0, 1), value=1)
    return ids


class _LabelFirst:
    """Steers generation through the likeliest label and then some fixed tokens."""

    def __init__(self, labels: list[int], then: list[int]) -> None:
        self._labels, self._then, self._step = labels, then, 0
        self.shares: Tensor = None

    def read(self, head: torch.nn.Linear, inputs: tuple[Tensor, ...]) -> None:
        if self._labels and self.shares is None:
            # Worked out again in float32: bfloat16 logits are so coarse that labels tie.
            logits = inputs[0][:, -1].float() @ head.weight[self._labels].float().T
            self.shares = (logits if head.bias is None else logits + head.bias[self._labels]).softmax(dim=-1)

    def __call__(self, _: Tensor, scores: Tensor) -> Tensor:
        step, self._step = self._step, self._step + 1
        if not self._labels or step > len(self._then):
            return scores
        forced = torch.full_like(scores, -torch.inf)
        if step == 0:
            chosen = torch.tensor(self._labels, device=scores.device)[self.shares.argmax(dim=-1, keepdim=True)]
            return forced.scatter(1, chosen, 0.0)
        forced[:, self._then[step - 1]] = 0
        return forced


class EntailmentEngine(Engine):
    """Reads messages as premise, hypothesis, premise, …; the reply is a JSON list with each pair's probability."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, model: PreTrainedModel) -> None:
        super().__init__(tokenizer, model)
        labels = {label.lower(): index for index, label in model.config.id2label.items()}
        if "entailment" not in labels:
            raise ValueError("it is a classifier with no entailment label")
        self._entailment = labels["entailment"]
        self._batcher = Batcher(self._run)

    def complete(self, request: Request) -> Response:
        texts = [self._escaped(message.text or "") for message in request.messages]
        pairs = [dict(self._tokenizer(*pair)) for pair in zip(texts[::2], texts[1::2], strict=True)]
        lengths = [len(pair["input_ids"]) for pair in pairs]
        self._check_length(max(lengths))
        return _numbers(request, self._batcher.submit(pairs), sum(lengths))

    def _run(self, jobs: Sequence[list[dict[str, list[int]]]]) -> list[list[float]]:
        pairs = [pair for job in jobs for pair in job]
        shares: dict[int, float] = {}
        for chunk in self._chunks({index: len(pair["input_ids"]) for index, pair in enumerate(pairs)}):
            with devices.explained(self._device), torch.inference_mode():
                logits = self._model(**self._padded([pairs[i] for i in chunk])).logits
                shares.update(zip(chunk, logits.softmax(dim=-1)[:, self._entailment].tolist(), strict=True))
        in_order = (shares[index] for index in range(len(pairs)))
        return [[next(in_order) for _ in job] for job in jobs]
