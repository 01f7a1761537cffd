//! Fixed regexes: what a path or a fact can be at all, and what reads well in a witness.

use std::sync::OnceLock;

use super::reader::{Machine, Test};
use crate::automata::{Dialect, Source};

pub(crate) struct Shape {
    regex: &'static str,
    record: OnceLock<Vec<u8>>,
}

const fn shape(regex: &'static str) -> Shape {
    Shape { regex, record: OnceLock::new() }
}

impl Shape {
    pub fn test<'a>(&'static self) -> Test<'a> {
        let record = self.record.get_or_init(|| {
            let source = Source { dialect: Dialect::Regex, text: self.regex.to_owned() };
            source.parse().and_then(|expr| source.build(&expr)).expect("a fixed regex compiles")
        });
        Test::plain(Machine::new(record).expect("a record that was just built is sound"))
    }
}

/// Absolute and normalised, unless its start is unknown.
pub(crate) static PATH: Shape =
    shape(r"^(/|[\uFDD0-\uFDD6][^/]*|([\uFDD0-\uFDD6][^/]*)?(/(\.?[^/.][^/]*|\.\.[^/]+))+)$");
/// A known folder, then what lies below it.
pub(crate) static TREE: Shape =
    shape(r"^(/(\.?[^/.\uFDD0-\uFDD6]|\.\.[^/\uFDD0-\uFDD6])[^/\uFDD0-\uFDD6]*)*/[^/]*[\uFDD0-\uFDD6]");
/// Below a folder that every machine has, in each [`Layout`](super::Layout).
pub(crate) static STANDING_TREE: Shape =
    shape(r"^(/work-area(/project)?|/home-folder|/home(/agent(/src(/team(/project)?)?)?)?)?/[^/]*[\uFDD0-\uFDD6]");
/// A whole name in it is arbitrary.
pub(crate) static CLIMBING: Shape = shape(r"(^|/)[\uFDD0\uFDD1](/|$)");
pub(crate) static DOTTED: Shape = shape(r"^\./[^]");
pub(crate) static WHOLE_TREE: Shape = shape(r"^(/[\w. -]+)*/\uFDD0$");
pub(crate) static ORIGIN: Shape = shape("^(network|local)$");
pub(crate) static BOOLEAN: Shape = shape(r"^(true|false|\uFDD0)$");
pub(crate) static OPTION: Shape = shape(r"^-[^=]+$");
/// Its program is known. Any other is unknown code.
pub(crate) static BEGUN_LINE: Shape = shape(r"^[^ ]+ ");
pub(crate) static ANYTHING: Shape = shape("");

pub(crate) static PLAIN_WORD: Shape = shape(r"^[\w./:=+@, -]*[a-z0-9]$");
pub(crate) static PLAIN_FILE: Shape = shape(r"^(/[\w.-]+)*/[a-z0-9]([\w.-]*[a-z0-9])?$");
pub(crate) static PLAIN_PATH: Shape = shape(r"^(/[\w.-]+)*$");
pub(crate) static PLAIN_HOST: Shape = shape(r"^[a-z0-9]+([.-][a-z0-9]+)*$");
pub(crate) static PLAIN_COMMAND: Shape = shape(r"^[a-z]\w*([.-]\w+)*( -*[\w./:=+@,]+(-[\w./:=+@,]+)*)*$");
pub(crate) static PRINTABLE: Shape = shape(r"^[ -~]+$");
pub(crate) static UNKNOWN_PATH: Shape = shape(r"^(/[\w.-]+)*/[\w.-]*\uFDD0[\w./-]*$");
pub(crate) static SIMPLE_UNKNOWNS: Shape = shape(r"^[\w./:\uFDD0\uFDD4-]+$");
