import gc
import ipaddress
import json
import os
import shutil
import socket
from pathlib import Path

import pytest
from hypothesis import settings

from juryroom import Workspace
from juryroom.cli import main
from juryroom.stats import resampling
from juryroom.store.database import FILE_NAME
from juryroom.store.file import _SETTINGS, File
from scripted import ScriptedServer

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_finish():
    """The libraries are loaded by now. Otherwise each collection of garbage would search all their objects again."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000, 20)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def isolated(request, monkeypatch, tmp_path):
    """No test sees the user's workspace or keys, or looks up any host but this one."""
    monkeypatch.setenv("JURYROOM_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("JURYROOM_HOME", str(tmp_path / "home"))
    for name in [name for name in os.environ if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    outside = []
    look_up = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "localhost" and not (host[0].isdigit() and ipaddress.ip_address(host).is_loopback):
            outside.append(host)
            raise OSError(f"the tests may not contact {host}")
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield
    assert outside == []


@pytest.fixture(autouse=True)
def one_thread_for_small_tables(request, monkeypatch):
    """Side by side, tests spend nearly half their time on DuckDB's threads waiting for each other.

    The store's own tests, those on real data, and other processes keep all threads, and so can show a wrong order.
    """
    if request.path.parent.name != "store" and "shared" not in request.fixturenames:
        monkeypatch.setitem(_SETTINGS, "threads", 1)


@pytest.fixture(scope="session")
def new_file(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("new")).path / FILE_NAME


@pytest.fixture(autouse=True)
def copied_when_new(request, monkeypatch, new_file):
    """Making the tables afresh would take a tenth of the suite's time. The store's own tests do make them.

    Only a test's first workspace is a copy, since two copies would count as the same one for consent.
    """
    create = File.create

    def copy_once(file):
        shutil.copyfile(new_file, file.path)
        monkeypatch.setattr(File, "create", create)

    if request.path.parent.name != "store":
        monkeypatch.setattr(File, "create", copy_once)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def small_models():
    """The smallest embedded models' folders, downloaded if need be. Set up before `isolated` closes the network."""
    pytest.importorskip("torch", reason="needs the embedded extra")
    from juryroom import JuryroomError
    from juryroom.models import specs
    from juryroom.models.embedded import hub

    names = {"embedded/smollm2-135m": "agent", "embedded/nli": "judge", "embedded/google/flan-t5-small": "judge"}
    try:
        return {name: hub.fetch(specs.parse(name, role), lambda *_: None) for name, role in names.items()}
    except JuryroomError as error:
        pytest.skip(f"needs the embedded models: {error}")


@pytest.fixture
def few_resamples(monkeypatch):
    """For simulations, and for tests that look only at estimates."""
    monkeypatch.setattr(resampling, "RESAMPLES", 400)


@pytest.fixture
def workspace():
    return Workspace()


@pytest.fixture
def file(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        yield scripted


@pytest.fixture
def cli(capsys):
    """Run a command; gives its exit code, standard output (parsed after --json) and standard error."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as ended:
            code = ended.code
        out, err = capsys.readouterr()
        return code, json.loads(out) if "--json" in arguments and out else out, err

    return run


@pytest.fixture
def votes(workspace, file):
    """Import one answer per question, with each rater's verdicts; None is a reply with no verdict."""

    def load(set_name="s", scale=None, **raters):
        lines = ["question_id,question,reference,agent,answer,criterion,rater,rater_kind,value,justification"]
        for rater, values in raters.items():
            kind = "human" if rater.startswith("person") else "judge"
            lines += [
                f"q{i},Question {i}?,Reference {i},bot,Answer {i},c,{rater},{kind},{'' if v is None else v},Why {rater}"
                for i, v in enumerate(values)
            ]
        return workspace.import_ratings(file("\n".join(lines)), set_name, scale=scale)

    return load
