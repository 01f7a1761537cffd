//! What programs do with their arguments: a data table, not code per program.

mod arguments;
mod role;
mod spec;
mod table;
mod usage;

pub(crate) use arguments::command_length;
pub use arguments::{Arguments, GivenOption, Operand};
pub use role::{Count, Language, Role, Slot, UnknownRole};
pub use spec::{Case, Prints, Program, Reach, Syntax};
pub(crate) use table::is_named;
pub use table::{Command, OptionSpec, Programs};
pub use usage::Usage;
