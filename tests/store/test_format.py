"""What users have stored depends on these values. To change one, add a migration that converts the data."""

from juryroom.models import specs
from juryroom.records import Outcome, Question, digest
from juryroom.store.answers import Answer, Item
from juryroom.store.migrations import MIGRATIONS


def test_released_migrations_are_never_edited():
    assert [digest(migration.split()) for migration in MIGRATIONS] == ["7d60c0b297bcd0fe"]


def test_ids_come_out_as_they_were_stored():
    question = Question("k", "Text?", ("b", "a"), ("a", "b"), "Context", ("t",), {"formal": "Pray?"})
    answer = Answer(question.variant_id("formal"), "agent", 1, Outcome("answered", "Yes"))
    item = Item("version", answer.variant_id, question.basis, answer.id)
    assert (answer.variant_id, question.basis) == ("7daccd81397d474b", "4e42fc8f38edf8cd")
    assert (answer.id, item.id) == ("dcb16da121748262", "551625b57c912922")


def test_a_models_identity_has_only_the_settings_that_were_given():
    stored = {"name": "openai/x", "kind": "served", "source": "openai/x", "prompts": specs.PROMPTS}
    assert specs.parse("openai/x", "agent").to_json() == stored
