"""The corpus scan against a plain Python set of 13-grams, and whether it finds every planted copy.

python benchmarks/overlap.py [MEGABYTES] [KIND ...]

The default is 1,000 MB of `text` and 10,000 questions. The other kinds are jsonl, gz, zst, parquet, russian and
copies, a corpus of nothing but the questions. Words are drawn by Zipf's law, and half of them come in stock phrases
that the questions use too, which makes near misses. A KIND may also be the path of real prose, a paragraph on each
line: 10,000 of its passages then become the questions, and the corpus is drawn from the other paragraphs.

Each side runs in a process of its own, from the questions' text to a result for each. Juryroom's time includes opening
the workspace and storing the result. Needs Linux or macOS.
"""

import gzip
import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from juryroom import Workspace
from juryroom.files.corpus import BLOCK_BYTES, zstd

QUESTIONS, PLANTED, WORDS = 10_000, 1_000, 13
NAMES = {"jsonl": "corpus.jsonl", "gz": "corpus.jsonl.gz", "zst": "corpus.jsonl.zst", "parquet": "corpus.parquet"}
KINDS = ("text", "russian", "copies", *NAMES)
WORD = re.compile(r"[^\W_]+")
REFORMATS = (
    str,
    str.upper,
    lambda text: text.replace(" ", "\n   "),
    lambda text: " , ".join(WORD.findall(text)),
    lambda text: "“" + text.replace(" ", "\N{NO-BREAK SPACE}").title() + "”",
)


class Writer:
    def __init__(self, first_letter):
        self.random = random = np.random.default_rng(0)
        letters = [chr(ord(first_letter) + number) for number in range(26)]
        lengths = np.clip(random.poisson(0.8 * np.log(np.arange(50_000) + 8)), 1, None)
        words = np.array(["".join(random.choice(letters, length, p=self.zipf(26))) for length in lengths], object)
        phrases = [" ".join(random.choice(words, random.integers(2, 5), p=self.zipf(50_000))) for _ in range(5_000)]
        self.parts = np.append(words, np.array(phrases, object))
        self.shares = np.append(0.75 * self.zipf(50_000), 0.25 * self.zipf(5_000))

    @staticmethod
    def zipf(count):
        shares = 1 / (np.arange(count) + 2.7)
        return shares / shares.sum()

    def texts(self, sizes):
        parts = self.random.choice(self.parts, sum(sizes), p=self.shares)
        parts += self.random.choice(np.array(["", ",", "."], object), len(parts), p=[0.85, 0.08, 0.07])
        return [" ".join(own).capitalize() for own in np.split(parts, np.cumsum(sizes)[:-1])]

    questions = texts


class Prose:
    def __init__(self, path):
        self.random = np.random.default_rng(0)
        self.lines = np.array(list(dict.fromkeys(Path(path).read_text(encoding="utf-8").splitlines())), object)
        self.random.shuffle(self.lines)

    def questions(self, sizes):
        asked, words, used = [], [], 0
        for size in sizes:
            while len(words) < size:
                words, used = words + self.lines[used].split(), used + 1
            asked.append(" ".join(words[:size]))
            del words[:size]
        self.lines = self.lines[used:]
        return asked

    def texts(self, sizes):
        return self.random.choice(self.lines, 20 * len(sizes))


