//! Text for people: escaped input, grouped numbers and progress bars.

use indicatif::{HumanCount, ProgressBar, ProgressFinish, ProgressStyle};

/// The most of a user's text that one message repeats.
const QUOTED_CHARS: usize = 100;

/// Text from a file, an argument or a server, made safe to print on a terminal.
pub fn escaped(text: impl AsRef<[u8]>) -> String {
    let mut shown = String::new();
    for chunk in text.as_ref().utf8_chunks() {
        for character in chunk.valid().chars() {
            match character {
                '\'' | '"' | '\\' => shown.push(character),
                _ => shown.extend(character.escape_debug()),
            }
        }
        shown.extend(chunk.invalid().escape_ascii().map(char::from));
    }
    shown
}

/// [`escaped`], for an argument, where a URL with a password may have been put by mistake.
pub fn argument(text: impl AsRef<[u8]>) -> String {
    let shown = escaped(text);
    match shown.split_once("://") {
        Some((scheme, rest)) if rest.contains(['@', '?']) => format!("{scheme}://..."),
        _ => shown,
    }
}

/// [`argument`], shortened and in quotes.
pub fn quoted(text: impl AsRef<[u8]>) -> String {
    let text = text.as_ref();
    let shown = argument(&text[..text.len().min(40 * QUOTED_CHARS)]);
    match shown.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("'{}...'", &shown[..end]),
        None => format!("'{shown}'"),
    }
}

/// Escaped names with commas between them.
pub fn listed(names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    let names: Vec<_> = names.into_iter().map(escaped).collect();
    names.join(", ")
}

/// `1 row`, `1,204 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", HumanCount(count))
}

/// A bar on standard error that is drawn only on a terminal, and cleared when dropped.
pub fn byte_bar(label: String, bytes: Option<u64>) -> ProgressBar {
    let template = match bytes {
        Some(_) => "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes}",
        None => "{msg} {spinner} {decimal_bytes}",
    };
    bar(label, bytes, template)
}

/// The same for work that is not counted in bytes.
pub fn step_bar(label: String, steps: u64) -> ProgressBar {
    bar(label, Some(steps), "{msg} {wide_bar} {percent}%")
}

fn bar(label: String, length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    length
        .map_or_else(ProgressBar::no_length, ProgressBar::new)
        .with_style(style)
        .with_message(label)
        .with_finish(ProgressFinish::AndClear)
}
