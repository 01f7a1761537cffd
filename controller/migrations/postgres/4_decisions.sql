-- The latest standing of each audited session. Times are microseconds since 1970.
CREATE TABLE audits (
    session   TEXT   NOT NULL, -- a hash of the harness and the session's id
    agent     TEXT   NOT NULL, -- the sender's pod or key, as proven
    namespace TEXT   NOT NULL,
    revision  BIGINT NOT NULL,
    time      BIGINT NOT NULL,
    urgency   BIGINT NOT NULL, -- 2 paused, 1 a remediation is pending, 0 nothing for a person to do
    item      TEXT   NOT NULL,
    PRIMARY KEY (session, agent)
);

CREATE INDEX audits_waiting ON audits (namespace) WHERE urgency > 0;

-- What people decided, and who.
CREATE TABLE decisions (
    id       TEXT   NOT NULL PRIMARY KEY,
    session  TEXT   NOT NULL,
    agent    TEXT   NOT NULL,
    revision BIGINT NOT NULL, -- of the standing that it answers
    time     BIGINT NOT NULL,
    state    TEXT   NOT NULL, -- waiting, delivered or lapsed
    body     TEXT   NOT NULL,
    UNIQUE (session, agent, revision)
);

CREATE UNIQUE INDEX decisions_waiting ON decisions (session, agent) WHERE state = 'waiting';
