"""How many real judge replies are read, and how many are misread.

    python benchmarks/verdicts.py FOLDER

FOLDER holds basse-es-summaries, nq301-correctness and pandalm-pairwise, each with its ratings.csv.gz.
Every second question of each source, in order of id, is held out: the reader was tuned on the others.
"""

import hashlib
import sys
from pathlib import Path

import pandas as pd

from juryroom.domain.scales import declared_scale
from juryroom.models.judges.replies import read_verdict
from juryroom.stats import mean_score

SCALES = {"basse-es-summaries": "1-5", "nq301-correctness": "pass/fail", "pandalm-pairwise": "pairwise"}

# Replies that state the verdict read here while the source records another (model-labelled). Each is a digest of
# the reply and that verdict, so any other mismatch counts as misread.
SOURCE_ERRORS = """
00456a 008b9e 00cde1 0141cc 0233f1 03bef6 03c9aa 057a36 06fa7f 07c97b 089e5d 08f4ff 09335e 0a7bfd 0ae97c 0cb9cf 0d10d9
0ea4ae 0eaa61 0ecd94 0ede24 10c7bb 1177e7 11a7e5 139631 1438cb 15e6e7 16adf8 19e444 19f9ab 1b2fe1 1ed9ad 1edd87 1fe64a
2022db 20b378 21e02d 240222 242047 242a6c 24fd43 278bcb 287286 2993e5 2a7053 2ac7ca 2bd502 2cff16 2d6c9b 2da1b3 2fe348
31faee 32a8fb 34d1c6 354889 366303 368e66 374106 381dcd 385f3e 39c268 3a052b 3a20e1 3b435f 3bc4eb 3c4462 3c7f18 3d0b28
3e52d0 3ebe3c 40190a 40f161 41a179 41da7d 423612 42a23a 44aa7e 44b3b7 44c359 44e3ab 45190f 466796 46e4b2 46ef0e 477099
482239 48fb63 4918bd 496072 4965c9 499981 4afedf 4b5845 4b8322 4c2620 4cc1ed 4f61bb 515671 51a8cd 51e0a1 52f4b0 53f823
5559dd 55adf8 56eaf9 5701f0 574779 574fd0 580b9f 595586 598dfd 5a3616 5bc94e 5c7e7d 5d1992 5d5018 5e195e 5f5096 5f5527
611abb 61334b 631646 634edf 63e8c4 646633 64bcb6 650d3b 678a73 67a9eb 6b2f38 6ba1da 6e136f 6e5d5a 6fa40e 7178d0 74157b
75b52a 779937 782ecb 78dd3f 799139 79c540 79dcd8 7bce53 7bcff0 7c65e6 7d8fb8 7e2a7b 7eb8ad 81d757 82b562 839d2d 849b39
84a00f 879d70 880d9f 89256d 893f51 8a1e8e 8b36d3 8c1f68 8d41db 8d5513 8e99ce 8e9c54 8eb38e 9029da 9137f1 91839b 91c865
947387 950d2a 952749 952fc6 96ab42 975025 97dad0 98d6d3 98db46 990905 99642f 99b0f6 9b1917 9b7f53 9ba100 9d9daf 9e06b6
9fa87c a031fd a2af8b a2b3e3 a5447b a55adf a98e37 a9e9ee a9f8d2 ac211e ad1164 af6adb af81e4 b15491 b16817 b177ab b255c5
b2bad1 b3b31f b40489 b44bde b4cb30 b58a99 b5c2b6 b6ef62 b7f9bb bb6767 bc4748 bd6dda be5f10 c01653 c076a3 c0e515 c0f955
c10440 c453d1 c4c7a6 c5bb55 c864f8 c867b3 c92662 cccd83 cdadd7 ce7ff9 ceb96b cf34d2 cf3d9d cf6b1c d06bd8 d0888f d1fc27
d26483 d28971 d2c910 d2d711 d2e5af d394ff d43263 d4e187 d5b8c8 d5cd1b d68a0e d6b96f d82143 d8d337 d959fc d95fa0 d9ae76
db5c16 dc9955 dcbc0f dd627d de08a4 de4180 df407a df7a33 dfb146 dfee6f e001f2 e10e87 e4c9c3 e5101c e5b70d e5ee0b e99fd7
ea22ab ea8f41 eb8fbc ec0b60 ec255a ed065b ee76d0 eeb015 eec18d ef7f44 f03283 f0a5d5 f0daf1 f145da f1b8b7 f1d1f1 f24a81
f33cd4 f388a9 f3f0fc f8899f f8b20b f95294 fae993 fb9d28 fbb872 fc1c0e fea4ba fef3f3
"""


def digest(reply, verdict):
    return hashlib.sha256(f"{verdict} {reply}".encode()).hexdigest()[:6]


def replies(folder, source):
    """One row per reply. NQ301 repeats a reply for each system that gave the same answer."""
    rows = pd.read_csv(Path(folder) / source / "ratings.csv.gz", dtype=str, keep_default_na=False)
    rows = rows[(rows.rater_kind == "judge") & (rows.justification != "")]
    if "answer_id" in rows:
        rows = rows.drop_duplicates(["answer_id", "rater"])
    scale, known = declared_scale(SCALES[source]), set(SOURCE_ERRORS.split())
    rows = rows.assign(source=source, verdict=[read_verdict(reply, scale) or "" for reply in rows.justification])
    rows["held_out"] = rows.question_id.isin(sorted(set(rows.question_id))[1::2])
    rows["read"] = rows.verdict != ""
    rows["differs"] = rows.read & (rows.verdict != rows.value)
    rows["misread"] = rows.differs & ~pd.Series(map(digest, rows.justification, rows.verdict), rows.index).isin(known)
    return rows


def share(flags):
    found = mean_score(flags.astype(float), rate=True)
    return "none read" if found.value is None else f"{found.value:.2%} ({found.low:.2%} to {found.high:.2%})"


def report(name, rows):
    read = rows[rows.read]
    errors = (read.differs & ~read.misread).sum()
    print(f"| {name} | {len(rows):,} | {share(rows.read)} | {share(read.differs)} | {errors} | {share(read.misread)} |")


def main(folder):
    every = pd.concat([replies(folder, source) for source in SCALES], ignore_index=True)
    print("| Replies | n | Read | Differs from the source | Source's errors | Misread |\n|---|---|---|---|---|---|")
    for (source, judge), rows in every.groupby(["source", "rater"]):
        report(f"{source.partition('-')[0]}, {judge}", rows)
    for (source, held_out), rows in every.groupby(["source", "held_out"]):
        report(f"{source.partition('-')[0]}, {'held-out' if held_out else 'tuning'} half", rows)
    # PandaLM records reasons apart from verdicts, and most reasons state none.
    pairs = every[every.source == "pandalm-pairwise"]
    report('pandalm, reasons that hold "better"', pairs[pairs.justification.str.contains(r"\bbetter\b")])
    report("All, tuning half", every[~every.held_out])
    report("All, held-out half", every[every.held_out])


if __name__ == "__main__":
    main(sys.argv[1])
