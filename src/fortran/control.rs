//! The process, groups, dumps and metadata.

use std::ffi::c_int;

use super::arguments::{Length, as_c_string};
use super::subroutines;
use crate::capi::{absent, control, dumps, groups};

subroutines! {
    tau_profile_init TAU_PROFILE_INIT | tau_register_thread TAU_REGISTER_THREAD: () {
        control::Tau_register_thread()
    }

    tau_profile_set_node TAU_PROFILE_SET_NODE: (node: &c_int) { control::Tau_set_node(*node) }

    tau_profile_set_context TAU_PROFILE_SET_CONTEXT: (context: &c_int) {
        control::Tau_set_context(*context)
    }

    tau_register_fork TAU_REGISTER_FORK: (node: &c_int, operation: &control::TauFork_t) {
        control::Tau_register_fork(*node, *operation)
    }

    // The reason is not read: programs also call this without one.
    tau_profile_exit TAU_PROFILE_EXIT: () {
        // SAFETY: the string is a literal.
        unsafe { dumps::Tau_exit(c"TAU_PROFILE_EXIT".as_ptr()) }
    }

    tau_metadata TAU_METADATA:
    (name: *const u8, value: *const u8, name_length: Length, value_length: Length) {
        // SAFETY: the interface's contract.
        unsafe {
            as_c_string(name, name_length, |name| {
                as_c_string(value, value_length, |value| control::Tau_metadata(name, value))
            })
        }
    }

    tau_enable_group TAU_ENABLE_GROUP: (group: &u32) {
        groups::Tau_enable_group((*group).into())
    }

    tau_disable_group TAU_DISABLE_GROUP: (group: &u32) {
        groups::Tau_disable_group((*group).into())
    }

    tau_profile_snapshot_1l TAU_PROFILE_SNAPSHOT_1L:
    (label: *const u8, number: &c_int, length: Length) {
        // SAFETY: the interface's contract.
        unsafe {
            as_c_string(label, length, |label| dumps::Tau_profile_snapshot_1l(label, *number))
        }
    }

    tau_profile_snapshot TAU_PROFILE_SNAPSHOT: (label: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { as_c_string(label, length, |label| dumps::Tau_profile_snapshot(label)) }
    }

    tau_db_dump_prefix TAU_DB_DUMP_PREFIX: (prefix: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { as_c_string(prefix, length, |prefix| dumps::Tau_dump_prefix(prefix)) }
    }

    tau_enable_group_name TAU_ENABLE_GROUP_NAME: (name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { as_c_string(name, length, |name| groups::Tau_enable_group_name(name)) }
    }

    tau_disable_group_name TAU_DISABLE_GROUP_NAME: (name: *const u8, length: Length) {
        // SAFETY: the interface's contract.
        unsafe { as_c_string(name, length, |name| groups::Tau_disable_group_name(name)) }
    }

    tau_enable_instrumentation TAU_ENABLE_INSTRUMENTATION: () {
        groups::Tau_enable_instrumentation()
    }
    tau_disable_instrumentation TAU_DISABLE_INSTRUMENTATION: () {
        groups::Tau_disable_instrumentation()
    }
    tau_enable_all_groups TAU_ENABLE_ALL_GROUPS: () { _ = groups::Tau_enable_all_groups() }
    tau_disable_all_groups TAU_DISABLE_ALL_GROUPS: () { _ = groups::Tau_disable_all_groups() }
    tau_db_dump TAU_DB_DUMP: () { _ = dumps::Tau_dump() }
    tau_db_dump_incr TAU_DB_DUMP_INCR: () { _ = dumps::Tau_dump_incr() }
    tau_online_dump TAU_ONLINE_DUMP: () { absent::report(b"online monitoring") }
    tau_db_purge TAU_DB_PURGE: () { dumps::Tau_purge() }
    tau_report_statistics TAU_REPORT_STATISTICS: () { dumps::Tau_report_statistics() }
    tau_report_thread_statistics TAU_REPORT_THREAD_STATISTICS: () {
        dumps::Tau_report_thread_statistics()
    }
}
