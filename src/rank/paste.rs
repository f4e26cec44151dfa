//! Telling the lines that a person wrote from the code and logs that they pasted.

/// The lines that a person wrote, and those that they pasted.
/// If all of it looks pasted, that is the request.
pub fn split(text: &str) -> (String, String) {
    let (request, paste) = sort_lines(text);
    if request.is_empty() {
        (paste, request)
    } else {
        (request, paste)
    }
}

pub fn sort_lines(text: &str) -> (String, String) {
    let (mut request, mut paste) = (String::new(), String::new());
    let is_fence =
        |line: &str| line.trim_start().starts_with("```") && line.matches("```").count() == 1;
    // A fence whose partner was cut away or never typed must not swallow the request.
    let mut fences = text.lines().filter(|line| is_fence(line)).count() / 2 * 2;
    for line in text.lines().filter(|line| !line.trim().is_empty()) {
        if is_fence(line) {
            fences = fences.saturating_sub(1);
            continue;
        }
        let part = if fences % 2 == 1 || looks_pasted(line) {
            &mut paste
        } else {
            &mut request
        };
        part.push_str(line.trim());
        part.push('\n');
    }
    (request, paste)
}

pub fn looks_pasted(line: &str) -> bool {
    let is_word = |word: &&str| {
        word.trim_matches(|c| ",.!?\"'()-*".contains(c))
            .chars()
            .all(|c| c.is_alphabetic() || "'’-".contains(c))
    };
    let (words, all) = (
        line.split_whitespace().filter(is_word).count(),
        line.split_whitespace().count(),
    );
    let first = line.split_whitespace().next().unwrap_or_default();
    let stamped = first.len() > 7
        && first
            .trim_start_matches('[')
            .starts_with(|c: char| c.is_ascii_digit());
    let level = matches!(
        first.trim_matches(['[', ']', ':']),
        "TRACE" | "DEBUG" | "INFO" | "WARN" | "WARNING" | "ERROR"
    );
    stamped
        || level
        || line.starts_with("    ")
        || line.starts_with('\t')
        || line.ends_with([';', '{', '}'])
        || words * 2 <= all
}
