"""The embedded engine's speed against one `generate` call at a time in plain transformers.

    python benchmarks/embedded.py PATH/distinct-answers.csv [--questions 32] [--rounds 3] [--in-flight N] [--float32]

Both sides answer NQ301's first questions with the same model, device, precision, prompt and token limit. They take
turns, after one call each to warm up. Loading is not timed. Other load slows PyTorch's threads unevenly, so on a
busy machine set OMP_NUM_THREADS=1 and read the ratio of processor time.
"""

import argparse
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import torch
import transformers

from juryroom.models import specs
from juryroom.models.client import Client
from juryroom.models.embedded import catalog, devices, hub

MAX_TOKENS = 64


def engine(spec, in_flight):
    client = Client(spec, "agent", threading.Event())

    def answer(questions):
        with ThreadPoolExecutor(in_flight) as pool:
            return [(o.text, o.input_tokens, o.output_tokens) for o in pool.map(client.answer, questions)]

    return answer


def plain(spec, device, dtype):
    folder = hub.cached(spec)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype).to(device)

    @torch.inference_mode()
    def one(question):
        turns = [
            {"role": "system", "content": "Answer the question in one short sentence."},
            {"role": "user", "content": question},
        ]
        inputs = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt").to(device)
        read = inputs["input_ids"].shape[1]
        tokens = model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)[0, read:].tolist()
        written = len(tokens) - tokens.count(tokenizer.eos_token_id)
        return tokenizer.decode(tokens, skip_special_tokens=True).strip(), read, written

    return lambda questions: [one(question) for question in questions]


def main(options):
    rows = pd.read_csv(options.path, dtype=str, keep_default_na=False)
    questions = list(rows.drop_duplicates("question_id").question[: options.questions])
    spec = replace(specs.parse(options.model, "agent"), max_tokens=MAX_TOKENS)
    if options.float32:
        devices.precision = lambda *_: torch.float32
    device = devices.choose()
    dtype = devices.precision(device, "chat")
    sides = {"Juryroom": engine(spec, options.in_flight), "One at a time": plain(spec, device, dtype)}
    print(f"{spec.name} on {device} in {dtype}, threads: {torch.get_num_threads()}")
    print(f"{len(questions)} questions, {options.in_flight} calls in flight")

    for answer in sides.values():
        answer(["Are you ready?"])
    seconds, replies = {name: [] for name in sides}, {}
    for _ in range(options.rounds):
        used = []
        for name, answer in sides.items():
            started, before = time.perf_counter(), time.process_time()
            replies[name] = answer(questions)
            seconds[name].append(time.perf_counter() - started)
            used.append(time.process_time() - before)
        ours, peer = (times[-1] for times in seconds.values())
        print(f"{ours:.1f} s against {peer:.1f} s: {peer / ours:.2f} times as fast", end=" ")
        print(f"({used[1] / used[0]:.2f} by processor time)", flush=True)

    print("\n| | Median time | Tokens read | Tokens written | Written per second |\n|---|---|---|---|---|")
    for name in sides:
        _, read, written = zip(*replies[name], strict=True)
        median = statistics.median(seconds[name])
        print(f"| {name} | {median:.1f} s | {sum(read):,} | {sum(written):,} | {sum(written) / median:.1f} |")
    ours, peer = map(statistics.median, seconds.values())
    same = sum(a[0] == b[0] for a, b in zip(*replies.values(), strict=True))
    print(f"\n{peer / ours:.2f} times as fast. Identical answers: {same} of {len(questions)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("path")
    parser.add_argument("--model", default="embedded/smollm2-360m")
    parser.add_argument("--questions", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--in-flight", type=int, default=catalog.EMBEDDED_BATCH)
    parser.add_argument("--float32", action="store_true", help="as on hardware without bfloat16")
    main(parser.parse_args())
