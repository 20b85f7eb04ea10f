"""The peak memory of a run whose agents hang, reply without end and trickle, beside a run whose agents behave.

python benchmarks/bad_replies.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from juryroom import Workspace

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from scripted import ScriptedServer, endless, trickling, usual

QUESTIONS, TIMEOUT = 9, 3
CODE = """
import time
def hangs(question): time.sleep(10**6)
def floods(question): return "word " * 20_000_000 if question == "Question 0?" else "gold"
def behaves(question): return "gold"
"""


def script(model, prompt):
    return {"endless": endless, "trickling": trickling}.get(model, lambda: usual("agent", prompt))()


def measure(folder, server, name, agents):
    questions = pd.DataFrame({"question": [f"Question {n}?" for n in range(QUESTIONS)], "reference": "gold"})
    Workspace(folder / name).save_questions(questions, "s")
    command = [sys.executable, "-m", "juryroom", "--workspace", folder / name, "run", "--set", "s", "--json"]
    command += ["--judge", "rule/exact", "--base-url", server.url, "--timeout", str(TIMEOUT)]
    command += [f"--agent={agent}" for agent in agents]
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=folder) as process:
        run = json.loads(process.stdout.read())
        # Linux gives the peak in kilobytes.
        megabytes = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    print(f"{name}: {run['state']}, {run['failed']} failed, {time.monotonic() - began:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, ScriptedServer() as scripted:
        os.environ["JURYROOM_HOME"], scripted.script, here = temporary, script, Path(temporary)
        (here / "bots.py").write_text(CODE, encoding="utf-8")
        measure(here, scripted, "well behaved", ["bots.py:behaves", "openai/agent"])
        measure(here, scripted, "hung, endless and trickling", ["bots.py:hangs", "openai/endless", "openai/trickling"])
        measure(here, scripted, "a function's 100 MB", ["bots.py:floods", "openai/agent"])
