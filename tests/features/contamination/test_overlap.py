import bz2
import gzip
import json
import lzma
import random
import re
import time
import tracemalloc
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from juryroom import JuryroomError
from juryroom.domain.progress import ACTIVE
from juryroom.domain.scope import Scope
from juryroom.features.contamination import ngrams, overlap, scan
from juryroom.features.contamination.letters import Letters
from juryroom.files import corpus
from juryroom.frames import records
from pages import press, ran, show, words

LONG = "If Renée’s café sells 1,200 crêpes on the Straße each week, how many does it sell in a year of 52 weeks?"
SHORT = "Who painted the ceiling of the Sistine Chapel?"
ABSENT = "Which river runs through the three oldest towns of the valley before it reaches the northern sea?"
FILLER = "Nothing of note is said on this line.\n"


@pytest.fixture
def ask(workspace, file):
    def store(*asked):
        rows = [{"id": f"q{i}"} | ({"question": q} if isinstance(q, str) else q) for i, q in enumerate(asked)]
        workspace.import_questions(file("\n".join(map(json.dumps, rows)), "questions.jsonl"), "s")

    return store


@pytest.fixture
def look(workspace, file):
    return lambda content, name="c.txt": records(workspace.scan_corpus(file(content, name), "s").questions)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "corpus").mkdir()
    return tmp_path / "corpus"


def shrink(monkeypatch, block, piece):
    monkeypatch.setattr(corpus, "BLOCK_BYTES", block)
    monkeypatch.setattr(corpus, "PIECE_BYTES", piece)
    monkeypatch.setattr(scan, "REACH_BYTES", 200)


def marked(row):
    return [row["passage"][start:end] for start, end in row["marks"]]


def naive_words(text):
    plain = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in plain if not unicodedata.combining(c)))


def naive_counts(question, documents, n):
    """The distinct n-grams, and those that some row of whole words in one document spells."""
    own = naive_words(question)
    grams = {"".join(own[i : i + n]) for i in range(len(own) - n + 1)}
    grams = {gram for gram in grams or {"".join(own)} if len(gram.encode()) >= ngrams.FEWEST_LETTERS}
    spelt = {"".join(d[i : i + k]) for d in map(naive_words, documents) for i in range(len(d)) for k in range(4 * n)}
    return len(grams), len(grams & spelt)


@pytest.mark.parametrize("seed", range(8))
def test_the_scan_agrees_with_a_naive_one_whatever_the_size_of_its_blocks(seed, folder, monkeypatch):
    chance = random.Random(seed)
    n, alphabet = chance.choice([5, 8, 13]), "abnrtu12éßж"
    vocabulary = ["".join(chance.choices(alphabet, k=chance.randint(3, 7))) for _ in range(60)]
    asked = [chance.choices(vocabulary, k=chance.randint(4, 25)) for _ in range(8)]

    def document():
        copied = list(chance.choice(asked)[chance.choice([0, 0, 2]) : chance.choice([None, None, -3])])
        if copied and chance.random() < 0.5:
            at = chance.choice([0, -1, chance.randrange(len(copied))])
            copied[at] = chance.choice([f"x{copied[at]}", f"{copied[at]}é", f"{copied[at][0]}-\n{copied[at][1:]}"])
        gaps = [" ", " ", "\n", ", ", "’", " — ", "\\", '\t"', "😀", "_"]
        every = chance.choices(vocabulary, k=chance.randint(0, 30)) + copied + chance.choices(vocabulary, k=seed % 3)
        text = "".join(chance.choice([word, word.upper()]) + chance.choice(gaps) for word in every)
        return unicodedata.normalize(chance.choice(["NFC", "NFD"]), text)

    documents = [document() for _ in range(10)]
    lines = "\n".join(json.dumps({"x": [text]}, ensure_ascii=seed % 2) for text in documents).encode()
    (folder / "c.txt").write_bytes("".join(documents).encode())
    (folder / "c.jsonl").write_bytes(lines)
    (folder / "c.jsonl.gz").write_bytes(gzip.compress(lines))
    pq.write_table(pa.table({"text": documents}), folder / "c.parquet", row_group_size=3)
    shrink(monkeypatch, chance.randint(90, 300), chance.randint(300, 900))
    monkeypatch.setattr(ngrams, "_BATCH", 64)
    index = ngrams.Index([" ".join(own) for own in asked], [1] * len(asked), n)
    for path in folder.iterdir():
        found = scan.on_cores(index, list(corpus.pieces(path)), lambda read: None)
        whole = ["".join(documents)] if path.suffix == ".txt" else documents
        assert not found.problems and found.read >= 0.99 * path.stat().st_size
        counts = list(zip(index.counts(), index.counts(found.grams), strict=True))
        assert counts == [naive_counts(" ".join(own), whole, n) for own in asked]


