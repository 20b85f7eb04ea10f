"""The workspace's format: a list of migrations, numbered from 1. Add to it; never edit a released one.

There are no foreign keys, indexes or stored views: in DuckDB they block later changes to a table. Writers
take turns, so a check inside the writing block keeps ids unique. Long text is only ever appended, because
updating one cell rewrites its whole column.
"""

_NOW = "TIMESTAMP NOT NULL DEFAULT make_timestamp(epoch_us(now()))"

LEDGER = f"CREATE TABLE juryroom_migrations (number INTEGER NOT NULL, applied {_NOW})"

_FIRST_TABLES = f"""
CREATE SEQUENCE appended;

CREATE TABLE sets (id TEXT NOT NULL, name TEXT NOT NULL, created {_NOW});

-- One row per version; the highest version of a key is the current one.
CREATE TABLE questions (
    id TEXT NOT NULL, set_id TEXT NOT NULL, key TEXT NOT NULL, version INTEGER NOT NULL,
    position INTEGER NOT NULL, archived BOOLEAN NOT NULL, basis TEXT NOT NULL,
    text TEXT NOT NULL, "references" TEXT[] NOT NULL, choices TEXT[] NOT NULL, context TEXT NOT NULL,
    tags TEXT[] NOT NULL, created {_NOW}
);

-- Every wording of every question version, the original too. Equal wordings share an id across versions.
CREATE TABLE variants (id TEXT NOT NULL, question_id TEXT NOT NULL, level TEXT NOT NULL, text TEXT NOT NULL);

-- Agents, raters and criteria are versions under a key; name is unique in the set. Imported ones have no spec.
CREATE TABLE agents (
    id TEXT NOT NULL, set_id TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL,
    spec TEXT, created {_NOW}
);
CREATE TABLE raters (
    id TEXT NOT NULL, set_id TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL,
    spec TEXT, kind TEXT NOT NULL, created {_NOW}
);
CREATE TABLE criteria (
    id TEXT NOT NULL, set_id TEXT NOT NULL, key TEXT NOT NULL, name TEXT NOT NULL, position INTEGER NOT NULL,
    spec TEXT, scale_kind TEXT NOT NULL, scale_values TEXT[] NOT NULL, scale_inferred BOOLEAN NOT NULL,
    created {_NOW}
);

-- A failed call stays as a row with its cause as text; a later answer stands beside it.
CREATE TABLE answers (
    id TEXT NOT NULL, seq BIGINT NOT NULL DEFAULT nextval('appended'), set_id TEXT NOT NULL,
    variant_id TEXT NOT NULL, agent_id TEXT NOT NULL, repeat INTEGER NOT NULL, key TEXT NOT NULL,
    status TEXT NOT NULL, text TEXT NOT NULL,
    run_id TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER, created {_NOW}
);

-- One answer or a pair, under the question and references that its raters saw.
CREATE TABLE items (
    id TEXT NOT NULL, seq BIGINT NOT NULL DEFAULT nextval('appended'), set_id TEXT NOT NULL,
    question_id TEXT NOT NULL, variant_id TEXT NOT NULL, basis TEXT NOT NULL, key TEXT NOT NULL,
    answer_id TEXT NOT NULL, other_answer_id TEXT
);

-- Ratings and rulings are append-only: the highest seq counts.
CREATE TABLE ratings (
    seq BIGINT NOT NULL DEFAULT nextval('appended'),
    item_id TEXT NOT NULL, criterion_id TEXT NOT NULL, rater_id TEXT NOT NULL, shown_order TEXT NOT NULL,
    status TEXT NOT NULL, value TEXT, justification TEXT NOT NULL, selection TEXT,
    run_id TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER, created {_NOW},
    CHECK ((status = 'rated') = (value IS NOT NULL))
);

-- A row without a value retracts the ruling before it.
CREATE TABLE rulings (
    seq BIGINT NOT NULL DEFAULT nextval('appended'), item_id TEXT NOT NULL, criterion_id TEXT NOT NULL,
    value TEXT, note TEXT NOT NULL, submission TEXT NOT NULL, created {_NOW}
);

CREATE TABLE runs (
    id TEXT NOT NULL, set_id TEXT NOT NULL, number INTEGER NOT NULL, plan TEXT NOT NULL,
    concurrency INTEGER NOT NULL, created {_NOW}
);
CREATE TABLE run_items (run_id TEXT NOT NULL, item_id TEXT NOT NULL);
CREATE TABLE run_progress (
    run_id TEXT NOT NULL, state TEXT NOT NULL, message TEXT NOT NULL, done INTEGER NOT NULL,
    total INTEGER NOT NULL, failed INTEGER NOT NULL, no_verdict INTEGER NOT NULL,
    seconds_left DOUBLE, download DOUBLE, updated {_NOW}
);
"""

