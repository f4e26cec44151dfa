-- Paths are blobs here, because a folder's name need not be UTF-8.

-- The worktrees that ctxsup made. A row is added once its worktree is ready to work in, and it
-- outlives the sessions there.
CREATE TABLE worktrees (
    folder      BLOB PRIMARY KEY,
    branch      TEXT NOT NULL,
    made_branch INTEGER NOT NULL, -- else the branch was there before, and is never deleted
    base_commit TEXT NOT NULL,    -- HEAD of the checkout that it was made from
    base_branch TEXT              -- that checkout's branch; NULL on a detached HEAD
);

-- How a session was first started. Sessions of lone hooks and of earlier releases have no row.
CREATE TABLE launches (
    session      TEXT PRIMARY KEY,
    folder       BLOB NOT NULL,
    account      BLOB, -- the folder that CLAUDE_CONFIG_DIR or its like named; NULL if it was unset
    checkout     BLOB, -- the top of the git checkout around `folder`
    start_commit TEXT, -- that checkout's HEAD
    forked_from  TEXT  -- the CLI's id of the conversation that the session was forked from
);

CREATE TRIGGER forget_launch AFTER DELETE ON sessions BEGIN
    DELETE FROM launches WHERE session = old.id;
END;