def test_a_copy_is_found_with_its_line_at_every_distance_from_a_cut(folder, monkeypatch):
    shrink(monkeypatch, 128, 256)
    index = ngrams.Index([LONG], [1], 13)
    for before in range(140, 270, 3):
        (folder / "c.txt").write_bytes(("\n" * before + LONG + "\n" + FILLER * 25).encode())
        pieces = list(corpus.pieces(folder))
        found = scan.on_cores(index, pieces, lambda read: None)
        [row] = overlap._rows([overlap.Question("q", LONG)], [[("question", 0)]], index, pieces, found)
        assert found.grams.all() and row.detail["place"] == f"line {before + 1}" and marked(row.detail) == [LONG[:-1]]
        assert sum(found.text_bytes.values()) == (folder / "c.txt").stat().st_size


def test_equal_hashes_make_no_match(monkeypatch):
    monkeypatch.setattr(ngrams, "_hashes", lambda stream, starts, ends: np.zeros(len(starts), np.uint64))
    index = ngrams.Index([SHORT], [1], 13)
    assert len(index.search(Letters(SHORT.encode())).grams) == 1
    assert len(index.search(Letters(SHORT.replace("Chapel", "Chapal").encode())).grams) == 0


def test_every_format_gives_its_file_place_and_passage(ask, look, tmp_path):
    ask(LONG, SHORT, ABSENT)
    copy = LONG.upper().replace(" ", "\n", 3).replace("’", "'")
    text = FILLER * 2 + f"See: {copy} And {SHORT}"
    lines = "\n".join(json.dumps({"a": {"b": [one]}}) for one in ["", "😀", f"See:\t{copy} And {SHORT}"]).encode()
    nested = {
        "id": [1, 2, 3],
        "turns": [None, [], [{"n": 1, "said": copy}, None]],
        "notes": pa.array([[], None, [("k", SHORT)]], pa.map_(pa.string(), pa.string())),
        "source": pa.array(["web"] * 3).dictionary_encode(),
    }
    pq.write_table(pa.table(nested), tmp_path / "rows")
    files = {
        "a.txt": text,
        "wide.txt": text.encode("utf-16"),
        "marked.txt": text.encode("utf-8-sig"),
        "a.txt.bz2": bz2.compress(text.encode()),
        "a.txt.xz": lzma.compress(text.encode()),
        "no_extension": lines,
        "a.json.gz": gzip.compress(lines[:40]) + gzip.compress(lines[40:]),
        "a.jsonl.zst": corpus.zstd.compress(lines[:40]) + corpus.zstd.compress(lines[40:]),
        "a.parquet": (tmp_path / "rows").read_bytes(),
    }
    for name, content in files.items():
        long, short, absent = look(content, name)
        assert [(row["overlap"], row["flagged"]) for row in (long, short, absent)] == [(1, True), (1, True), (0, False)]
        assert (long["file"], long["place"]) == (name, "row 3" if name == "a.parquet" else "line 3")
        assert marked(long) == [copy[:-1]] and marked(short) == [SHORT[:-1]] and absent["passage"] is None


@pytest.mark.parametrize("encoding", ["windows-1251", "koi8-r", "utf-16le"])
def test_text_in_another_encoding_is_unreadable_until_that_is_named(workspace, ask, folder, cli, encoding):
    asked = "Какая река течёт через три самых старых города этой долины?"
    ask(asked, SHORT)
    (folder / "old.txt").write_bytes(f"{FILLER * 99}{asked}\n".encode(encoding))
    (folder / "marked.txt").write_bytes(SHORT.encode("utf-8-sig"))
    _, rows, errors = cli("overlap", folder, "--set", "s", "--json")
    assert [row["flagged"] for row in rows] == [False, True]
    assert re.search(r"Unreadable: old\.txt.*--encoding", errors)
    _, rows, errors = cli("overlap", folder, "--set", "s", "--json", "--encoding", encoding)
    assert [(row["flagged"], row["place"]) for row in rows] == [(True, "line 100"), (True, "line 1")]
    assert marked(rows[0]) == [asked[:-1]] and "Unreadable" not in errors


def test_a_stray_byte_ends_a_file_and_the_lines_before_it_are_searched(workspace, ask, file):
    ask(SHORT, ABSENT)
    found = workspace.scan_corpus(file(f"{SHORT}\n{FILLER * 999}".encode() + b"caf\xe9 au lait\n", "c.txt"), "s")
    assert list(found.questions.flagged) == [True, False] and "--encoding" in found.unreadable["c.txt"]


