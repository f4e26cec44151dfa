//! Finding the program in a command, past the words that only say how it is to be run.

/// Each comes with its options that take a value, and the number of its own operands.
#[rustfmt::skip]
const WRAPPERS: [(&[&str], &[&str], usize); 6] = [
    (&["if", "then", "else", "elif", "while", "until", "do", "{", "!"], &[], 0),
    (&["time", "command", "exec", "nohup", "setsid", "stdbuf", "caffeinate", "rtk"], &[], 0),
    (&["env", "sudo", "doas"], &["-u", "-g"], 0),
    (&["nice", "ionice"], &["-n", "-c"], 0),
    (&["xargs"], &["-I", "-n", "-P", "-L"], 0),
    (&["timeout", "gtimeout", "flock"], &["-k", "-s"], 1),
];

/// The program and its arguments, without wrappers and assignments before them.
pub fn unwrap(mut words: &[String]) -> &[String] {
    while let [first, rest @ ..] = words {
        let name = first.rsplit('/').next().unwrap_or_default();
        words = match WRAPPERS.iter().find(|(names, ..)| names.contains(&name)) {
            // This only looks the program up.
            _ if first == "command" && rest.first().is_some_and(|flag| flag == "-v") => break,
            Some((_, valued, operands)) => after_options(rest, valued)
                .get(*operands..)
                .unwrap_or_default(),
            None if first.contains('=') => rest,
            None => break,
        };
    }
    words
}

/// The words from the first one that is no option, nor the value of one in `valued`.
pub fn after_options<'a>(mut words: &'a [String], valued: &[&str]) -> &'a [String] {
    while let [first, rest @ ..] = words
        && first.starts_with(['-', '+'])
    {
        words = rest
            .get(usize::from(valued.contains(&first.as_str()))..)
            .unwrap_or_default();
    }
    words
}
