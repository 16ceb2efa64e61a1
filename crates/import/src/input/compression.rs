//! gzip, bzip2, xz and zstd, told apart by their first bytes.
//!
//! The `niffler` crate would do this in one call. But it takes any text that starts with `BZ` for
//! bzip2, reads one stream of an xz file that has several, and keeps a slow pipe waiting.

use std::io::{self, Read};

use super::source::Source;

type Bytes<'a> = Box<dyn Read + 'a>;
type Decoder = for<'a> fn(Bytes<'a>) -> io::Result<Bytes<'a>>;

const GZIP: Decoder = |bytes| Ok(Box::new(flate2::read::MultiGzDecoder::new(bytes)));
const BZIP2: Decoder = |bytes| Ok(Box::new(bzip2::read::MultiBzDecoder::new(bytes)));
const XZ: Decoder = |bytes| Ok(Box::new(liblzma::read::XzDecoder::new_multi_decoder(bytes)));
const ZSTD: Decoder = |bytes| {
    let mut decoder = zstd::Decoder::new(bytes)?;
    // The most that `zstd --long` writes. Only the part that a stream fills takes memory.
    decoder.window_log_max(31)?;
    Ok(Box::new(decoder))
};

/// Each signature with its decoder, or with the name of a format that has none here. `?` is any byte.
const SIGNATURES: [(&[u8], Result<Decoder, &str>); 12] = [
    (b"\x1f\x8b", Ok(GZIP)),
    (b"BZh?1AY&SY", Ok(BZIP2)),
    // An empty file.
    (b"BZh?\x17rE8P\x90", Ok(BZIP2)),
    (b"\xfd7zXZ\0", Ok(XZ)),
    (b"\x28\xb5\x2f\xfd", Ok(ZSTD)),
    // The frame that pzstd puts first.
    (b"\x50\x2a\x4d\x18", Ok(ZSTD)),
    (b"7z\xbc\xaf\x27\x1c", Err("7z")),
    (b"Rar!\x1a\x07", Err("RAR")),
    (b"\x04\x22\x4d\x18", Err("LZ4")),
    (b"LZIP\x01", Err("lzip")),
    (b"\x5d\0\0", Err("LZMA")),
    (b"\x1f\x9d", Err("compress")),
];

/// The decoder that the source needs, if it is compressed.
pub fn decoder_for(source: &mut Source) -> io::Result<Option<Decoder>> {
    for (signature, decoder) in SIGNATURES {
        if source.starts_with(signature)? {
            return decoder.map(Some).map_err(|format| {
                io::Error::other(format!(
                    "compressed with {format}; unpack it first, or pipe it in"
                ))
            });
        }
    }
    Ok(None)
}

/// Puts a decoder's errors in a user's words. `UnexpectedEof` stays the sign of a cut.
pub struct Explained<R>(pub R);

impl<R: Read> Read for Explained<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use io::ErrorKind::{InvalidData, InvalidInput, Other, UnexpectedEof};
        self.0.read(buffer).map_err(|error| match error.kind() {
            UnexpectedEof => io::Error::new(UnexpectedEof, "the compressed data is cut short"),
            kind @ (InvalidInput | InvalidData | Other) => {
                io::Error::new(kind, format!("the compressed data is damaged ({error})"))
            }
            _ => error,
        })
    }
}