_AUTHORING = f"""
-- written is an ISO date, as precise as it is known: 2024, 2024-03 or 2024-03-05.
ALTER TABLE questions ADD COLUMN source TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN written TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN private BOOLEAN NOT NULL DEFAULT false;

-- A set's formality levels, in order. The highest seq counts; a set with no row has the default levels.
-- Other tables hold a level's key, which is its first name, so a new name changes no id.
CREATE TABLE levels (
    seq BIGINT NOT NULL DEFAULT nextval('appended'), set_id TEXT NOT NULL,
    keys TEXT[] NOT NULL, names TEXT[] NOT NULL, descriptions TEXT[] NOT NULL, created {_NOW}
);

-- What became of each proposed rewording of the text `original`. Only the table variants feeds a run.
CREATE TABLE drafts (
    seq BIGINT NOT NULL DEFAULT nextval('appended'), set_id TEXT NOT NULL, key TEXT NOT NULL, level TEXT NOT NULL,
    original TEXT NOT NULL, state TEXT NOT NULL, text TEXT NOT NULL, author TEXT NOT NULL, created {_NOW}
);

-- id is the digest of an original and its rewording. The shares are null if the texts were too long to check.
CREATE TABLE entailments (id TEXT NOT NULL, set_id TEXT NOT NULL, forward DOUBLE, backward DOUBLE);

-- The user's rubrics, which all sets share. One row per version; criteria is JSON.
CREATE TABLE rubrics (name TEXT NOT NULL, version INTEGER NOT NULL, criteria TEXT NOT NULL, created {_NOW});
"""

_CALLS = f"""
-- Saved agents and judges, which all sets share. One row per version; definition and spec are JSON.
CREATE TABLE saved_models (
    name TEXT NOT NULL, role TEXT NOT NULL, version INTEGER NOT NULL, definition TEXT NOT NULL, spec TEXT NOT NULL,
    archived BOOLEAN NOT NULL DEFAULT false, created {_NOW}
);

-- One row each time that an agent or a judge was called, failed or not. An agent's call has a variant and a
-- repeat, and a judge's an item, a criterion and an order. steps is JSON; cost is US dollars, null if unknown.
CREATE TABLE calls (
    seq BIGINT NOT NULL DEFAULT nextval('appended'), run_id TEXT NOT NULL, member_id TEXT NOT NULL,
    question TEXT NOT NULL, variant_id TEXT, repeat INTEGER, item_id TEXT, criterion_id TEXT, shown_order TEXT,
    status TEXT NOT NULL, cause TEXT, steps TEXT NOT NULL,
    input_tokens INTEGER, output_tokens INTEGER, cost DOUBLE, seconds DOUBLE, created {_NOW}
);

-- JSON: how a run is carried out, as against what it is to do.
ALTER TABLE runs ADD COLUMN settings TEXT NOT NULL DEFAULT '{{}}';
ALTER TABLE run_progress ADD COLUMN cost DOUBLE;
"""

_SEQ = "seq BIGINT NOT NULL DEFAULT nextval('appended')"

