"""The kinds of saved agents and judges, and their settings, for validation, the form and the command's help."""

import json
import re

from juryroom.models.rules import RULES, TOOL, TOOL_HELP
from juryroom.models.specs import Role

PLACEHOLDER = "$question"
MESSAGES_PLACEHOLDER = "$messages"
BODY = json.dumps({"question": PLACEHOLDER})
CONVERSATION_BODY = json.dumps({"question": PLACEHOLDER, "messages": MESSAGES_PLACEHOLDER})
EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
MODEL_SETTINGS = (
    "model", "base_url", "key_variable", "temperature", "max_tokens", "reasoning_effort", "input_price", "output_price"
)  # fmt: skip
# A template or a system prompt that is only such a name stands for that file's text.
PROMPT_FILE = re.compile(r"[\w./\\~:-]+\.(txt|md|j2|jinja2?|prompt|tmpl)", re.IGNORECASE)
READING = ("verdict_field", "verdict_pattern", "verdict_map")

# For each kind, the settings that it must have and those that it may.
KINDS: dict[Role, dict[str, tuple[tuple[str, ...], tuple[str, ...]]]] = {
    "agent": {
        "direct": (("model",), ("instructions", *MODEL_SETTINGS)),
        "chain-of-thought": (("model",), ("instructions", *MODEL_SETTINGS)),
        "react": (("model", "tools"), ("instructions", "max_steps", *MODEL_SETTINGS)),
        "dspy-program": (("model", "program"), ("function", "answer_field", *MODEL_SETTINGS)),
        "function": (("function",), MODEL_SETTINGS),
        "endpoint": (("url",), ("body", "answer_field", "key_variable")),
    },
    "judge": {
        "rubric": (("model",), ("instructions", "reference", *MODEL_SETTINGS)),
        "template": (("model", "template"), ("system", *READING, *MODEL_SETTINGS)),
        "function": (("function",), MODEL_SETTINGS),
        **dict.fromkeys(RULES, ((), ())),
        "numeric": ((), ("tolerance",)),
        "regex": (("pattern",), ()),
        TOOL: ((), ("called", "not_called")),
        "panel": (("judges",), ()),
    },
}

# A label and a sentence.
KIND_HELP = {
    "direct": ("Direct", "A model answers in one request."),
    "chain-of-thought": ("Chain of thought", "A model reasons first. Only its final answer is judged."),
    "react": ("ReAct with tools", "A model uses your tools in turns, and then answers."),
    "dspy-program": ("Saved DSPy program", "A program that you saved, run on the model that you name."),
    "function": ("Python function", "It gets the question or the messages. A judge also gets the answer."),
    "endpoint": ("HTTP endpoint", "Each question is posted to your server as JSON."),
    "rubric": ("Model", "A model reads the rubric and its anchors. It sees a pair in both orders."),
    "template": ("Your own prompt", "It is sent word for word, with names such as {question} and {answer} filled in."),
    **{rule: (f"Rule: {rule}", about) for rule, about in RULES.items()},
    TOOL: ("Rule: tool use", TOOL_HELP),
    "panel": ("Panel", "Several judges vote. A tie is shared between the tied verdicts."),
}

# A label, an example and a sentence.
SETTING_HELP = {
    "model": ("Model", "", "PROVIDER/MODEL, a built-in model, or a model's folder"),
    "instructions": ("Instructions", "", "An agent's system prompt, or guidance added to a judge's rubric"),
    "template": (
        "Prompt",
        "Question: {question}\nReference: {reference}\nAnswer: {answer}\n\nEnd with Verdict: pass or Verdict: fail.",
        "The user message. Filled in: {question}, {answer}, {reference}, {transcript}, {conversation}, {passages}, "
        "{point}, {criterion}, and for a pair {answer_a} and {answer_b}",
    ),
    "system": ("System prompt", "", "The template's system prompt, if it has one"),
    "verdict_field": ("JSON field", "result.grade", "Where the verdict is in a reply's JSON"),
    "verdict_pattern": ("Pattern", r"GRADE: (\w+)", "A regular expression whose group is the verdict"),
    "verdict_map": ("What its words mean", "GOOD=pass, BAD=fail", "Each thing that it may say, and the verdict for it"),
    "tools": ("Tools", "calculator\ntools.py:search", "calculator, or FILE.py:NAME for a function with a docstring"),
    "max_steps": ("Most turns", "10", "The turns before it must answer"),
    "program": ("Program", "program.json", "A JSON state, or a folder saved with save_program=True, which runs code"),
    "function": ("Function", "bot.py:answer", "FILE.py:NAME. For a saved program, the class that its state belongs to"),
    "url": ("Address", "http://localhost:8000/ask", "Where each question is posted"),
    "body": ("Request body", BODY, f"JSON with {PLACEHOLDER} inside a string, or the string {MESSAGES_PLACEHOLDER}"),
    "answer_field": ("Answer field", "answer", "Where the answer is, such as answer or choices.0.text"),
    "reference": ("Show it the reference answers", "", "Without them it relies on its own knowledge"),
    "tolerance": ("Tolerance", "0.01 or 1%", "How far the answer's number may be from the reference"),
    "pattern": ("Pattern", r"ANSWER: (\w+)", "It must be found; with a group, the group must equal a reference"),
    "called": (
        "Must be called",
        'search\nbook(city="Oslo")',
        "A tool's name, or a call with the arguments it must have",
    ),
    "not_called": ("Must not be called", "cancel", "A tool's name, or a call with the arguments that it must not have"),
    "judges": ("Judges", "", "Saved judges, built-in ones or PROVIDER/MODEL"),
    "base_url": ("Your own server", "http://localhost:11434/v1", "An OpenAI-compatible server for an openai/ model"),
    "key_variable": ("Key's variable", "MY_API_KEY", "The name of the environment variable with the key, not the key"),
    "temperature": ("Temperature", "", "Default: an agent's model's own, and 0 for a judge"),
    "max_tokens": ("Max tokens", "", "The longest reply, with any hidden reasoning"),
    "reasoning_effort": ("Reasoning effort", "", f"For a reasoning model: {', '.join(EFFORTS)}"),
    "input_price": ("Input price", "US$ per million", "US dollars for a million tokens read. Default: the list price"),
    "output_price": ("Output price", "US$ per million", "US dollars for a million tokens written"),
    "revision": ("Revision", "", "Any text. Change it when something that Juryroom cannot see has changed"),
}


def settings_of(role: Role, kind: str) -> list[str]:
    needed, optional = KINDS[role][kind]
    return list(dict.fromkeys([*needed, *optional, *(() if kind == "panel" else ("revision",))]))
