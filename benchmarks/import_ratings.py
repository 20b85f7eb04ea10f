"""Time and peak memory of importing a million ratings, beside pandas and DuckDB on the same file. Linux only.

    python benchmarks/import_ratings.py

The peer reads the same file with pandas and stores that frame as one DuckDB table, checking nothing. Each side runs
in a process of its own, three times in turn; the clock starts once its libraries are loaded, and the median counts.
On a busy machine, go by the processor time.
"""

import csv
import json
import random
import resource
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path
from statistics import median

HEADER = ["question_id", "question", "reference", "agent", "answer", "criterion", "rater", "rater_kind", "value"]

# Agents, criteria, raters, and the words in a judge's justification.
SHAPES = {
    "10 agents, 5 raters, reasons": (10, 1, 5, 10),
    "10 agents, 5 criteria, 8 raters": (10, 5, 8, 0),
    "10 agents, 5 raters": (10, 1, 5, 0),
    "1 agent, 5 raters": (1, 1, 5, 0),
}


def write(path, ratings, agents, criteria, raters, reason):
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices("abcdefghiklmnoprstué", k=draw.randint(2, 9))) for _ in range(5000)]

    def words(count):
        return " ".join(draw.choices(vocabulary, k=count))

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*HEADER, "justification"])
        for number in range(ratings // (agents * criteria * raters)):
            question = f"q{number}", f"{words(10)}?", words(2)
            for agent in range(agents):
                answer = f"agent{agent}", f"{words(4)}, {words(3)}"
                for criterion, rater in product(range(criteria), range(raters)):
                    kind, why = ("human", "") if rater < 2 else ("judge", words(reason))
                    writer.writerow([*question, *answer, f"c{criterion}", f"r{rater}", kind, draw.randint(1, 5), why])


def as_jsonl(path):
    with path.open(newline="", encoding="utf-8") as rows, (out := path.with_suffix(".jsonl")).open("w") as file:
        file.writelines(json.dumps(row | {"value": int(row["value"])}) + "\n" for row in csv.DictReader(rows))
    return out


def one(side, path):
    import duckdb
    import pandas as pd

    from juryroom import Workspace

    with tempfile.TemporaryDirectory() as folder:
        frame = pd.read_csv(path) if side == "frame" else None
        started, used = time.monotonic(), time.process_time()
        if side != "peer":
            stored = Workspace(folder).import_ratings(path if frame is None else frame, "s").added
        else:
            with duckdb.connect(f"{folder}/peer.duckdb") as connection:
                frame = pd.read_csv(path) if path.endswith(".csv") else pd.read_json(path, lines=True)
                connection.register("frame", frame)
                [(stored,)] = connection.execute("CREATE TABLE ratings AS FROM frame").fetchall()
        seconds, processor = time.monotonic() - started, time.process_time() - used
        print(seconds, processor, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, stored)


def measure(path, ratings, sides, times=3):
    """For each side, the median seconds on the clock and on the processor, and the peak memory."""
    runs = {side: [] for side in sides}
    for _, side in product(range(times), sides):
        printed = subprocess.run([sys.executable, __file__, side, path], check=True, capture_output=True).stdout
        *figures, stored = map(float, printed.split())
        if stored != ratings:
            sys.exit(f"{side} stored {stored:,.0f} of {ratings:,} ratings")
        runs[side].append(figures)
    each = (zip(*own, strict=True) for own in runs.values())
    return [(median(seconds), median(processor), max(memory)) for seconds, processor, memory in each]


def frame_against_csv(times=3):
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder) / "ratings.csv", 1_000_000, *SHAPES["10 agents, 5 raters"])
        (_, frame, _), (_, file, _) = measure(path, 1_000_000, ["frame", "juryroom"], times)
    print(f"Processor time from a data frame: {frame:.1f} s; from its CSV: {file:.1f} s; ratio {frame / file:.2f}")


def main():
    frame_against_csv()
    print("| Ratings of | File | Juryroom | Peer | Ratio | Processor time (peer) | Peak memory | Ten times the rows |")
    cases = [(name, Path) for name in SHAPES] + [(next(iter(SHAPES)), as_jsonl)]
    with tempfile.TemporaryDirectory() as folder:
        written = Path(folder) / "ratings.csv"
        for name, convert in cases:
            write(written, 100_000, *SHAPES[name])
            [(tenth, _, _)] = measure(convert(written), 100_000, ["juryroom"])
            write(written, 1_000_000, *SHAPES[name])
            path = convert(written)
            (ours, used, memory), (peer, peer_used, peer_memory) = measure(path, 1_000_000, ["juryroom", "peer"])
            print(
                f"| {name} | {path.suffix[1:].upper()}, {path.stat().st_size / 1e6:.0f} MB | {ours:.1f} s "
                f"| {peer:.1f} s | {ours / peer:.1f} | {used:.1f} s ({peer_used:.1f}) "
                f"| {memory:.2f} GB (peer {peer_memory:.2f}) | {ours / tenth:.1f} × |",
                flush=True,
            )


if __name__ == "__main__":
    one(*sys.argv[1:]) if sys.argv[1:] else main()
