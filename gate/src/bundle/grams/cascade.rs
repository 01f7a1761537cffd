//! A Bloom filter in stages of 128 bytes, each of which AVX-512 VBMI looks up for 64 places of a text at once.
//!
//! A gram's bytes become four codes. Each round adds every code's neighbour to it, and the sums index four stages.
//! The gram passes if one bit, which it also picks, is set in all of them.

use super::{GRAM_LEN, Gram, Places};

pub type Round = [[u8; 128]; GRAM_LEN];

/// Past this many rounds, one look-up in memory for each byte is quicker.
const MAX_ROUNDS: usize = 16;
/// The share of other grams that a cascade should let through, and the most that it may.
const WANTED_LEAK: f32 = 0.001;
const MAX_LEAK: f32 = 0.03;
/// After this many rounds, each code depends on every byte.
const WARM_UP: usize = 3;

/// By ASCII character. Case is folded, and white space is one with the last character and so with all beyond it.
const CODES: [u8; 128] = {
    let mut codes = [0; 128];
    let mut byte = 0;
    while byte < 128 {
        let folded = if byte <= b' ' { 127 } else { byte.to_ascii_lowercase() as u32 };
        // A permutation polynomial, so that unlike characters keep unlike codes.
        codes[byte as usize] = (folded * (38 * folded + 75) % 128) as u8;
        byte += 1;
    }
    codes
};

/// The first of the bytes that a cascade does not tell from `byte`.
pub fn canonical(byte: u8) -> u8 {
    if byte <= b' ' || byte >= 127 { b' ' } else { byte.to_ascii_lowercase() }
}

#[inline(always)]
fn mix<T: Copy>(codes: &mut [T; GRAM_LEN], add: impl Fn(T, T) -> T) {
    for place in 0..GRAM_LEN {
        codes[place] = add(codes[place], codes[(place + 1) % GRAM_LEN]);
    }
}

#[inline]
fn bit(code: u8) -> u8 {
    1 << (code >> 3 & 7)
}

/// The rounds that let these grams through; none if they are too many.
pub fn build(grams: &[Gram]) -> Vec<Round> {
    let mut rounds = vec![[[0; 128]; GRAM_LEN]; MAX_ROUNDS];
    for gram in grams {
        let mut codes = gram.map(|byte| CODES[usize::from(byte.min(127))]);
        (0..WARM_UP).for_each(|_| mix(&mut codes, u8::wrapping_add));
        let bit = bit(codes[0]);
        for round in &mut rounds {
            mix(&mut codes, u8::wrapping_add);
            round.iter_mut().zip(codes).for_each(|(stage, code)| stage[usize::from(code % 128)] |= bit);
        }
    }
    let fill = |stage: &[u8; 128]| stage.iter().map(|bits| bits.count_ones()).sum::<u32>() as f32 / 1024.0;
    let mut leak = 1.0;
    let needed = rounds.iter().position(|round| {
        leak *= round.iter().map(fill).product::<f32>();
        leak < WANTED_LEAK
    });
    rounds.truncate(if grams.is_empty() || leak > MAX_LEAK { 0 } else { needed.map_or(MAX_ROUNDS, |last| last + 1) });
    rounds
}

/// As [`grams::test`](super::test), if there is a cascade and this processor can run it.
#[inline]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub(in crate::bundle) fn test(rounds: &[Round], text: &[u8], places: &mut Places) -> Option<usize> {
    cfg_select! {
        target_arch = "x86_64" => { x86::test(rounds, text, places) }
        _ => { None }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use zerocopy::transmute;

    use super::super::BATCH;
    use super::*;
    use crate::automaton::sieve::first_lanes;
    use crate::automaton::sieve::x86::load_padded;

    #[inline]
    #[allow(unsafe_code)]
    pub fn test(rounds: &[Round], text: &[u8], places: &mut Places) -> Option<usize> {
        let able = crate::vectors::repay(text.len())
            && is_x86_feature_detected!("avx512vbmi")
            && is_x86_feature_detected!("popcnt")
            && is_x86_feature_detected!("avx512vbmi2");
        // SAFETY: the features that the function needs were just detected.
        (able && !rounds.is_empty()).then(|| unsafe { test_vbmi(rounds, text, places) })
    }

    #[target_feature(enable = "avx512vbmi,avx512vbmi2,popcnt")]
    fn test_vbmi(rounds: &[Round], text: &[u8], places: &mut Places) -> usize {
        let look_up = |table: &[u8; 128], codes| {
            let [low, high]: [__m512i; 2] = transmute!(*table);
            _mm512_permutex2var_epi8(low, codes, high)
        };
        let add = |a, b| _mm512_add_epi8(a, b);
        let lanes: __m512i = transmute!(std::array::from_fn::<u8, 64, _>(|lane| lane as u8));
        let bits: __m512i = transmute!(std::array::from_fn::<u8, 64, _>(|code| bit(code as u8)));
        let grams = text.len().saturating_sub(GRAM_LEN - 1).min(BATCH);
        let mut count = 0;
        for start in (0..grams).step_by(64) {
            let whole = first_lanes(grams - start);
            let mut codes = std::array::from_fn(|place| {
                look_up(&CODES, _mm512_min_epu8(load_padded(&text[start + place..]), _mm512_set1_epi8(127)))
            });
            (0..WARM_UP).for_each(|_| mix(&mut codes, add));
            let mut passing = _mm512_permutexvar_epi8(codes[0], bits);
            for round in rounds {
                mix(&mut codes, add);
                passing = round
                    .iter()
                    .zip(codes)
                    .fold(passing, |all, (stage, code)| _mm512_and_si512(all, look_up(stage, code)));
            }
            let passed = _mm512_mask_test_epi8_mask(whole, passing, passing);
            let list: [u8; 64] =
                transmute!(_mm512_maskz_compress_epi8(passed, add(lanes, _mm512_set1_epi8(start as i8))));
            places[count..][..64].copy_from_slice(&list);
            count += passed.count_ones() as usize;
        }
        count
    }
}
