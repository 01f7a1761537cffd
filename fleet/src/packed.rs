//! A bundle as it travels and as RuleBundles hold it: one Zstandard frame.

use std::io::{self, Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// Above the largest bundle that the compiler writes.
const MAX_BUNDLE_BYTES: u64 = 320 << 20;
pub const MAX_PACKED_BYTES: usize = 32 << 20;

const LEVEL: i32 = 6;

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
    copy(zstd::Decoder::with_buffer(packed)?, MAX_BUNDLE_BYTES, out)
}

/// From two packed bundles, a frame that gives the second to whoever has the first.
pub fn delta(base: &[u8], target: &[u8]) -> io::Result<Vec<u8>> {
    let whole = |packed| {
        let mut bytes = Vec::new();
        copy(zstd::Decoder::with_buffer(packed)?, MAX_DELTA_BUNDLE_BYTES, &mut bytes).map(|()| bytes)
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
