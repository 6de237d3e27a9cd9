//! Which arguments of a function say whom it waits for.

use tau_format::names::collectives::CollectiveCall;

/// Positions among the arguments. A tag follows its rank.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Partners {
    Send {
        to: usize,
        comm: usize,
    },
    Receive {
        from: usize,
        comm: usize,
    },
    Exchange {
        to: usize,
        from: usize,
        comm: usize,
    },
    /// All ranks of the communicator.
    Collective {
        comm: usize,
    },
    World,
    /// The first argument points to it.
    Request,
    /// A count and an array.
    Requests,
    Unknown,
}

/// These have the communicator first.
const CONSTRUCTORS: &str = "comm_dup comm_idup comm_dup_with_info comm_idup_with_info comm_create \
    comm_split comm_split_type cart_create cart_sub graph_create dist_graph_create \
    dist_graph_create_adjacent file_open";
/// These have it before their last one or two.
const WINDOWS: [(&str, usize); 4] = [
    ("win_create", 2),
    ("win_create_dynamic", 2),
    ("win_allocate", 3),
    ("win_allocate_shared", 3),
];

impl Partners {
    /// `name` is such as `MPI_Isend`. All forms of an operation begin with the same arguments.
    pub fn of(name: &str, arity: usize) -> Self {
        let name = name.trim_start_matches("MPI_").to_ascii_lowercase();
        // What a form has after the communicator: an info and a request, or a request.
        let (operation, more) = match (name.strip_suffix("_init"), name.strip_prefix('i')) {
            (Some(operation), _) => (operation, 2),
            (_, Some(operation)) => (operation, 1),
            _ => (&*name, 0),
        };
        match operation {
            "send" | "bsend" | "rsend" | "ssend" => Self::Send { to: 3, comm: 5 },
            "psend" => Self::Send { to: 4, comm: 6 },
            "recv" => Self::Receive { from: 3, comm: 5 },
            "precv" => Self::Receive { from: 4, comm: 6 },
            "probe" | "mprobe" => Self::Receive { from: 0, comm: 2 },
            "sendrecv" => Self::Exchange {
                to: 3,
                from: 8,
                comm: 10,
            },
            "sendrecv_replace" => Self::Exchange {
                to: 3,
                from: 5,
                comm: 7,
            },
            "wait" => Self::Request,
            "waitall" | "waitany" | "waitsome" => Self::Requests,
            "finalize" => Self::World,
            _ if CollectiveCall::of(operation).is_some() => Self::Collective {
                comm: arity - 1 - more,
            },
            _ if CONSTRUCTORS
                .split_whitespace()
                .any(|word| word == operation) =>
            {
                Self::Collective { comm: 0 }
            }
            _ => (WINDOWS.iter().find(|window| window.0 == operation)).map_or(
                Self::Unknown,
                |window| Self::Collective {
                    comm: arity - window.1,
                },
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Partners::{self, *};

    #[test]
    fn every_form_of_an_operation_has_its_partners() {
        for (name, arity, expected) in [
            ("MPI_Issend", 7, Send { to: 3, comm: 5 }),
            ("MPI_Recv_init", 7, Receive { from: 3, comm: 5 }),
            ("MPI_Bcast", 5, Collective { comm: 4 }),
            ("MPI_Ibcast", 6, Collective { comm: 4 }),
            ("MPI_Bcast_init", 7, Collective { comm: 4 }),
            ("MPI_Comm_idup", 3, Collective { comm: 0 }),
            ("MPI_Win_allocate", 6, Collective { comm: 3 }),
            ("MPI_Neighbor_alltoall", 7, Unknown),
            ("MPI_Imrecv", 5, Unknown),
            ("MPI_Init", 2, Unknown),
        ] {
            assert_eq!(Partners::of(name, arity), expected, "{name}");
        }
    }
}
