-- Whether a turn has ended that the user has not seen.
ALTER TABLE sessions ADD COLUMN unread INTEGER NOT NULL DEFAULT 0;

-- With these, finding the running or the newest sessions, and removing one, take no longer in a
-- long history than in a short one.
CREATE INDEX live_sessions ON sessions (started_at) WHERE status != 'exited';
CREATE INDEX sessions_by_start ON sessions (started_at);
CREATE INDEX conversations_by_session ON conversations (session);
CREATE INDEX ledger_by_delivery ON ledger (delivery);
