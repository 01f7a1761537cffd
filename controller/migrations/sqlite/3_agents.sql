-- Each agent's last report.
CREATE TABLE agents (
    id        TEXT   NOT NULL PRIMARY KEY,
    namespace TEXT   NOT NULL, -- as proven; '' outside Kubernetes
    account   TEXT   NOT NULL, -- whose token it has
    pod_uid   TEXT,
    seen      BIGINT NOT NULL, -- microseconds since 1970
    too_old   BIGINT NOT NULL,
    sender    TEXT   NOT NULL,
    report    TEXT   NOT NULL
);

CREATE INDEX agents_by_namespace ON agents (namespace);
