//! Commands as lists of byte strings.

use crate::client::Client;

pub type Words = Vec<Vec<u8>>;

/// `line` split at spaces, then `more` byte for byte.
pub fn words<T: AsRef<[u8]>>(line: &str, more: impl IntoIterator<Item = T>) -> Words {
    let more = more.into_iter().map(|word| word.as_ref().to_vec());
    line.split_whitespace().map(Vec::from).chain(more).collect()
}

pub fn plain(line: &str) -> Words {
    words(line, [""; 0])
}

/// The start of a command, for a failure's message.
pub fn shown(command: &[Vec<u8>]) -> String {
    let text = command[..command.len().min(4)].join(&b' ');
    text[..text.len().min(120)].escape_ascii().to_string()
}

#[track_caller]
pub fn run_all(client: &mut Client, commands: &[Words]) {
    for command in commands {
        client.get_with::<()>("", command);
    }
}

/// The commands that load a key's chunks under another name. `family` is such as `BF`.
pub fn loads(client: &mut Client, family: &str, from: &str, to: &str) -> Vec<Words> {
    let chunks = client.dump_chunks(family, from).into_iter();
    chunks
        .map(|(cursor, data)| words(&format!("{family}.LOADCHUNK {to} {cursor}"), [data]))
        .collect()
}
