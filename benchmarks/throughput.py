"""Time and peak memory of a run against a server that takes 50 ms, beside Inspect AI and a bare client. Linux only.

    python benchmarks/throughput.py [--inspect PATH/bin/inspect] [--rounds 3]
    python benchmarks/throughput.py --memory

Each side makes one agent call and one judge call for each of 1,000 questions, over 32 connections. A side is timed
as whole processes, from a file of questions to stored results. The sides take turns. Install Inspect AI, with
`openai`, in an environment of its own.
"""

import argparse
import asyncio
import compileall
import json
import multiprocessing
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import juryroom

CONNECTIONS = 32
DELAY_SECONDS = 0.05

BARE = """
import http.client, json, sys, threading
from concurrent.futures import ThreadPoolExecutor
own = threading.local()

def call(model, prompt):
    if not hasattr(own, "connection"):
        own.connection = http.client.HTTPConnection("127.0.0.1", int(sys.argv[1]))
    body = json.dumps({"model": model, "messages": [{"role": "user", "content": prompt}]}).encode()
    own.connection.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    return json.load(own.connection.getresponse())["choices"][0]["message"]["content"]

def both(row):
    return call("judge", f"{row['input']} {row['target']} {call('agent', row['input'])}")

with ThreadPoolExecutor(int(sys.argv[2])) as pool:
    list(pool.map(both, map(json.loads, open("questions.jsonl"))))
"""

INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import model_graded_qa
from inspect_ai.solver import generate

@task
def quiz():
    judge = model_graded_qa(model="openai-api/local/judge")
    return Task(dataset=json_dataset("questions.jsonl"), solver=generate(), scorer=judge)
"""


def serve(listener, calls, busiest):
    inside, places = 0, asyncio.Semaphore(CONNECTIONS)

    async def talk(reader, writer):
        nonlocal inside
        try:
            while head := await reader.readuntil(b"\r\n\r\n"):
                length = int(head.lower().partition(b"content-length:")[2].split()[0])
                request = json.loads(await reader.readexactly(length))
                calls.value += 1
                inside += 1
                busiest.value = max(busiest.value, inside)
                async with places:
                    await asyncio.sleep(DELAY_SECONDS)
                inside -= 1
                writer.write(reply(request, calls.value))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def listen():
        await (await asyncio.start_server(talk, sock=listener)).serve_forever()

    asyncio.run(listen())


def reply(request, number):
    """A judge gives its verdict in the form that it was asked for: a reply with both forms has no readable one."""
    model, verdict = request["model"], "GRADE: C" if "GRADE" in str(request["messages"]) else "Verdict: pass"
    text = f"It matches the reference.\n{verdict}" if model == "judge" else f"The answer is {number}."
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    usage = {"prompt_tokens": 50, "completion_tokens": 10, "total_tokens": 60}
    body = {"id": "1", "object": "chat.completion", "created": 0, "model": model, "choices": [choice], "usage": usage}
    data = json.dumps(body).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%b" % (len(data), data)


class Bench:
    def __init__(self, inspect):
        listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        port, limit = str(listener.getsockname()[1]), str(CONNECTIONS)
        self.calls, self.busiest = multiprocessing.RawValue("i"), multiprocessing.RawValue("i")
        multiprocessing.Process(target=serve, args=(listener, self.calls, self.busiest), daemon=True).start()
        self.url = f"http://127.0.0.1:{port}/v1"
        ours = [sys.executable, "-m", "juryroom", "study", "run", "study.toml", "--workspace", "workspace"]
        self.sides = {"Juryroom": ours, "Bare client": [sys.executable, "-c", BARE, port, limit]}
        if inspect:
            options = ["--model", "openai-api/local/agent", "--max-connections", limit, "--display", "none"]
            self.sides["Inspect AI"] = [inspect, "eval", "quiz.py", *options]

    def measure(self, side, questions):
        """Seconds and megabytes."""
        with tempfile.TemporaryDirectory() as scratch:
            self.prepare(Path(scratch), questions)
            self.calls.value = self.busiest.value = 0
            environment = os.environ | {"LOCAL_BASE_URL": self.url, "LOCAL_API_KEY": "none"}
            started = time.monotonic()
            with Path(scratch, "output").open("w") as output:
                process = subprocess.Popen(self.sides[side], cwd=scratch, env=environment, stdout=output, stderr=output)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, megabytes = time.monotonic() - started, usage.ru_maxrss * 1024 / 1e6
            printed = Path(scratch, "output").read_text()
            if status or self.calls.value != 2 * questions or "no readable verdict" in printed:
                sys.exit(f"{side} made {self.calls.value} calls.\n{printed}")
        print(f"{side}: {seconds:.2f} s, {megabytes:.0f} MB, {self.busiest.value} calls at once", file=sys.stderr)
        return seconds, megabytes

    def prepare(self, folder, questions):
        rows = ({"id": f"q{n}", "input": f"What is {n} plus {n}?", "target": str(2 * n)} for n in range(questions))
        (folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        (folder / "quiz.py").write_text(INSPECT_TASK)
        (folder / "study.toml").write_text(
            'set = "quiz"\nquestions = "questions.jsonl"\nagents = ["openai/agent"]\njudges = ["openai/judge"]\n'
            f'base_url = "{self.url}"\nconcurrency = {CONNECTIONS}\n'
        )


def speed(bench, rounds):
    runs = [{side: bench.measure(side, 1000) for side in bench.sides} for _ in range(rounds)]
    seconds = {side: statistics.median(run[side][0] for run in runs) for side in bench.sides}
    print("| | Median time | Range | Against Juryroom | Peak memory |\n|---|---|---|---|---|")
    for side, median in seconds.items():
        times, sizes = zip(*(run[side] for run in runs), strict=True)
        spread = f"{min(times):.1f} to {max(times):.1f} s"
        print(f"| {side} | {median:.1f} s | {spread} | {median / seconds['Juryroom']:.2f} | {max(sizes):.0f} MB |")


def memory(bench):
    print("| Calls | Time | Peak memory |\n|---|---|---|")
    for questions in (1000, 10_000):
        seconds, megabytes = bench.measure("Juryroom", questions)
        print(f"| {2 * questions:,} | {seconds:.1f} s | {megabytes:.0f} MB |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--inspect", metavar="PATH", help="Inspect AI's command")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--memory", action="store_true", help="Juryroom alone, at 2,000 and 20,000 calls")
    given = parser.parse_args()
    # An installed package comes compiled, as Inspect AI does. A clone may not be.
    compileall.compile_dir(Path(juryroom.__file__).parent, quiet=1)
    memory(Bench(None)) if given.memory else speed(Bench(given.inspect), given.rounds)