_AUDITS = f"""
-- Set only on a label given here. seen: the person had seen other verdicts on the item. revealed: they were shown
-- them straight afterwards. Such a label may have the status retracted, which takes back the one before it.
ALTER TABLE ratings ADD COLUMN seen BOOLEAN;
ALTER TABLE ratings ADD COLUMN revealed BOOLEAN;
ALTER TABLE ratings ADD COLUMN draw_id TEXT;
ALTER TABLE ratings ADD COLUMN submission TEXT;
ALTER TABLE rulings ADD COLUMN cause TEXT NOT NULL DEFAULT '';
ALTER TABLE rulings ADD COLUMN annotator TEXT NOT NULL DEFAULT '';

-- A draw freezes the items that no earlier draw of the criterion holds. judges are the ids of its other raters.
CREATE TABLE draws (
    id TEXT NOT NULL, criterion_id TEXT NOT NULL, number INTEGER NOT NULL, run_id TEXT, seed BIGINT NOT NULL,
    rule TEXT NOT NULL, judges TEXT[] NOT NULL, looks INTEGER[] NOT NULL, created {_NOW}
);

-- Its whole population. rank is the shuffled place in the stratum; verdicts are those of the draw's judges then.
CREATE TABLE draw_items (
    draw_id TEXT NOT NULL, item_id TEXT NOT NULL, question TEXT NOT NULL, stratum TEXT NOT NULL,
    rank INTEGER NOT NULL, verdicts TEXT[] NOT NULL
);

-- The items served, by position. purpose is validation, spot-check or imported. probability is the share of the
-- item's stratum that had been picked once its batch was.
CREATE TABLE picks (
    criterion_id TEXT NOT NULL, position INTEGER NOT NULL, draw_id TEXT NOT NULL, item_id TEXT NOT NULL,
    purpose TEXT NOT NULL, probability DOUBLE NOT NULL, created {_NOW}
);

-- In the next four tables the highest seq counts. All sets share the annotators.
CREATE TABLE thresholds ({_SEQ}, criterion_id TEXT NOT NULL, kappa DOUBLE NOT NULL, created {_NOW});
CREATE TABLE annotators (
    {_SEQ}, name TEXT NOT NULL, field TEXT NOT NULL, experience TEXT NOT NULL,
    archived BOOLEAN NOT NULL DEFAULT false, created {_NOW}
);
CREATE TABLE assignments (
    {_SEQ}, criterion_id TEXT NOT NULL, item_id TEXT NOT NULL, annotator TEXT NOT NULL,
    withdrawn BOOLEAN NOT NULL DEFAULT false, created {_NOW}
);
CREATE TABLE round_scores (
    {_SEQ}, round_id TEXT NOT NULL, annotator TEXT NOT NULL, place INTEGER NOT NULL, value TEXT, note TEXT NOT NULL,
    created {_NOW}
);

-- A calibration round. examples is JSON. Its scores are practice, and never ratings.
CREATE TABLE rounds (
    id TEXT NOT NULL, criterion_id TEXT NOT NULL, number INTEGER NOT NULL, examples TEXT NOT NULL, created {_NOW}
);

-- An attempt to improve a judge: a row each time that its state changes. report is JSON.
CREATE TABLE improvements (
    {_SEQ}, number INTEGER NOT NULL, set_id TEXT NOT NULL, criterion_id TEXT NOT NULL, judge TEXT NOT NULL,
    state TEXT NOT NULL, report TEXT NOT NULL, created {_NOW}
);

-- The questions, by a digest of their text, that cannot validate a version of this judge that came after the row.
CREATE TABLE tuned_on (judge TEXT NOT NULL, question TEXT NOT NULL, created {_NOW});
"""

_EVIDENCE = f"""
-- What the user has stated about a set, or with an empty set_id about all sets: a construct, a production mix, a
-- model's cutoff, a template. value is JSON. The highest seq counts, and a row without a value withdraws it.
CREATE TABLE statements (
    {_SEQ}, set_id TEXT NOT NULL, topic TEXT NOT NULL, name TEXT NOT NULL, value TEXT, created {_NOW}
);

-- The values of an independent indicator, under the digest that its statement names. question is empty where a value
-- is the agent's as a whole, and need not be one of the set's.
CREATE TABLE indicator_values (id TEXT NOT NULL, agent TEXT NOT NULL, question TEXT NOT NULL, value DOUBLE NOT NULL);

-- One finished check for contamination. subject is its corpus or model; report is JSON. The highest seq counts.
CREATE TABLE checks (
    {_SEQ}, set_id TEXT NOT NULL, kind TEXT NOT NULL, subject TEXT NOT NULL, report TEXT, created {_NOW}
);

-- What it found on each question, as the question then was. flagged is null where it could not tell; detail is JSON.
CREATE TABLE check_rows (
    check_seq BIGINT NOT NULL, question TEXT NOT NULL, basis TEXT NOT NULL, flagged BOOLEAN, detail TEXT NOT NULL
);

-- A question that was about to be sent to a model, where no row of calls says so.
CREATE TABLE exposures (
    set_id TEXT NOT NULL, question TEXT NOT NULL, provider TEXT NOT NULL, model TEXT NOT NULL, purpose TEXT NOT NULL,
    created {_NOW}
);
"""

