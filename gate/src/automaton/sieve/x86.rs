//! The sieve with AVX-512 or AVX2, where the processor has them.

use std::arch::x86_64::*;
use std::ops::ControlFlow;

use zerocopy::transmute;

use super::{Sieve, WIDTH, first_lanes, report, scan_blocks};

#[inline]
#[allow(unsafe_code)]
pub(super) fn scan<B>(
    sieve: &Sieve,
    text: &[u8],
    from: usize,
    hit: impl FnMut(usize, u8) -> ControlFlow<B>,
) -> ControlFlow<B> {
    if !crate::vectors::repay(text.len().saturating_sub(from)) {
        sieve.scan_bytewise(text, from, hit)
    } else if is_x86_feature_detected!("avx512bw") {
        // SAFETY: the function needs AVX-512BW, which was just detected.
        unsafe { scan_avx512(sieve, text, from, hit) }
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: the function is safe code that needs AVX2, which was just detected.
        unsafe { scan_avx2(sieve, text, from, hit) }
    } else {
        sieve.scan_bytewise(text, from, hit)
    }
}

#[target_feature(enable = "avx512bw")]
fn scan_avx512<B>(
    sieve: &Sieve,
    text: &[u8],
    from: usize,
    mut hit: impl FnMut(usize, u8) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let table = |halves: [u8; 16]| _mm512_broadcast_i32x4(transmute!(halves));
    let tables: [_; WIDTH] = std::array::from_fn(|at| (table(sieve.places[at].low), table(sieve.places[at].high)));
    let rule_out = |shifted: [__m512i; WIDTH]| {
        tables.iter().zip(shifted).fold(_mm512_setzero_si512(), |ruled_out, ((low, high), bytes)| {
            let high_halves = _mm512_and_si512(_mm512_srli_epi16(bytes, 4), _mm512_set1_epi8(15));
            let here = _mm512_or_si512(_mm512_shuffle_epi8(*low, bytes), _mm512_shuffle_epi8(*high, high_halves));
            _mm512_or_si512(ruled_out, here)
        })
    };
    let mut at = from;
    while at < text.len() {
        let rest = &text[at..];
        let (ruled_out, lanes) = match rest.first_chunk::<{ 64 + WIDTH - 1 }>() {
            Some(block) => {
                let load = |place: usize| transmute!(*block[place..].first_chunk::<64>().unwrap_or(&[0; 64]));
                (rule_out(std::array::from_fn(load)), u64::MAX)
            }
            None => {
                let load = |place: usize| load_padded(rest.get(place..).unwrap_or_default());
                (rule_out(std::array::from_fn(load)), first_lanes(rest.len()))
            }
        };
        let hits = _mm512_mask_cmpneq_epi8_mask(lanes, ruled_out, _mm512_set1_epi8(-1));
        if hits != 0 {
            report::<_, 64>(hits, &transmute!(ruled_out), at, &mut hit)?;
        }
        at += 64;
    }
    ControlFlow::Continue(())
}

#[inline]
#[allow(unsafe_code)]
#[target_feature(enable = "avx512bw")]
pub fn load_padded(bytes: &[u8]) -> __m512i {
    // SAFETY: a masked load touches only the lanes in its mask, and those are inside `bytes`.
    unsafe { _mm512_maskz_loadu_epi8(first_lanes(bytes.len()), bytes.as_ptr().cast()) }
}

#[target_feature(enable = "avx2")]
pub(super) fn scan_avx2<B>(
    sieve: &Sieve,
    text: &[u8],
    from: usize,
    hit: impl FnMut(usize, u8) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let table = |halves: [u8; 16]| _mm256_broadcastsi128_si256(transmute!(halves));
    let tables: [_; WIDTH] = std::array::from_fn(|at| (table(sieve.places[at].low), table(sieve.places[at].high)));
    let test = |shifted: [[u8; 32]; WIDTH]| {
        let ruled_out = tables.iter().zip(shifted).fold(_mm256_setzero_si256(), |ruled_out, ((low, high), bytes)| {
            let bytes: __m256i = transmute!(bytes);
            let high_halves = _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(15));
            let here = _mm256_or_si256(_mm256_shuffle_epi8(*low, bytes), _mm256_shuffle_epi8(*high, high_halves));
            _mm256_or_si256(ruled_out, here)
        });
        let misses = _mm256_movemask_epi8(_mm256_cmpeq_epi8(ruled_out, _mm256_set1_epi8(-1))) as u32;
        (u64::from(!misses), transmute!(ruled_out))
    };
    scan_blocks(text, from, test, hit)
}
