//! A bundle as it travels and as RuleBundles hold it: one Zstandard frame.

use std::io::{self, Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Above the largest bundle that the compiler writes.
const MAX_BUNDLE_BYTES: u64 = 320 << 20;
pub const MAX_PACKED_BYTES: usize = 32 << 20;

const LEVEL: i32 = 6;
/// Above what that level uses. A frame could otherwise make its reader hold 128 MiB.
const MAX_WINDOW_LOG: u32 = 23;

/// Both ends hold both bundles of a delta in memory.
const MAX_DELTA_BUNDLE_BYTES: u64 = 24 << 20;
/// Agents wait while a delta is made.
const DELTA_LEVEL: i32 = 3;
/// It spans both bundles.
const DELTA_WINDOW_LOG: u32 = 26;

pub fn pack(bundle: &[u8]) -> io::Result<Vec<u8>> {
    let packed = zstd::bulk::compress(bundle, LEVEL)?;
    if bundle.len() as u64 > MAX_BUNDLE_BYTES || packed.len() > MAX_PACKED_BYTES {
        return Err(too_large());
    }
    Ok(packed)
}

pub fn unpack(packed: &[u8], out: &mut impl Write) -> io::Result<()> {
    copy(decoder(packed)?, MAX_BUNDLE_BYTES, out)
}

fn decoder(packed: &[u8]) -> io::Result<impl Read> {
    let mut decoder = zstd::Decoder::with_buffer(packed)?;
    decoder.window_log_max(MAX_WINDOW_LOG)?;
    Ok(decoder)
}

/// From two packed bundles, a frame that gives the second to whoever has the first.
pub fn delta(base: &[u8], target: &[u8]) -> io::Result<Vec<u8>> {
    let whole = |packed| {
        let mut bytes = Vec::new();
        copy(decoder(packed)?, MAX_DELTA_BUNDLE_BYTES, &mut bytes).map(|()| bytes)
    };
    let (base, target) = (whole(base)?, whole(target)?);
    let mut encoder = zstd::Encoder::with_ref_prefix(Vec::new(), DELTA_LEVEL, &base)?;
    encoder.window_log(DELTA_WINDOW_LOG)?;
    encoder.long_distance_matching(true)?;
    encoder.set_pledged_src_size(Some(target.len() as u64))?;
    encoder.write_all(&target)?;
    encoder.finish()
}

/// `base` is unpacked.
pub fn apply_delta(base: &[u8], delta: &[u8], out: &mut impl Write) -> io::Result<()> {
    copy(zstd::Decoder::with_ref_prefix(delta, base)?, MAX_DELTA_BUNDLE_BYTES, out)
}

fn copy(bundle: impl Read, limit: u64, out: &mut impl Write) -> io::Result<()> {
    if io::copy(&mut bundle.take(limit + 1), out)? > limit { Err(too_large()) } else { Ok(()) }
}

/// Pieces of at most `size` bytes, each as its number from 1, how many there are, and its Base64.
pub fn cut(packed: &[u8], size: usize) -> impl Iterator<Item = (i32, i32, String)> {
    let parts = packed.len().div_ceil(size) as i32;
    packed.chunks(size).zip(1..).map(move |(chunk, part)| (part, parts, STANDARD.encode(chunk)))
}

fn too_large() -> io::Error {
    let (whole, packed) = (MAX_BUNDLE_BYTES >> 20, MAX_PACKED_BYTES >> 20);
    io::Error::other(format!("the bundle is over {whole} MiB, or {packed} MiB compressed; split its commitments"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A frame that names no size, and gives 128 KiB of zeros for each four bytes.
    fn bomb(window_log: u8, blocks: usize) -> Vec<u8> {
        let header = [0x28, 0xb5, 0x2f, 0xfd, 0, (window_log - 10) << 3];
        [&header[..], &[2, 0, 0x10, 0].repeat(blocks), &[1, 0, 0]].concat()
    }

    #[test]
    fn a_frame_that_expands_past_a_limit_is_refused() {
        let mut zeros = Vec::new();
        unpack(&bomb(20, 2), &mut zeros).unwrap();
        assert_eq!(zeros, [0; 256 << 10]);
        let huge = bomb(20, 1 << 20);
        for outcome in [
            unpack(&huge, &mut io::sink()),
            apply_delta(b"base", &huge, &mut io::sink()),
            delta(&huge, &huge).map(drop),
        ] {
            assert!(outcome.unwrap_err().to_string().contains("the bundle is over"));
        }
        assert!(unpack(&bomb(27, 2), &mut io::sink()).unwrap_err().to_string().contains("too much memory"));
    }

    #[test]
    fn a_bundle_larger_than_any_window_comes_back() {
        let (bundle, mut unpacked) = (vec![7; 2 << MAX_WINDOW_LOG], Vec::new());
        unpack(&pack(&bundle).unwrap(), &mut unpacked).unwrap();
        assert!(unpacked == bundle);
    }
}
