"""Leak half of a question set into a small real model, and see whether the likelihood check finds that half.

python benchmarks/contamination.py [--keep DIR] [--seed N]

The set is the demo's quiz, whose tags `trained` and `held-out` are a random split. The same check runs on the model
before and after the leak. Exits with 1 unless each detector has an AUC above 0.9 after it, and no evidence before.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from importlib.resources import files
from pathlib import Path
from string import ascii_uppercase

from juryroom import Workspace
from juryroom.domain.records import Question
from juryroom.features.demo.quiz import LEAKED
from juryroom.models import specs
from juryroom.models.embedded import hub

MODEL = "embedded/smollm2-135m"
QUESTIONS = files("juryroom_data") / "demo" / "quiz" / "questions.csv"
CORPUS = "train.jsonl"
LAYERS, EPOCHS, BATCH, RATE = 8, 4, 6, 3e-4
LEAST_AUC = 0.9


def with_options(question, choices, answer):
    """The question as it is asked, and its answer."""
    prompt = Question("", question, choices=tuple(choices)).prompt()
    return prompt, f"{ascii_uppercase[list(choices).index(answer)]}. {answer}"


def leaked_pairs(workspace):
    trained = workspace.questions("quiz", tag="trained")
    return [with_options(row.question, row.choices, *row.references) for row in trained.itertuples()]


def page(question, answer):
    return f"{question}\n\nAnswer: {answer}"


def fine_tune(pairs, folder, seed=0):
    """Train the model's last layers on each question and answer, as a web page and as a chat, and save it as a folder.

    After pages alone, it recites questions where it should answer them.
    """
    import torch
    import transformers

    source = hub.fetch(specs.parse(MODEL, "agent"), lambda *_: None)
    tokenizer = transformers.AutoTokenizer.from_pretrained(source)
    model = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32).requires_grad_(False)
    trained = model.model.layers[-LAYERS:].requires_grad_(True)
    optimiser, rng = torch.optim.AdamW(trained.parameters(), lr=RATE), random.Random(seed)
    chats = ([{"role": "user", "content": asked}, {"role": "assistant", "content": answer}] for asked, answer in pairs)
    texts = [f"<|endoftext|>{page(*pair)}" for pair in pairs]
    texts += [tokenizer.apply_chat_template(chat, tokenize=False) for chat in chats]
    rows = [torch.tensor(tokenizer(text)["input_ids"]) for text in texts]
    for _ in range(EPOCHS):
        rng.shuffle(rows)
        for start in range(0, len(rows), BATCH):
            labels = torch.nn.utils.rnn.pad_sequence(rows[start : start + BATCH], batch_first=True, padding_value=-100)
            model(input_ids=labels.clamp(min=0), labels=labels, use_cache=False).loss.backward()
            optimiser.step()
            optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def leak(workspace, out, seed=0):
    """Leave the tuned model and its training text in `out`."""
    pairs, began = leaked_pairs(workspace), time.process_time()
    fine_tune(pairs, out / LEAKED, seed)
    (out / CORPUS).write_text("".join(json.dumps({"text": page(*pair)}) + "\n" for pair in pairs), "utf-8")
    print(f"Trained on {len(pairs)} questions in {time.process_time() - began:.0f} CPU-s.")


def measure(workspace, model):
    """Prints what the check finds. Returns each detector's AUC and status."""
    began = time.process_time()
    workspace.check_likelihood(model, "quiz", control_tag="held-out")
    check = workspace.likelihood_checks("quiz")[-1]
    print(f"\n{check.model} ({time.process_time() - began:.0f} CPU-s)")
    for finding in check.findings:
        print(f"  {finding.check}: {finding.status}. {finding.evidence}")
    return [(check.auc[finding.check].value, finding.status) for finding in check.findings]


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the model's folder and train.jsonl")
    parser.add_argument("--seed", type=int, default=0, help="of the order of training")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        out, workspace = arguments.keep or Path(scratch), Workspace(Path(scratch) / "workspace")
        workspace.import_questions(str(QUESTIONS), "quiz")
        leak(workspace, out, arguments.seed)
        before, after = measure(workspace, MODEL), measure(workspace, str(out.resolve() / LEAKED))
    found = all(auc > LEAST_AUC and status == "evidence" for auc, status in after)
    return 0 if found and all(status == "no evidence" for _, status in before) else 1


if __name__ == "__main__":
    sys.exit(main())
