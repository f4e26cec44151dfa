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