def test_the_fullest_copy_is_shown_and_a_changed_word_is_left_unmarked(ask, look):
    numbered = [f"word{number}" for number in range(40)]
    ask(" ".join(numbered))
    [row] = look(" ".join([*numbered[:14], FILLER * 9, *numbered[:20], "other", *numbered[21:]]))
    assert (row["found"], row["ngrams"], row["place"]) == (15, 28, "line 10")
    assert marked(row) == [" ".join(numbered[:20]), " ".join(numbered[21:])]


def test_a_very_short_question_is_neither_flagged_by_chance_nor_passed_unseen(workspace, ask, look):
    ask("Who wrote Hamlet?", "Who wrote Ulysses?", "2 + 2?", "What is 17 times 23?", "What is 18 times 24?")
    rows = look("We ask who wrote Hamlet. 2 + 2? What is 17 times 230? WHAT IS 18 TIMES 24")
    expected = [(1, None), (0, False), (None, None), (0, False), (1, True)]
    assert [(row["overlap"], row["flagged"]) for row in rows] == expected
    assert "by chance" in rows[0]["reason"] and "Not checked" in rows[2]["reason"]
    look(FILLER)
    assert [one.finding.status for one in workspace.corpus_scans("s")] == ["inconclusive"]


def test_a_set_with_nothing_to_look_for_is_not_checked(workspace, ask, file):
    ask("?", "2 + 2")
    assert workspace.scan_corpus(file(FILLER), "s").finding.status == "not checked"


def test_scripts_without_spaces(ask, look):
    chinese = "一个长方形的长是十二厘米宽是五厘米请问这个长方形的面积和周长分别是多少"
    thai = "ภูเขาที่สูงที่สุดในประเทศไทยชื่อว่าอะไร"
    ask(chinese, "日本で一番高い山はどこですか", "你好吗朋友", thai)
    rows = look(f"题目如下{chinese[:30]}呢。さて日本で、一番高い山はどこですかと聞く。他说你好吗朋友们 ถาม{thai}ครับ")
    assert [row["flagged"] for row in rows] == [True, True, None, True]
    assert (rows[0]["found"], rows[0]["ngrams"], marked(rows[0])) == (5, len(chinese) - 25, [chinese[:30]])


def test_shared_wording_neither_flags_a_set_nor_hides_a_copy(ask, look):
    preamble = "Answer the following question as briefly as you can, and give no reasons for your answer at all:"
    template = "According to the last census that was taken before the war, how many people lived in {}?"
    own = [SHORT, ABSENT, "Why is the sky blue?"]
    ask(*(f"{preamble} {one}" for one in own), *map(template.format, ["Lyon", "Graz", "Cork"]))
    rows = look(f"{preamble} What else? {SHORT} {template.format('Cork')} {template.format('Rome')}")
    assert [row["overlap"] for row in rows] == [1, 0, 0, 0, 0, 1]


def test_choices_and_context_count_only_where_the_text_is_not_telling(ask, look):
    stem = "Which of the following is true?"
    options = [[f"{planet} has two moons", f"{planet} has rings"] for planet in ("Mars", "Venus", "Saturn")]
    ask(
        *({"question": stem, "choices": own} for own in options),
        {"question": SHORT, "context": LONG},
        {"question": "Solve.", "context": LONG},
    )
    rows = look(f"{stem}\n(a) Mars has two moons\n(b) Mars has rings\n{stem} {options[1]} {LONG}")
    expected = [("choices", True), ("choices", True), ("question", None), ("question", False), ("context", True)]
    assert [(row["part"], row["flagged"]) for row in rows] == expected


