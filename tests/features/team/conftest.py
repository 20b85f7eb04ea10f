import pytest

SECRET = "zebrafish"


@pytest.fixture
def mixed(workspace, file):
    """Set `s`, with 40 questions, of which every fourth is private and has SECRET in each of its texts."""
    lines = ["question_id,question,reference,tags,agent,answer,criterion,rater,rater_kind,value,justification"]
    for i in range(40):
        word = SECRET if i % 4 == 0 else "plain"
        for agent in ("ant", "bee"):
            for judge, every in (("strict", 3), ("kind", 5)):
                texts = f"{word}{i},Which {word} {i}?,Ref {word},{word},{agent},{agent} says {word} {i}"
                lines.append(
                    f"{texts},c,{judge},judge,{int((i + len(agent) * (agent == 'ant')) % every > 0)},As {word}"
                )
    workspace.import_ratings(file("\n".join(lines)), "s")
    workspace.tag_questions([f"{SECRET}{i}" for i in range(0, 40, 4)], "s", split="private")
    return workspace


@pytest.fixture
def items(mixed):
    """The ids of the public items, and of the private ones."""
    every = mixed.disagreements("s", agreed=True)
    private = every.question_id.str.startswith(SECRET)
    return list(every["item"][~private]), list(every["item"][private])
