//! How much a policy may hold. Past a limit the compiler stops at once; below them its cost is linear.

/// The text of all files together, and again with aliases written out.
pub const MAX_POLICY_BYTES: usize = 32 << 20;
/// Keys, scalars, lists and maps, with aliases written out.
pub const MAX_VALUES: usize = 4_000_000;
/// Lists and maps inside one another, also in the other objects of a manifest, such as a CRD's schema.
pub const MAX_DEPTH: usize = 100;
pub const MAX_FILES: usize = 10_000;
/// Files that include one another in a chain.
pub const MAX_INCLUDE_DEPTH: usize = 16;
/// The length of one command pattern.
pub const MAX_RUN_BYTES: usize = 16 << 10;
/// Choices inside one another in a command pattern.
pub const MAX_CHOICE_DEPTH: usize = 8;
/// The texts that the choices inside one word spell.
pub const MAX_SPELLINGS: usize = 1024;
/// The readings of one command pattern.
pub const MAX_FORMS: usize = 256;
/// One command pattern with its choices written out, in bytes of memory.
pub const MAX_RUN_WEIGHT: usize = 1 << 20;
/// The same, for all the command patterns of a policy.
pub const MAX_POLICY_RUN_WEIGHT: usize = 256 << 20;
