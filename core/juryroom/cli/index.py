"""Every command's name, and the feature whose cli.py holds it. `juryroom --help` needs nothing else."""

import textwrap

# By topic and then by feature. A command with subcommands is listed by its first word.
COMMANDS = {
    "Questions": {
        "sets": "sets questions tag archive restore history duplicates levels rubrics rubric templates template",
        "variants": "variants",
    },
    "Files": {"imports": "import export", "removal": "imports set"},
    "Runs": {
        "definitions": "models agent judge",
        "runs": "run runs status pause resume cancel calls study agents",
    },
    "Review": {
        "review": "disagreements queues show rule retract causes fix-reference",
        "labels": "draw drawn to-label label labels retract-label",
        "failures": "failures",
    },
    "Scores": {
        "scores": "scores panel compare comparisons rankings formality flips corrected",
        "report": "overview threats report",
    },
    "Judges": {
        "agreement": "agreement confusion leniency left-out self-agreement versus-people",
        "calibration": "gate set-threshold judge-errors spot-checks alternative-test",
        "biases": "biases probe-wording",
        "improving": "improve improvements improvement",
    },
    "Contamination": {
        "contamination": "overlap likelihood answer-order wording-gap check flags flagged-scores cutoffs set-cutoff "
        "window-scores private-split ask-canary template-scores",
    },
    "Validity": {"validity": "construct indicators goodhart population item-analysis"},
    "Study size": {"planning": "power pilot labels-needed"},
    "Team": {"people": "annotators annotator assign withdraw coverage round", "team": "live"},
    "Workspace": {"backups": "workspace", "demo": "demo reset-demo"},
}

FEATURE_OF = {
    word: feature for features in COMMANDS.values() for feature, words in features.items() for word in words.split()
}

_HELP = """\
Usage: juryroom [COMMAND] [--workspace DIR] [--json]

Can I trust this score? With no command, opens the studio.

The main job:
  import         Bring in questions, answers, ratings or another tool's results
  run            Have agents answer and judges rate
  disagreements  List the answers on which the judges differ
  rule           Settle one of them
  failures       List the answers that failed, to find out why
  scores         Each agent's score, with its interval
  compare        Whether one agent is better than another
  agreement      How far the raters agree
  report         Write the evidence as one HTML file
  demo           Open the studio on the demo

All commands:
{commands}

`juryroom COMMAND --help` lists a command's flags, and `juryroom studio --help`
the studio's. `juryroom completion` sets up the Tab key. `juryroom --version`."""


def help_text() -> str:
    topics = []
    for topic, features in COMMANDS.items():
        words = " ".join(features.values()).replace(" ", ", ")
        indents = f"  {topic:<15}", " " * 17
        topics.append(
            textwrap.fill(words, 80, initial_indent=indents[0], subsequent_indent=indents[1], break_on_hyphens=False)
        )
    return _HELP.format(commands="\n".join(topics))
