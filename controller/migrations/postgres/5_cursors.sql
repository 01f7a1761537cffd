-- One row: what every replica seals tenants' cursors with, and the last `seq` from before they were sealed.
CREATE TABLE cursors (secret TEXT NOT NULL, plain_until BIGINT NOT NULL);
INSERT INTO cursors SELECT gen_random_uuid()::text || gen_random_uuid()::text, COALESCE(MAX(seq), 0) FROM events;
