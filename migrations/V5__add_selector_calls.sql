-- The calls to a language model that chooses docs. The question is not stored.
CREATE TABLE selector_calls (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    session      TEXT NOT NULL,
    conversation INTEGER NOT NULL,
    prompt       INTEGER NOT NULL,         -- a hash that tells one prompt from the next
    asked        TEXT NOT NULL,            -- an agent's name, or "openai"
    started_at   INTEGER NOT NULL,
    ended_at     INTEGER,
    outcome      TEXT NOT NULL,            -- "running", "answered", "failed", "refused" or "superseded"
    failure      TEXT,
    chosen       TEXT NOT NULL DEFAULT '', -- the paths that a background call chose, one a line
    delivery     TEXT                      -- the delivery that took them
);
CREATE INDEX selector_calls_by_session ON selector_calls (session);
CREATE INDEX selector_choices ON selector_calls (conversation) WHERE chosen != '';

-- A trigger also cleans up after a release that does not know the table.
CREATE TRIGGER remove_selector_calls AFTER DELETE ON sessions BEGIN
    DELETE FROM selector_calls WHERE session = old.id;
END;
