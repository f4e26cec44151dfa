-- For a supervised session: "user" if the user ended it or has asked to, and "outside" if a reboot
-- or the end of its tmux server did. It is NULL while the session runs, and in earlier rows.
ALTER TABLE sessions ADD COLUMN ended_by TEXT;
CREATE INDEX interrupted_sessions ON sessions (started_at) WHERE ended_by = 'outside';
