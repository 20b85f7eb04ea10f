import pytest


@pytest.fixture
def graded(workspace, file, few_resamples):
    """Import {agent: a verdict for each question}; a dot is no answer. `tags` has each question's."""

    def load(agents, tags=None, scale="pass/fail"):
        lines = ["question_id,question,tags,agent,answer,criterion,rater,rater_kind,value"]
        lines += [
            f"q{i},Question {i}?,{tags[i] if tags else ''},{agent},{agent} says {i},c,judge,judge,{value}"
            for agent, values in agents.items()
            for i, value in enumerate(values)
            if value != "."
        ]
        workspace.import_ratings(file("\n".join(lines)), "s", scale=scale)

    return load
