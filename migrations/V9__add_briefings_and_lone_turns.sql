-- The docs that were picked for a subagent's task, from the call that asks for the subagent until
-- its start. The task itself is not stored.
CREATE TABLE briefings (
    conversation TEXT NOT NULL, -- the CLI's id
    call         TEXT NOT NULL,
    at           INTEGER NOT NULL,
    paths        TEXT NOT NULL, -- one a line
    terms        TEXT NOT NULL, -- the task's search terms, one a line
    PRIMARY KEY (conversation, call)
) WITHOUT ROWID;

-- Nothing watches the screen of an agent without a supervisor, so whoever asks for its status
-- reads its transcript. This is "running" or "stopping" while that is needed, and else NULL.
ALTER TABLE sessions ADD COLUMN lone_turn TEXT;
