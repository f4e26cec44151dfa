//! Finding the `#skip` with which the user switches ctxsup off for one prompt.
//!
//! The same five characters are a comment in many languages, so they do not count in pasted code or
//! in a log.

const TAG: &str = "#skip";
const LOG_LEVELS: [&str; 6] = ["TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR"];

/// Whether the user's own words hold the tag as a word.
pub fn has_skip_tag(prompt: &str) -> bool {
    if memchr::memmem::find(prompt.as_bytes(), TAG.as_bytes()).is_none() {
        return false;
    }
    let lines: Vec<&str> = prompt.trim().lines().collect();
    // A fence that is never closed must not hide a tag at the end of the prompt.
    let mut fences_left = lines.iter().filter(|line| is_fence(line)).count() / 2 * 2;
    for (number, line) in lines.iter().enumerate() {
        if is_fence(line) {
            fences_left = fences_left.saturating_sub(1);
        }
        let is_fenced = fences_left % 2 == 1;
        if is_fenced || !holds_unquoted_tag(line) {
            continue;
        }
        // People put the tag before or after what they paste, and not in the middle of it.
        let is_amid_pasted_lines = number > 0
            && number + 1 < lines.len()
            && (looks_pasted(lines[number - 1]) || line.starts_with(TAG))
            && looks_pasted(lines[number + 1]);
        let opens_the_prompt = number == 0 && line.starts_with(TAG);
        if opens_the_prompt || !(looks_pasted(line) || is_amid_pasted_lines) {
            return true;
        }
    }
    false
}

fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with("~~~") || (line.starts_with("```") && line.matches("```").count() == 1)
}

fn holds_unquoted_tag(line: &str) -> bool {
    let continues_word = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '/');
    // Every second part lies between backticks.
    for prose in line.split('`').step_by(2) {
        for (start, _) in prose.match_indices(TAG) {
            let (before, after) = (&prose[..start], &prose[start + TAG.len()..]);
            let is_quoted = before.ends_with(['"', '\'']) && after.starts_with(['"', '\'']);
            if !is_quoted && !before.ends_with(continues_word) && !after.starts_with(continues_word)
            {
                return true;
            }
        }
    }
    false
}

fn looks_pasted(line: &str) -> bool {
    let first_word = line.split_whitespace().next().unwrap_or_default();
    let first_word = first_word.trim_matches(['[', ']', ':']);
    let is_timestamp = first_word.starts_with(|c: char| c.is_ascii_digit()) && first_word.len() > 7;
    let code = line.split(TAG).next().unwrap_or_default().trim_end();
    // A sentence that mentions code has more plain words before it than a statement has.
    let is_statement = code
        .split_whitespace()
        .take(3)
        .any(|word| word.contains(['=', '{', '}']))
        || code
            .split_whitespace()
            .next()
            .is_some_and(|word| word.ends_with(')'))
        || code.ends_with([';', '{', '}']);
    is_timestamp
        || is_statement
        || LOG_LEVELS.contains(&first_word)
        || line.starts_with("  ")
        || line.starts_with(['\t', '>', '$'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tag_counts_as_a_word_of_the_users_own() {
        for prompt in [
            "#skip",
            "do it #skip.",
            "(#skip) do it",
            "fix src/a.rs #skip",
            "rename the function parse() #skip",
            "#skip x = 1;",
            "first this,\nthen #skip that,\nand the rest",
            "why?\n```\nx = 1\n```\n#skip",
            "why?\n```\nan open fence\n#skip",
        ] {
            assert!(has_skip_tag(prompt), "{prompt}");
        }
    }

    #[test]
    fn the_tag_does_not_count_inside_a_word_a_quote_code_or_a_log() {
        for prompt in [
            "#skipped",
            "see a.html#skip",
            "#skip-link",
            "what does `#skip` do?",
            "the link goes to \"#skip\"",
            "why?\n```python\n#skip the header\n```",
            "why?\ndef f():\n    pass  #skip",
            "why?\nrows = rows[1:]  #skip the header",
            "why?\nnext(rows) #skip",
            "why?\nimport csv\n#skip the header\nrows = read(file)",
            "why?\n2026-01-02T03:04:05 job 7 #skip",
            "why?\n[INFO] job 7 #skip\nthanks",
        ] {
            assert!(!has_skip_tag(prompt), "{prompt}");
        }
    }
}
