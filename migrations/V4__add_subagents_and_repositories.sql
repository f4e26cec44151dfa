-- A subagent has a ledger of its own, so it gets a row in `conversations` beside its parent's. Its
-- `agent_id` is the parent's, a slash, and `subagent`. A release that knows no subagents never asks
-- for such an id, and so never takes what a subagent holds for the conversation's.
ALTER TABLE conversations ADD COLUMN subagent TEXT; -- NULL for the agent that the user talks to

-- The repository's shared git folder, which is the same in all its worktrees; outside git, the
-- project's root. It is NULL in the rows of earlier releases.
ALTER TABLE deliveries ADD COLUMN repository TEXT;
CREATE INDEX deliveries_by_repository ON deliveries (repository);

-- `cwd` follows the agent into other worktrees. This is where it started, or NULL if it never moved.
ALTER TABLE sessions ADD COLUMN launch_cwd TEXT;

-- What a delivery answered: "prompt", "tool" or "subagent". With "opened", nothing was sent: the
-- agent read the doc by itself, and the row puts that doc in the ledger.
ALTER TABLE deliveries ADD COLUMN occasion TEXT NOT NULL DEFAULT 'prompt';

-- Whether the user's last prompt asked to be left alone, which lasts for all of its turn.
ALTER TABLE conversations ADD COLUMN is_skipping INTEGER NOT NULL DEFAULT 0;
-- Files that the agent touched in a call whose result could not take their docs, one a line.
ALTER TABLE conversations ADD COLUMN owed_files TEXT NOT NULL DEFAULT '';
