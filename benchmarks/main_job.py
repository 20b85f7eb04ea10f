"""Time and peak memory of the default run on NQ301's first 50 questions, and its judges' kappas. Linux only.

    python benchmarks/main_job.py PATH/distinct-answers.csv

The peer is the same work in plain transformers: each agent answers one question at a time, then each judge
reads one answer at a time. Both run in turn, each in a process of its own.
"""

import os
import subprocess
import sys
import tempfile
import time

import pandas as pd


def first_questions(path):
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    return rows.drop_duplicates("question_id")[["question_id", "question", "reference"]].head(50)


def plain_transformers(path):
    import torch
    import transformers

    def load(kind, name, dtype="float32"):
        return transformers.AutoTokenizer.from_pretrained(name), getattr(transformers, kind).from_pretrained(
            name, dtype=dtype
        )

    torch.set_grad_enabled(False)
    native = torch.cpu.get_capabilities().get("avx512_bf16")
    cases = []
    for size in ("135M", "360M"):
        tokenizer, model = load(
            "AutoModelForCausalLM", f"HuggingFaceTB/SmolLM2-{size}-Instruct", "bfloat16" if native else "float32"
        )
        for row in first_questions(path).itertuples():
            turns = [
                {"role": "system", "content": "Answer the question in one short sentence."},
                {"role": "user", "content": row.question},
            ]
            inputs = tokenizer.apply_chat_template(turns, add_generation_prompt=True, return_tensors="pt")
            tokens = model.generate(**inputs, max_new_tokens=64, do_sample=False)[0, inputs["input_ids"].shape[1] :]
            answer = tokenizer.decode(tokens, skip_special_tokens=True)
            cases += [(row.question, reference, answer) for reference in row.reference.split(" | ")]
    tokenizer, model = load("AutoModelForSequenceClassification", "cross-encoder/nli-MiniLM2-L6-H768")
    for question, reference, answer in cases:
        both = [f"{question} {answer}", f"{question} {reference}"]
        model(**tokenizer(both, both[::-1], padding=True, return_tensors="pt"))
    tokenizer, model = load("AutoModelForSeq2SeqLM", "google/flan-t5-base")
    for question, reference, answer in cases:
        prompt = f'Premise: {question} {answer}\nHypothesis: The answer to "{question}" is {reference}.\n'
        prompt += "Does the premise entail the hypothesis? Yes or No?"
        model.generate(**tokenizer(prompt, return_tensors="pt"), max_new_tokens=1)


def measure(*arguments):
    started = time.monotonic()
    process = subprocess.Popen([sys.executable, *arguments], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.monotonic() - started, usage.ru_maxrss * 1024 / 1e9


def main(path):
    from juryroom import Workspace

    with tempfile.TemporaryDirectory() as folder:
        Workspace(folder).save_questions(first_questions(path), "nq50")
        ours = measure("-m", "juryroom", "run", "--set", "nq50", "--workspace", folder)
        peer = measure(__file__, path, "--peer")
        for name, (seconds, gigabytes) in {"Juryroom": ours, "Plain transformers": peer}.items():
            print(f"{name}: {seconds:.0f} s, {gigabytes:.2f} GB")
        print(f"Ratio: {ours[0] / peer[0]:.2f} in time, {ours[1] / peer[1]:.2f} in memory", flush=True)
        for command in ("agreement", "scores"):
            subprocess.run(
                [sys.executable, "-m", "juryroom", command, "--set", "nq50", "--workspace", folder], check=True
            )


if __name__ == "__main__":
    (plain_transformers if "--peer" in sys.argv else main)(sys.argv[1])
