ALTER TABLE events ADD COLUMN pod     TEXT COLLATE "C"; -- the sender's, as proven
ALTER TABLE events ADD COLUMN outcome TEXT COLLATE "C"; -- of a contradiction: block, ask, warn or observed
ALTER TABLE events ADD COLUMN amount  BIGINT;           -- the allowed calls of a session-end, or the dropped events of a loss

CREATE INDEX events_by_pod     ON events (pod, time, seq)     WHERE pod IS NOT NULL;
CREATE INDEX events_by_outcome ON events (outcome, time, seq) WHERE outcome IS NOT NULL;

-- One row, which whoever changes `events` locks first. So events become visible in the order of `seq`.
CREATE TABLE ledger (
    head  BIGINT NOT NULL, -- the last `seq` that is in `tallies`
    bytes BIGINT NOT NULL  -- about what the events take up
);
INSERT INTO ledger VALUES (0, 0);

-- Verdicts by period, so that a chart reads no event.
CREATE TABLE tallies (
    breakdown TEXT COLLATE "C" NOT NULL, -- total, commitment or namespace
    scope     TEXT COLLATE "C" NOT NULL, -- a namespace, or '*' for all
    grain     BIGINT NOT NULL, -- the period's length in seconds: a minute, an hour or a day
    start     BIGINT NOT NULL, -- seconds since 1970
    item      TEXT COLLATE "C" NOT NULL, -- which commitment or namespace
    block     BIGINT NOT NULL,
    ask       BIGINT NOT NULL,
    warn      BIGINT NOT NULL,
    observed  BIGINT NOT NULL,
    allowed   BIGINT NOT NULL,
    latest    BIGINT NOT NULL, -- the `seq` of the last event counted
    PRIMARY KEY (breakdown, scope, grain, start, item)
);
CREATE INDEX tallies_by_end ON tallies ((start + grain));

CREATE TABLE namespaces (name TEXT COLLATE "C" PRIMARY KEY);

-- How far each output has got, and which replica is sending.
CREATE TABLE outputs (
    name    TEXT PRIMARY KEY,
    sent    BIGINT NOT NULL, -- a `seq`
    holder  TEXT   NOT NULL,
    expires BIGINT NOT NULL  -- seconds since 1970
);
