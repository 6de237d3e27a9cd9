//! The ways in. `table` lists the wrapped functions; a call of one comes through `entry_points`,
//! and `dispatch` times it and passes it on by its `function`'s route,
//! through the table's handler if it has one.

mod datatype_walker;
mod dispatch;
mod entry_points;
mod function;
mod table;