def prepare(folder, kind, megabytes):
    """Gives the corpus, its bytes of text, and the planted questions."""
    writer = Writer("\N{CYRILLIC SMALL LETTER A}" if kind == "russian" else "a") if kind in KINDS else Prose(kind)
    # A fifth of the questions are shorter than an n-gram.
    sizes = np.where(np.arange(QUESTIONS) % 5, writer.random.integers(13, 50, QUESTIONS), 8)
    asked = [f"{text}?" for text in writer.questions(sizes)]
    (folder / "questions.jsonl").write_text(
        "\n".join(json.dumps({"id": f"q{i}", "question": text}) for i, text in enumerate(asked))
    )
    Workspace(folder / "workspace").import_questions(folder / "questions.jsonl", "s")
    planted = writer.random.choice(QUESTIONS, PLANTED, replace=False).tolist()
    blocks = -(-megabytes * 10**6 // BLOCK_BYTES)
    path, written, rows = folder / NAMES.get(kind, "corpus.txt"), 0, []
    with {"gz": lambda *a: gzip.open(*a, 1), "zst": zstd.open}.get(kind, open)(path, "wb") as file:
        for block, numbers in enumerate(np.array_split(planted, blocks), 1):
            copies = [REFORMATS[number // 5 % 5](asked[number]) for number in numbers]
            filler = "\n".join(asked if kind == "copies" else writer.texts([200] * (BLOCK_BYTES // 1400))).encode()
            rest = "".join(f"\n{copy}" for copy in copies).encode() + b"\n"
            # In a text file, the first copy lies across the end of a block.
            texts = [*filler[: block * BLOCK_BYTES - written - 20].decode(errors="ignore").split("\n"), *copies]
            written += len(data := "\n".join(texts[: len(texts) - len(copies)]).encode() + rest)
            if kind == "parquet":
                rows.append(pa.array(texts))
            else:
                file.write("".join(json.dumps({"text": t}) + "\n" for t in texts).encode() if kind in NAMES else data)
    if kind == "parquet":
        pq.write_table(pa.table({"text": pa.chunked_array(rows)}), path, row_group_size=10**8)
    return path, written, {f"q{number}" for number in (range(QUESTIONS) if kind == "copies" else planted)}


def peer(folder, path):
    """It leaves out the short questions, and keeps no passage."""

    def grams(text):
        words = WORD.findall(text.casefold())
        return zip(*(words[first:] for first in range(WORDS)), strict=False)

    rows = map(json.loads, (folder / "questions.jsonl").read_text().splitlines())
    asked = {row["id"]: set(grams(row["question"])) for row in rows}
    wanted, found = set().union(*asked.values()), set()
    if path.suffix == ".txt":
        with path.open(encoding="utf-8") as file:
            tail = ""
            while text := file.read(2**16) + file.readline():
                found |= wanted.intersection(grams(tail + text))
                tail = text[-500:]
    elif path.suffix == ".parquet":
        for batch in pq.ParquetFile(path).iter_batches(1000):
            for text in batch["text"].to_pylist():
                found |= wanted.intersection(grams(text))
    else:
        with {".gz": gzip.open, ".zst": zstd.open}.get(path.suffix, open)(path, "rb") as file:
            for line in file:
                found |= wanted.intersection(grams(json.loads(line)["text"]))
    return {key: len(own & found) / len(own) for key, own in asked.items() if own & found}


def juryroom(folder, path):
    found = Workspace(folder / "workspace").scan_corpus(path, "s").questions
    return dict(found.loc[found.flagged.fillna(False), ["id", "overlap"]].to_numpy())


def measure(side, folder, path):
    cpu, wall = time.process_time(), time.perf_counter()
    found = {"peer": peer, "juryroom": juryroom}[side](Path(folder), Path(path))
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (10**6 if sys.platform == "darwin" else 10**3)
    return {"found": found, "cpu": cpu, "wall": wall, "peak": peak}


def apart(*arguments):
    done = subprocess.run([sys.executable, __file__, *map(str, arguments)], check=True, stdout=subprocess.PIPE)
    return json.loads(done.stdout)


def main(megabytes="1000", *kinds):
    for kind in kinds or ["text"]:
        with tempfile.TemporaryDirectory() as folder:
            path, written, planted = apart("--prepare", folder, kind, megabytes)
            ours, theirs = (apart("--measure", side, folder, path) for side in ("juryroom", "peer"))
        print(f"{kind}: {written / 1e6:,.0f} MB, {theirs['cpu'] / ours['cpu']:.1f} times as fast per core")
        for name, one in (("Juryroom", ours), ("plain set", theirs)):
            whole = sum(one["found"].get(key) == 1 for key in planted)
            print(
                f"  {name:<9} {one['cpu']:6.1f} s CPU {one['wall']:6.1f} s wall {written / 1e6 / one['cpu']:5.0f} MB/s "
                f"per core {one['peak']:5.0f} MB at most; {whole:,} of {len(planted):,} copies found whole, "
                f"{len(one['found'].keys() - set(planted))} others flagged",
                flush=True,
            )
        assert all(ours["found"].get(key) == 1 for key in planted)
        # Stock phrases can add up to an n-gram by chance, which the peer then finds too.
        assert kind not in KINDS or ours["found"].keys() <= {*planted, *theirs["found"]}


if __name__ == "__main__":
    if sys.argv[1:2] == ["--prepare"]:
        path, written, planted = prepare(Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
        print(json.dumps([str(path), written, list(planted)]))
    elif sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(*sys.argv[2:])))
    else:
        main(*sys.argv[1:])
