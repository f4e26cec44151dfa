-- The sections of a doc that an injection gave the model. Each has a hash of its own, so an edit
-- elsewhere in the doc leaves it held.
CREATE TABLE sections (
    delivery TEXT NOT NULL,
    position INTEGER NOT NULL, -- the injection's
    versions TEXT NOT NULL,    -- JSON: each section's heading and hash
    PRIMARY KEY (delivery, position)
) WITHOUT ROWID;

CREATE TRIGGER remove_sections AFTER DELETE ON deliveries BEGIN
    DELETE FROM sections WHERE delivery = old.id;
END;
