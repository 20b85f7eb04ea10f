"""The commands for questions, variants and rubrics."""

from argparse import Namespace
from dataclasses import asdict
from functools import partial

import pandas as pd

from juryroom.cli.output import note, pick, progress_bar, result, stored, table
from juryroom.cli.removals import confirmed
from juryroom.domain.diffs import marked
from juryroom.domain.scales import fold
from juryroom.errors import JuryroomError, counted, quoted
from juryroom.frames import records
from juryroom.jobs.job import ACTIVE
from juryroom.models.embedded import catalog
from juryroom.workspace import Workspace


def _questions(workspace: Workspace, a: Namespace) -> None:
    found = records(workspace.questions(a.set_name, **pick(a, "search", "tag", "split", "type", "archived")))
    rows = [
        {"id": row["id"], "question": quoted(row["question"]), "references": quoted(" | ".join(row["references"]), 30)}
        | {"type": row["type"], "split": row["split"], "tags": " | ".join(row["tags"]), "version": row["version"]}
        for row in found
    ]
    result(a.json, found, table(rows, "No question fits."))


def _tag(workspace: Workspace, a: Namespace) -> None:
    if bool(a.ids) == (a.search is not None):
        raise JuryroomError('Give either the questions\' ids or --search. --search "" takes every question.')
    ids = a.ids or list(workspace.questions(a.set_name, search=a.search).id)
    stored(a.json, workspace.tag_questions(ids, a.set_name, **pick(a, "add", "remove", "split")))


def _archive(workspace: Workspace, a: Namespace) -> None:
    summary = workspace.save_questions(pd.DataFrame(), a.set_name, archive=a.ids)
    result(a.json, {"archived": len(set(a.ids))}, summary.notes[0])


def _restore(workspace: Workspace, a: Namespace) -> None:
    stored(a.json, workspace.restore_questions(a.ids, a.set_name, version=a.version))


def _versions(a: Namespace, history: pd.DataFrame) -> None:
    lines = []
    for version in history.itertuples():
        lines.append(f"Version {version.version}  {version.created}".rstrip())
        lines += [f"  {name}: {marked(*texts)}" for name, texts in version.changes.items()]
    result(a.json, records(history), "\n".join(lines))


def _history(workspace: Workspace, a: Namespace) -> None:
    _versions(a, workspace.history(a.id, a.set_name))


def _duplicates(workspace: Workspace, a: Namespace) -> None:
    found = records(workspace.duplicates(a.set_name))
    rows = [
        {"id": row["id"], "like": row["other_id"], "similarity": f"{row['similarity']:.2f}"}
        | {"difference": marked(row["other_question"], row["question"])}
        for row in found
    ]
    result(a.json, found, table(rows, "No question is nearly the same as another."))


def _agents(workspace: Workspace, a: Namespace) -> None:
    agents = records(workspace.agents(a.set_name))
    result(a.json, agents, table(agents, "No agent has answered yet."))


def _levels(workspace: Workspace, a: Namespace) -> None:
    if a.levels or a.rename:
        rename = {fold(old): new for old, new in a.rename}
        typed = [entry.partition("=") for entry in a.levels]
        wanted = [(name, description if given else None) for name, given, description in typed]
        now = [rename.get(name, name) for name in workspace.levels(a.set_name).name]
        for line in workspace.save_levels(wanted or now, a.set_name, rename=rename):
            note(line)
    levels = records(workspace.levels(a.set_name))
    result(a.json, levels, table(levels, ""))


def _chosen(workspace: Workspace, a: Namespace) -> pd.DataFrame:
    return workspace.variants(a.set_name, ids=a.ids or None, levels=a.levels)


def _list_variants(workspace: Workspace, a: Namespace) -> None:
    found = _chosen(workspace, a)
    found = found[found.checks == "flagged"] if a.flagged else found
    lines = []
    for (key, question), rows in found.groupby(["id", "question"], sort=False):
        lines.append(f"{key}: {question}")
        for row in records(rows):
            state = ", ".join(filter(None, [row["state"], row["checks"]]))
            lines.append(f"  {row['level']} ({state}){row['text'] and ': '}{row['text']}")
            lines += [f"    ! {finding}" for finding in row["findings"]]
    result(a.json, records(found), "\n".join(lines) or "No variant fits.")


