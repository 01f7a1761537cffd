//! When to use vector instructions that not every processor has.
//!
//! Asking the processor for them takes tens of microseconds in a virtual machine, which is more than they save a hook
//! on a usual call. So a process searches its first few kilobytes without them.

use std::sync::atomic::{AtomicUsize, Ordering};

const PLAIN_BYTES: usize = 8 << 10;

/// Whether a search of `bytes` should ask for vector instructions. Once true, it stays true.
#[inline]
pub(crate) fn repay(bytes: usize) -> bool {
    static SEARCHED: AtomicUsize = AtomicUsize::new(0);
    SEARCHED.load(Ordering::Relaxed) >= PLAIN_BYTES
        || SEARCHED.fetch_add(bytes, Ordering::Relaxed) + bytes >= PLAIN_BYTES
}

/// The first place of any of `wanted`.
#[inline]
pub(crate) fn find<const N: usize>(wanted: [u8; N], text: &[u8]) -> Option<usize> {
    match (&wanted[..], repay(text.len())) {
        (&[a], true) => memchr::memchr(a, text),
        (&[a, b], true) => memchr::memchr2(a, b, text),
        (&[a, b, c], true) => memchr::memchr3(a, b, c, text),
        _ => text.iter().position(|byte| wanted.iter().any(|wanted| wanted == byte)),
    }
}

/// Every place of any of `wanted`.
#[inline]
pub(crate) fn find_all<const N: usize>(wanted: [u8; N], text: &[u8]) -> impl Iterator<Item = usize> {
    let mut from = 0;
    std::iter::from_fn(move || {
        from += find(wanted, &text[from..])? + 1;
        Some(from - 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_and_long_texts_give_every_place_once() {
        for length in [0, 1, 7, 100, PLAIN_BYTES, 100] {
            let text: Vec<u8> = b"a$b`c\\".iter().copied().cycle().take(length).collect();
            let places = |step, first| Vec::from_iter((first..length).step_by(step));
            assert_eq!(Vec::from_iter(find_all([b'$'], &text)), places(6, 1));
            assert_eq!(Vec::from_iter(find_all([b'a', b'`'], &text)), places(3, 0));
            assert_eq!(Vec::from_iter(find_all([b'$', b'`', b'\\'], &text)), places(2, 1));
        }
    }
}
