-- Each use of a doc or a step. `kind` is "sent" or "opened" for a doc, and `unit` then tells the
-- conversations apart. For a step it is "held" or "kept", and `unit` tells the holds apart.
CREATE VIEW uses AS
SELECT d.session, d.repository, i.path, iif(d.occasion = 'opened', 'opened', 'sent') AS kind,
       c.agent || ' ' || replace(c.agent_id, coalesce('/' || c.subagent, ''), '') AS unit
FROM deliveries d JOIN injections i ON i.delivery = d.id JOIN conversations c ON c.id = d.conversation
WHERE d.expires_at IS NULL AND i.kind = 'doc'
UNION ALL
SELECT d.session, d.repository, i.path, iif(h.followed, 'kept', 'held'), d.id
FROM deliveries d JOIN injections i ON i.delivery = d.id JOIN holds h ON h.delivery = d.id
WHERE i.kind = 'step';

-- The same for the sessions that have been removed.
CREATE TABLE past_uses (
    repository TEXT NOT NULL,
    path       TEXT NOT NULL,
    kind       TEXT NOT NULL,
    unit       TEXT NOT NULL,
    PRIMARY KEY (repository, path, kind, unit)
) WITHOUT ROWID;

CREATE TRIGGER keep_uses BEFORE DELETE ON sessions BEGIN
    INSERT OR IGNORE INTO past_uses SELECT repository, path, kind, unit FROM uses WHERE session = old.id;
END;