def _work_on_variants(workspace: Workspace, a: Namespace) -> None:
    with progress_bar() as show:
        if a.command == "variants check":
            progress = workspace.check_variants(a.set_name, wait=not a.background, on_progress=show)
        else:
            options = pick(a, "base_url", "key_variable", "send_private", "levels", "concurrency")
            progress = workspace.generate_variants(
                a.set_name,
                model=a.model or catalog.REWRITER,
                ids=a.ids or None,
                wait=not a.background,
                on_progress=show,
                **options,
            )
    if progress.state in ACTIVE:
        result(
            a.json, asdict(progress), "It goes on in the background. `juryroom variants progress` shows how far it is."
        )
        return
    drafts = workspace.variants(a.set_name).query("state == 'draft'")
    passed = (drafts.checks == "passed").sum()
    waiting = f"{counted(len(drafts), 'draft')} to decide on, of which {passed:,} passed the checks."
    result(a.json, asdict(progress), f"{progress.message}\n{waiting}" if progress.state == "done" else waiting)
    if progress.state != "done":
        raise JuryroomError(progress.message)


def _accept(workspace: Workspace, a: Namespace) -> None:
    drafts = _chosen(workspace, a).query("state == 'draft'")
    accepted = workspace.accept_variants(drafts if a.all else drafts[drafts.checks == "passed"], a.set_name)
    if left := len(drafts) - accepted:
        note(f"Left {counted(left, 'draft')} that did not pass the checks. --all accepts those too.")
    result(a.json, {"accepted": accepted, "left": left}, f"Accepted {counted(accepted, 'variant')}.")


def _reject(workspace: Workspace, a: Namespace) -> None:
    if not (a.ids or a.flagged):
        raise JuryroomError("Give the questions' ids, or --flagged for the drafts that failed a check.")
    wanted = "state == 'draft' and checks == 'flagged'" if a.flagged else "state in ('draft', 'accepted')"
    rejected = workspace.reject_variants(_chosen(workspace, a).query(wanted), a.set_name)
    result(a.json, {"rejected": rejected}, f"Rejected {counted(rejected, 'variant')}.")


def _write(workspace: Workspace, a: Namespace) -> None:
    workspace.accept_variants(pd.DataFrame([pick(a, "id", "level", "text")]), a.set_name)
    [row] = records(workspace.variants(a.set_name, ids=[a.id], levels=[a.level]))
    for finding in row["findings"]:
        note(finding)
    result(a.json, row, f"Stored the {row['level']} variant of {a.id}.")


def _variant_progress(workspace: Workspace, a: Namespace) -> None:
    now = workspace.variant_progress(a.set_name)
    words = (
        f"{now.state}: {now.done:,} of {counted(now.total, 'call')}. {now.message}" if now else "None has been started."
    )
    result(a.json, now and asdict(now), words)


def _stop_variants(workspace: Workspace, a: Namespace) -> None:
    workspace.stop_variants(a.set_name)
    result(a.json, {"set": a.set_name}, "It stops once any calls under way have ended.")


def _rubrics(workspace: Workspace, a: Namespace) -> None:
    rubrics = records(workspace.rubrics())
    result(a.json, rubrics, table([row | {"criteria": ", ".join(row["criteria"])} for row in rubrics], ""))


def _rubric(workspace: Workspace, a: Namespace) -> None:
    if a.delete and a.version is not None:
        raise JuryroomError("--delete takes every version of the rubric, so leave out --at.")
    if a.delete:
        confirmed(partial(workspace.delete_rubric, a.name), yes=a.yes, delete_backups=a.delete_backups)
        return
    if a.history:
        _versions(a, workspace.rubric_history(a.name))
        return
    criteria = workspace.rubric(a.name, version=a.version)
    lines = []
    for criterion in criteria:
        lines.append(f"{criterion['name']} ({criterion['scale']}): {criterion['description']}")
        lines += [f"  {value}: {meaning}" for value, meaning in criterion["levels"].items()]
        lines += [f"  Anchor for {anchor['value']}: {quoted(anchor['answer'], 100)}" for anchor in criterion["anchors"]]
    result(a.json, criteria, "\n".join(lines))


COMMANDS = {
    "questions": _questions,
    "tag": _tag,
    "archive": _archive,
    "restore": _restore,
    "history": _history,
    "duplicates": _duplicates,
    "agents": _agents,
    "levels": _levels,
    "variants list": _list_variants,
    "variants generate": _work_on_variants,
    "variants check": _work_on_variants,
    "variants accept": _accept,
    "variants reject": _reject,
    "variants write": _write,
    "variants progress": _variant_progress,
    "variants stop": _stop_variants,
    "rubrics": _rubrics,
    "rubric": _rubric,
}