def test_unreadable_files_are_named_and_the_rest_is_scanned(workspace, ask, folder, cli):
    ask(LONG, SHORT, ABSENT)
    noise = random.Random(0).randbytes(40_000)
    packed = (LONG + " " + noise.hex() * 4).encode()
    bad = {
        "cut.txt.gz": gzip.compress(packed)[:-999],
        "cut.txt.zst": corpus.zstd.compress(packed)[:-999],
        "cut.jsonl": b'{"text": "It ends in the mid',
        "empty.gz": b"",
        "false.gz": b"not gzip",
        "false.parquet": b"not Parquet",
        "noise.txt": noise,
        "paper": b"%PDF-1.7 and so on",
        "russian.txt": ("Это текст в старой кодировке" * 9).encode("cp1251"),
    }
    for name, content in (bad | {"good.txt": SHORT.encode(), "empty.txt": b"", ".hidden": noise}).items():
        (folder / name).write_bytes(content)
    (folder / "dangling").symlink_to(folder / "gone")
    (folder / "loop").symlink_to(folder)
    code, rows, errors = cli("overlap", folder, "--set", "s", "--json")
    assert code == 0
    assert [(r["id"], r["overlap"], r["flagged"]) for r in rows] == [("q0", 1, True), ("q1", 1, True), ("q2", 0, False)]
    assert set(re.findall(r"Unreadable: (\S+)\. ", errors)) == {*bad, "dangling"}
    assert "10 files could not be read" in errors
    assert cli("overlap", "--set", "s", "--json")[1] == rows

    for name in ("good.txt", "cut.txt.gz", "cut.txt.zst"):
        (folder / name).unlink()
    assert workspace.scan_corpus(folder, "s").finding.status == "inconclusive"
    with pytest.raises(JuryroomError, match=r"no text to scan.*noise\.txt"):
        workspace.scan_corpus(folder / "noise.txt", "s")
    assert [one.corpus for one in workspace.corpus_scans("s")] == ["corpus"]


def test_a_finding_follows_the_set_and_a_corpus_replaces_only_itself(workspace, ask, file, folder, cli):
    def statuses():
        return [(one.subject, one.status) for one in overlap.findings(workspace._database, Scope("s"))]

    ask(LONG)
    assert statuses() == [("", "not checked")]
    (folder / "c.txt").write_text(FILLER)
    for path in (file(LONG, "c.txt"), folder / "c.txt", folder / "c.txt"):
        workspace.scan_corpus(path, "s")
    assert statuses() == [("c.txt", "evidence"), ("corpus/c.txt", "no evidence")]
    ask(LONG, SHORT)
    assert statuses() == [("c.txt", "evidence"), ("corpus/c.txt", "inconclusive")]
    assert cli("check", "forget", "overlap", "C.txt", "--set", "s")[0] == 0
    ask(ABSENT, SHORT)
    assert statuses() == [("corpus/c.txt", "not checked")]


@pytest.mark.parametrize(
    ("options", "why"), [({"corpus": "gone"}, "no file"), ({"corpus": " "}, "no file"), ({"words": 2}, "from 4")]
)
def test_refusals(workspace, ask, file, options, why):
    ask(LONG)
    with pytest.raises(JuryroomError, match=why):
        workspace.scan_corpus(**{"corpus": file(LONG), "set_name": "s", "wait": False} | options)


def test_one_enormous_line_is_never_held_whole(file, monkeypatch):
    monkeypatch.setattr(corpus, "BLOCK_BYTES", 2**15)
    monkeypatch.setattr(scan, "_MOST_THREADS", 2)
    index, path = ngrams.Index([LONG], [1], 13), file(json.dumps({"text": FILLER * 400_000 + LONG}), "c.jsonl")
    tracemalloc.start()
    try:
        found = scan.on_cores(index, list(corpus.pieces(path)), lambda read: None)
        assert found.grams.all() and tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_a_cluster_gives_the_same_result(workspace, ask, folder, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    shrink(monkeypatch, 500, 2000)
    ask(LONG, SHORT, ABSENT)
    (folder / "a.txt").write_bytes((FILLER * 150 + LONG + FILLER * 150 + LONG).encode())
    (folder / "b.gz").write_bytes(gzip.compress(SHORT.encode()))
    (folder / "c.gz").write_bytes(b"not gzip")
    here = workspace.scan_corpus(folder, "s")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, processes=False, protocol="tcp", **options
    ) as local:
        there = workspace.scan_corpus(folder, "s", scheduler=local.scheduler_address)
    assert records(there.questions) == records(here.questions) and there.finding == here.finding
    assert there.questions.place[0] == "line 151" and list(there.unreadable) == ["c.gz"]


def test_the_page_scans_in_the_background_and_shows_a_passage_as_text(workspace, ask, file):
    ask(LONG, ABSENT)
    app = show("contamination", contamination="overlap")
    assert "No corpus has been scanned" in words(app)
    app.text_input(key="overlap_corpus").set_value("gone")
    assert "no file or folder" in words(press(app, "Scan"))
    app.text_input(key="overlap_corpus").set_value(str(file(f"<b>bold</b> {LONG}", "c.txt")))
    press(app, "Scan")
    while workspace.check_progress("overlap", "s").state in ACTIVE:
        time.sleep(0.05)
    drawn = "".join(element.proto.body for element in ran(app).get("html"))
    assert "Found 1 of 2 questions" in drawn and "&lt;b&gt;bold" in drawn and f">{LONG[:-1]}</ins>" in drawn
    assert "No corpus has been scanned" in words(press(app, "Forget this scan"))
