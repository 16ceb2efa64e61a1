//! Made-up inputs, and the containers that they come in.

use std::io::{Cursor, Write};

use zip::ZipWriter;
use zip::write::SimpleFileOptions;

#[expect(dead_code, reason = "only the command's tests need items")]
#[path = "../../../../tests/cli/inputs.rs"]
mod shared;

pub use shared::{gzip, networks, utf16};

pub fn zip(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in members {
        archive
            .start_file(*name, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(contents.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn tar(members: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, contents) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        archive
            .append_data(&mut header, name, contents.as_bytes())
            .unwrap();
    }
    archive.into_inner().unwrap()
}
