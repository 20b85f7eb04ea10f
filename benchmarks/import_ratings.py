"""Time and peak memory of importing a million ratings, beside pandas and DuckDB on the same file. Linux only.

    python benchmarks/import_ratings.py

The peer reads the CSV file with pandas and stores that frame as one DuckDB table, checking nothing. Each side runs
in a process of its own, three times in turn; the clock starts once its libraries are loaded, and the median counts.
"""

import csv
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


def one(side, path):
    import duckdb
    import pandas as pd

    from juryroom import Workspace

    with tempfile.TemporaryDirectory() as folder:
        started = time.monotonic()
        if side == "juryroom":
            stored = Workspace(folder).import_ratings(path, "s").added
        else:
            with duckdb.connect(f"{folder}/peer.duckdb") as connection:
                connection.register("frame", pd.read_csv(path))
                [(stored,)] = connection.execute("CREATE TABLE ratings AS FROM frame").fetchall()
        print(time.monotonic() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, stored)


def measure(path, ratings, sides):
    runs = {side: [] for side in sides}
    for _, side in product(range(3), sides):
        printed = subprocess.run([sys.executable, __file__, side, path], check=True, capture_output=True).stdout
        seconds, gigabytes, stored = map(float, printed.split())
        if stored != ratings:
            sys.exit(f"{side} stored {stored:,.0f} of {ratings:,} ratings")
        runs[side].append((seconds, gigabytes))
    return [(median(seconds for seconds, _ in own), max(size for _, size in own)) for own in runs.values()]


def main():
    print("| Ratings of | File | Juryroom | pandas and DuckDB | Ratio | Peak memory | Ten times the rows |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        for name, shape in SHAPES.items():
            write(path, 100_000, *shape)
            [(tenth, _)] = measure(path, 100_000, ["juryroom"])
            write(path, 1_000_000, *shape)
            (ours, memory), (peer, peer_memory) = measure(path, 1_000_000, ["juryroom", "peer"])
            print(
                f"| {name} | {path.stat().st_size / 1e6:.0f} MB | {ours:.1f} s | {peer:.1f} s | {ours / peer:.1f} "
                f"| {memory:.2f} GB (peer {peer_memory:.2f}) | {ours / tenth:.1f} × |",
                flush=True,
            )


if __name__ == "__main__":
    one(*sys.argv[1:]) if sys.argv[1:] else main()
