-- One row: what every replica seals tenants' cursors with, and the last `seq` from before they were sealed.
CREATE TABLE cursors (secret TEXT NOT NULL, plain_until BIGINT NOT NULL);
INSERT INTO cursors SELECT hex(randomblob(32)), COALESCE(MAX(seq), 0) FROM events;
