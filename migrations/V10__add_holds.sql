-- JSON: the code that a conversation has changed, the steps that it has run, and its open holds.
ALTER TABLE conversations ADD COLUMN progress TEXT NOT NULL DEFAULT '';

-- The calls that were held once.
CREATE TABLE holds (
    delivery TEXT PRIMARY KEY,
    session  TEXT NOT NULL,
    at       INTEGER NOT NULL,
    action   TEXT NOT NULL,
    rules    TEXT NOT NULL, -- the docs that it handed over, one a line
    steps    TEXT NOT NULL, -- the commands that were owed, one a line
    followed INTEGER        -- whether they then ran; NULL until that is known, and with no steps
);
CREATE INDEX holds_by_session ON holds (session);

CREATE TRIGGER remove_holds AFTER DELETE ON sessions BEGIN
    DELETE FROM holds WHERE session = old.id;
END;
