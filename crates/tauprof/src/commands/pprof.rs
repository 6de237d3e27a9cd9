//! `tauprof pprof`, and the program under the name `pprof`.

use std::path::PathBuf;
use std::process::ExitCode;

use crate::error::{Error, Result};
use crate::escaping::Escaping;
use crate::output;
use crate::pprof::{self, Order, Request, Style};

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    before_help = "\
Examples:
  pprof                 every thread of profile.* in $PROFILEDIR or this folder
  pprof -s -m -n 10     the ten timers with the most exclusive time, over all threads
  pprof -f out/dump 0   node 0 of the dumps in out/"
)]
pub struct Args {
    /// Show source locations
    #[arg(short = 'a')]
    locations: bool,
    /// Sort by calls
    #[arg(short = 'c', overrides_with_all = ORDERS)]
    by_calls: bool,
    /// Sort by child calls
    #[arg(short = 'b', overrides_with_all = ORDERS)]
    by_child_calls: bool,
    /// Sort by exclusive time
    #[arg(short = 'm', overrides_with_all = ORDERS)]
    by_exclusive: bool,
    /// Sort by inclusive time (the default)
    #[arg(short = 't', overrides_with_all = ORDERS)]
    by_inclusive: bool,
    /// Sort by exclusive time per call
    #[arg(short = 'e', overrides_with_all = ORDERS)]
    by_exclusive_per_call: bool,
    /// Sort by inclusive time per call
    #[arg(short = 'i', overrides_with_all = ORDERS)]
    by_inclusive_per_call: bool,
    /// Sort by standard deviation; profiles have none, so by name
    #[arg(short = 'v', overrides_with_all = ORDERS)]
    by_deviation: bool,
    /// Reverse the order
    #[arg(short = 'r')]
    reverse: bool,
    /// Only the total and the mean
    #[arg(short = 's')]
    summary_only: bool,
    /// The minimum and the maximum too
    #[arg(short = 'x')]
    extremes: bool,
    /// Only the first NUM timers, and one row for the others
    #[arg(short = 'n', value_name = "NUM")]
    limit: Option<usize>,
    /// The files' path without .N.C.T, one file, or a run from `tauprof runs`
    #[arg(short = 'f', value_name = "PREFIX")]
    prefix: Option<PathBuf>,
    /// Plain milliseconds, not hh:mm:ss.mmm
    #[arg(short = 'p')]
    plain_milliseconds: bool,
    /// List the timers' names, and stop
    #[arg(short = 'l')]
    list: bool,
    /// The dump format, for tau_reduce
    #[arg(short = 'd')]
    dump: bool,
    /// Only these nodes
    nodes: Vec<i32>,
}

const ORDERS: [&str; 7] = [
    "by_calls",
    "by_child_calls",
    "by_exclusive",
    "by_inclusive",
    "by_exclusive_per_call",
    "by_inclusive_per_call",
    "by_deviation",
];

pub fn run(args: Args) -> Result<ExitCode> {
    let orders = [
        (args.by_calls, Order::Calls),
        (args.by_child_calls, Order::ChildCalls),
        (args.by_exclusive, Order::Exclusive),
        (args.by_inclusive, Order::Inclusive),
        (args.by_exclusive_per_call, Order::ExclusivePerCall),
        (args.by_inclusive_per_call, Order::InclusivePerCall),
        (args.by_deviation, Order::Unchanged),
    ];
    let request = Request {
        prefix: args.prefix,
        nodes: args.nodes,
        locations: args.locations,
        list: args.list,
        summary_only: args.summary_only,
        extremes: args.extremes,
        style: Style {
            order: orders
                .iter()
                .find(|order| order.0)
                .map_or(Order::Inclusive, |order| order.1),
            reverse: args.reverse,
            limit: args.limit.unwrap_or(usize::MAX),
            plain_milliseconds: args.plain_milliseconds,
            dump: args.dump,
        },
    };
    match output::to(None, |out| {
        pprof::write(&mut Escaping::lines(out), &request)
    }) {
        // TAU's pprof fails with 1.
        Err(Error::Failed(message)) => {
            output::warn(&message);
            Ok(ExitCode::FAILURE)
        }
        result => result.map(|()| ExitCode::SUCCESS),
    }
}