_UNDOING = f"""
-- An import is one transaction, so its rows are those with its time of creation, and the items with a seq between
-- since and its own. altered is JSON: the columns of raters and criteria that it changed, before and after.
-- repeats: the file also had rows that were stored already.
CREATE TABLE imports (
    {_SEQ}, since BIGINT NOT NULL, set_id TEXT NOT NULL, number INTEGER NOT NULL, kind TEXT NOT NULL,
    source TEXT NOT NULL, summary TEXT NOT NULL, altered TEXT NOT NULL, repeats BOOLEAN NOT NULL,
    undone BOOLEAN NOT NULL DEFAULT false, created {_NOW}
);

-- A row each time that rows were deleted. Caches count them, since a table may grow back to its old size.
CREATE TABLE removals (created {_NOW});
"""

_TRANSCRIPTS = """
-- history is JSON, as domain/messages.py writes it. points and weights are the checklist.
ALTER TABLE questions ADD COLUMN history TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN turns TEXT[] NOT NULL DEFAULT [];
ALTER TABLE questions ADD COLUMN points TEXT[] NOT NULL DEFAULT [];
ALTER TABLE questions ADD COLUMN weights DOUBLE[] NOT NULL DEFAULT [];
ALTER TABLE questions ADD COLUMN reference_material TEXT NOT NULL DEFAULT '';
ALTER TABLE questions ADD COLUMN conversation TEXT NOT NULL DEFAULT '';

-- An item with a point is one answer held against that point of its question's checklist.
ALTER TABLE items ADD COLUMN point TEXT NOT NULL DEFAULT '';

-- messages is JSON, and empty for one plain reply. text stays the final text. cost is US dollars, null if unknown.
-- For transcripts under 16 kB DuckDB would choose a compression that takes five times as long and three times the room.
ALTER TABLE answers ADD COLUMN messages TEXT NOT NULL DEFAULT '' USING COMPRESSION zstd;
ALTER TABLE answers ADD COLUMN cost DOUBLE;
ALTER TABLE answers ADD COLUMN seconds DOUBLE;

-- An answer takes its cost, its time and its uses of tools from the call that gave it, and keeps its id.
UPDATE answers SET cost = call.cost, seconds = call.seconds, messages = if(len(used) = 0 OR call.failed, '', to_json(
    flatten(list_transform(used, lambda step, n: [
        json_object('role', 'assistant', 'calls', [[step->>'name', coalesce(step->>'arguments', ''), 'call_' || n]]),
        json_object(
            'role', 'tool', 'text', coalesce(step->>'reply', step->>'$.errors[0]', ''), 'name', step->>'name',
            'call_id', 'call_' || n, 'error', json_exists(step, 'errors')
        )
    ])) || [json_object('role', 'assistant', 'text', answers.text)]
)::TEXT)
FROM (
    SELECT run_id, member_id, variant_id, repeat, status = 'failed' AS failed, cost, seconds, list_filter(
        json_extract(if(json_valid(steps), steps, '[]'), '$[*]'),
        lambda step: (step->>'kind') = 'tool' AND (step->>'name') != 'submit'
    ) AS used
    FROM calls WHERE repeat IS NOT NULL
    QUALIFY seq = max(seq) OVER (PARTITION BY run_id, member_id, variant_id, repeat, status = 'failed')
) call
WHERE call.run_id = answers.run_id AND member_id = agent_id AND call.variant_id = answers.variant_id
    AND call.repeat = answers.repeat AND call.failed = (answers.status = 'failed');
"""

MIGRATIONS = [_FIRST_TABLES, _AUTHORING, _CALLS, _AUDITS, _EVIDENCE, _UNDOING, _TRANSCRIPTS]
