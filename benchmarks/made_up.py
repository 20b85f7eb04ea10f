"""A made-up study with a given number of ratings, for the load benchmarks.

Each question has two tags and two wordings. Five agents answer both, and five judges rate each answer on two criteria,
with a reason: a hundred ratings a question. Verdicts follow a hidden quality, which depends on the agent and the
question, so the raters mostly agree. Two people have labelled the same 100 drawn items, and 50 more wait for a label.
"""

import csv
import random
from itertools import product

from juryroom import Workspace

SET, AGENTS, JUDGES, PEOPLE = "study", 5, 5, ("Person 1", "Person 2")
CRITERIA = {"correct": lambda quality: int(quality > 0), "helpful": lambda quality: min(max(round(quality) + 3, 1), 5)}
HEADER = "question_id question reference tags formality variant agent answer criterion rater value justification"


def write(path, ratings):
    draw = random.Random(0)
    vocabulary = ["".join(draw.choices("abcdefghiklmnoprstué", k=draw.randint(2, 9))) for _ in range(5000)]

    def words(count):
        return " ".join(draw.choices(vocabulary, k=count))

    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER.split())
        for number in range(ratings // (2 * AGENTS * JUDGES * len(CRITERIA))):
            text, ease = words(12), draw.gauss()
            question = f"q{number}", f"{text}?", words(2), f"topic {draw.randrange(8)} | level {draw.randrange(3)}"
            wordings = ("original", f"{text}?"), ("casual", f"hey, {text}?")
            for wording, agent in product(wordings, range(AGENTS)):
                answer, quality = (f"agent{agent}", words(20)), ease + agent / 4 + draw.gauss()
                for (criterion, verdict), judge in product(CRITERIA.items(), range(JUDGES)):
                    value = verdict(quality + draw.gauss(0, 0.3 + judge / 8))
                    writer.writerow([*question, *wording, *answer, criterion, f"judge{judge}", value, words(15)])


def build(folder, ratings):
    """A folder that is there already is kept."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        write(file := folder.with_suffix(".csv"), ratings)
        workspace, where = Workspace(folder), {"set_name": SET, "criterion": "correct"}
        workspace.import_ratings(file, SET)
        file.unlink()
        workspace.draw(count=100, seed=0, **where)
        cases, draw = workspace.cases(list(workspace.drawn(**where)["item"]), **where), random.Random(0)
        for person in PEOPLE:
            workspace.label(person, {case.item: draw.choice(list(case.ratings.value)) for case in cases}, **where)
        workspace.draw(count=50, seed=0, **where)
    return folder
