"""Time and peak memory of importing transcripts of τ-bench's size, beside json.loads and one DuckDB insert. Linux only.

    python benchmarks/import_transcripts.py [TRANSCRIPTS] [RUNS]

The peer parses the same file with `json.loads`, and stores each transcript as JSON in one DuckDB table, checking
nothing. Its clock stops while it writes that JSON. Each side runs in a process of its own, in turn; the clock starts
once its libraries are loaded, and the median counts. On a busy machine, go by the processor time.
"""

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

# τ-bench's airline transcripts have 26.5 messages and 5.8 tool calls, and take 20.6 kB each.
TURNS, CALLS, TRIALS = 7, 6, 4


def episodes(count, length=1):
    """With `length` times the usual number of messages."""
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices("abcdefghiklmnoprstu", k=draw.randint(2, 9))) for _ in range(5000)]
    stream = " ".join(draw.choices(vocabulary, k=200_000))

    def text(characters):
        start = draw.randrange(len(stream) - characters)
        return stream[start : start + characters].strip()

    policy = text(6150)
    for number in range(count):
        if number % TRIALS == 0:
            actions = [{"name": "book", "kwargs": {f"field{n}": text(12) for n in range(12)}} for _ in range(3)]
            task = {"user_id": text(12), "actions": actions, "instruction": text(400), "outputs": []}
        traj = [{"role": "system", "content": policy}]
        for turn in range(TURNS * length):
            traj.append({"role": "user", "content": f"I’d like {text(100)}"})
            if turn % TURNS < CALLS:
                function = {"name": "look_up", "arguments": json.dumps({"id": text(60), "seats": turn})}
                call = {"id": f"call_{draw.getrandbits(96):x}", "type": "function", "function": function}
                result = json.dumps({f"field{n}": text(24) for n in range(23)})
                traj.append({"role": "assistant", "content": None, "tool_calls": [call]})
                traj.append({"role": "tool", "tool_call_id": call["id"], "name": "look_up", "content": result})
            traj.append({"role": "assistant", "content": text(340)})
        info = {"task": task, "source": "user", "user_cost": 0.003, "reward_info": {"reward": 1.0, "actions": actions}}
        reward = float(draw.random() < 0.42)
        yield {"task_id": number // TRIALS, "reward": reward, "info": info, "traj": traj, "trial": number % TRIALS}


def write(folder, layout, count, length=1):
    path = Path(folder) / ("episodes.json" if layout == "τ-bench" else "episodes.jsonl")
    with path.open("w") as file:
        for number, one in enumerate(episodes(count, length)):
            if layout == "τ-bench":
                file.write(("," if number else "[") + json.dumps(one))
            else:
                row = {name: one[name] for name in ("task_id", "trial", "reward")}
                file.write(json.dumps(row | {"model": "bot", "messages": one["traj"]}) + "\n")
        file.write("]" if layout == "τ-bench" else "")
    return path


def one(side, path):
    import duckdb
    import pyarrow as pa

    from juryroom import Workspace

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        started, used = time.monotonic(), time.process_time()
        if side == "juryroom":
            stored = workspace.import_results(path, "s").added
        else:
            with Path(path).open() as file, duckdb.connect(f"{folder}/peer.duckdb") as connection:
                rows = json.loads(file.read()) if path.endswith(".json") else list(map(json.loads, file))
                columns = {name: [row[name] for row in rows] for name in ("task_id", "trial", "reward")}
                paused = time.monotonic(), time.process_time()
                columns["messages"] = [json.dumps(row.get("traj") or row["messages"]) for row in rows]
                started, used = started + time.monotonic() - paused[0], used + time.process_time() - paused[1]
                connection.register("rows", pa.table(columns))
                [(stored,)] = connection.execute("CREATE TABLE transcripts AS FROM rows").fetchall()
        seconds, processor = time.monotonic() - started, time.process_time() - used
        print(seconds, processor, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9, stored)


def measure(path, count, sides, times):
    """For each side, the median seconds on the clock and on the processor, and the peak memory."""
    runs = {side: [] for side in sides}
    for _, side in product(range(times), sides):
        printed = subprocess.run([sys.executable, __file__, side, path], check=True, stdout=subprocess.PIPE).stdout
        *figures, stored = map(float, printed.split())
        if stored != count:
            sys.exit(f"{side} stored {stored:,.0f} of {count:,} transcripts")
        runs[side].append(figures)
    each = (zip(*own, strict=True) for own in runs.values())
    return [(median(seconds), median(processor), max(memory)) for seconds, processor, memory in each]


def main(count=10_000, times=3):
    print("| Layout | File | Juryroom | Peer | Ratio | Processor time | Peak memory | Ten times the messages |")
    for layout in ("τ-bench", "OpenAI chat"):
        with tempfile.TemporaryDirectory() as folder:
            few = count // 20
            short, long = (measure(write(folder, layout, few, n), few, ["juryroom"], times)[0][1] for n in (1, 10))
            path = write(folder, layout, count)
            (ours, used, memory), (peer, peer_used, peer_memory) = measure(path, count, ["juryroom", "peer"], times)
            print(
                f"| {layout} | {path.stat().st_size / 1e6:.0f} MB | {ours:.1f} s | {peer:.1f} s | {ours / peer:.1f} "
                f"| {used:.1f} s ({peer_used:.1f}) | {memory:.2f} GB ({peer_memory:.2f}) | {long / short:.1f} × |",
                flush=True,
            )


if __name__ == "__main__":
    one(*sys.argv[1:]) if sys.argv[1:2] in (["juryroom"], ["peer"]) else main(*map(int, sys.argv[1:]))
