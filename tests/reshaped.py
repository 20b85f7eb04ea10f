"""MTRAG and DevAI have layouts of their own. These give them as rows of ratings."""

import gzip
import json

# MTRAG's other figures are word overlaps and aggregates.
BY_PEOPLE = ("faithfulness", "naturalness", "appropriateness", "completeness")


def mtrag(folder, criteria=BY_PEOPLE):
    """`rl_f` and `rb_llm` are judges from 0 to 1, so each is a criterion of its own."""
    data = json.loads(gzip.decompress((folder / "human_evaluations.json.gz").read_bytes()))
    tasks = {task["task_id"]: task for task in data["tasks"]}
    documents = {document["document_id"]: document for document in data["documents"]}
    for answer in data["evaluations"]:
        task = tasks[answer["task_id"]]
        row = {
            "question_id": task["task_id"],
            "conversation": task["task_id"].partition("<::>")[0],
            "question": [{"role": one["speaker"], "content": one["text"]} for one in task["input"]],
            "reference": [one["text"] for one in task["targets"]],
            "agent": answer["model_id"],
            "answer": answer["model_response"],
            "passages": [
                {"id": one["document_id"], "text": documents[one["document_id"]]["text"]} for one in task["contexts"]
            ],
        }
        for criterion in criteria:
            for rater, rating in answer["annotations"][criterion].items():
                rest = {"rater": rater, "rater_kind": "human", "scale": "1-4", "value": rating["value"]}
                yield row | {"criterion": criterion} | rest
        for judge in ("rl_f", "rb_llm"):
            value = answer["annotations"][judge]["composite"]["value"]
            yield row | {
                "criterion": judge,
                "rater": judge,
                "rater_kind": "judge",
                "scale": "numeric 0-1",
                "value": value,
            }


def devai(folder):
    """One requirement is worded in two ways, so each takes the wording that it first has."""
    first = {}
    for line in gzip.decompress((folder / "judgments.jsonl.gz").read_bytes()).splitlines():
        record = json.loads(line)
        for one in record["requirements"]:
            yield {
                "question_id": record["task"],
                "question": first.setdefault(record["task"], record["query"]),
                "agent": record["agent"],
                "point": first.setdefault((record["task"], one["requirement_id"]), one["criteria"]),
                "rater": record["rater"],
                "rater_kind": "human" if record["rater"] == "human_as_a_judge" else "judge",
                "value": one["satisfied"],
            }


def write(rows, path):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path
