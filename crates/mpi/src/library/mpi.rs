//! The MPI that this process runs on, if it is of a family that we know.

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use smallvec::{SmallVec, smallvec};
use tau::facade::{guard, warn_once};

use super::abi::{self, Abi, Predefined, SUCCESS};
use super::functions::{self, pmpi};
use super::predefined_sizes::Sizes;
use super::{Envelope, Handle, Word};

pub struct Mpi {
    pub abi: &'static Abi,
    /// By any interface.
    pub is_open_mpi: bool,
    handle_mask: usize,
    predefined_sizes: &'static Sizes,
    pub comm_world: Handle,
    pub comm_self: Handle,
    pub comm_null: Handle,
    pub byte: Handle,
    pub datatype_null: Handle,
    pub request_null: Handle,
    pub message_no_proc: Handle,
    pub info_null: Handle,
    pub no_op: Handle,
    pub errors_return: Handle,
}

/// `None` for an MPI whose handles and constants we do not know.
#[inline]
pub fn get() -> Option<&'static Mpi> {
    static MPI: OnceLock<Option<Mpi>> = OnceLock::new();

    #[cold]
    fn identify_once() -> Option<&'static Mpi> {
        let found = guard::call(identify);
        guard::probe(|| MPI.get_or_init(|| found).as_ref())
    }

    MPI.get().map_or_else(identify_once, Option::as_ref)
}

fn identify() -> Option<Mpi> {
    let version = library_version().unwrap_or_else(|| "it gives no version".into());
    let native = abi::of_version(&version);
    let is_open_mpi = native.is_some_and(|abi| std::ptr::eq(abi, &abi::OPEN_MPI));
    let abi = has_standard_abi().then_some(&abi::STANDARD).or(native);
    let known = abi.and_then(|abi| Mpi::new(abi, is_open_mpi));
    if known.is_none() {
        warn_once!(
            "this MPI ({}) has neither Open MPI's, MPICH's nor the standard binary interface; \
             its calls are timed, and nothing else is recorded",
            version.lines().next().unwrap_or_default()
        );
    }
    known
}

fn library_version() -> Option<String> {
    functions::definition(c"PMPI_Get_library_version")?;
    let (mut text, mut length) = (vec![0u8; 8192], 0 as c_int);
    // SAFETY: no MPI's `MPI_MAX_LIBRARY_VERSION_STRING` is larger. It may be called at any time.
    unsafe { pmpi!(Get_library_version(text.as_mut_ptr(), &raw mut length)) };
    let text = CStr::from_bytes_until_nul(&text).ok()?;
    Some(text.to_string_lossy().into())
}

fn has_standard_abi() -> bool {
    let (mut major, mut minor): (c_int, c_int) = (-1, -1);
    if functions::definition(c"PMPI_Abi_get_version").is_some() {
        // SAFETY: both pointers are to locals. It may be called at any time.
        unsafe { pmpi!(Abi_get_version(&raw mut major, &raw mut minor)) };
    }
    major == 1
}

/// Asks MPI for the one result of a function whose last argument points to it.
macro_rules! ask {
    ($name:ident($($argument:expr),*)) => {{
        let mut result = Default::default();
        // SAFETY: handles are valid, and the last argument points to a local of the right type.
        let code = unsafe { pmpi!($name($($argument,)* &raw mut result)) };
        if code == SUCCESS { result } else { Default::default() }
    }};
}
pub(super) use ask;

pub type Ranks = SmallVec<[c_int; 32]>;

impl Mpi {
    fn new(abi: &'static Abi, is_open_mpi: bool) -> Option<Self> {
        let find = |handle| match handle {
            Predefined::Value(value) => Some(Handle(value)),
            Predefined::AddressOf(name) => functions::variable(name).map(Handle),
        };
        Some(Self {
            abi,
            is_open_mpi,
            handle_mask: usize::MAX >> (usize::BITS as usize - 8 * abi.handle_bytes),
            predefined_sizes: Box::leak(Box::default()),
            comm_world: find(abi.comm_world)?,
            comm_self: find(abi.comm_self)?,
            comm_null: find(abi.comm_null)?,
            byte: find(abi.byte)?,
            datatype_null: find(abi.datatype_null)?,
            request_null: find(abi.request_null)?,
            message_no_proc: find(abi.message_no_proc)?,
            info_null: find(abi.info_null)?,
            no_op: find(abi.no_op)?,
            errors_return: find(abi.errors_return)?,
        })
    }

    /// A handle passed by value. The rest of the register of a short one holds anything.
    #[inline]
    pub fn handle(&self, word: Word) -> Handle {
        Handle(word.0 & self.handle_mask)
    }

    /// # Safety
    /// The array has more than `index` handles, and they are not files.
    #[inline]
    pub unsafe fn handle_at(&self, array: Word, index: usize) -> Handle {
        // SAFETY: the caller vouches for the array.
        Handle(unsafe {
            match self.abi.handle_bytes {
                4 => array.read::<u32>(index) as usize,
                _ => array.read::<usize>(index),
            }
        })
    }

    /// The bytes of data in `count` elements. With a count of zero, the datatype may be anything.
    #[inline(always)]
    pub fn bytes(&self, count: i64, datatype: Handle) -> u64 {
        if count <= 0 {
            return 0;
        }
        let size = self.predefined_sizes.get(datatype);
        count.saturating_mul(size.unwrap_or_else(|| self.ask_size(datatype))) as u64
    }

    /// As `bytes`, without calling MPI. A datatype that it does not know is taken for a `double`.
    pub fn rough_bytes(&self, count: i64, datatype: Handle) -> u64 {
        (count.saturating_mul(self.predefined_sizes.get(datatype).unwrap_or(8))).max(0) as u64
    }

    #[inline(never)]
    fn ask_size(&self, datatype: Handle) -> i64 {
        let size: i64 = ask!(Type_size_x(datatype));
        if self.predefined_sizes.is_new(datatype) {
            let is_predefined = Envelope::of(datatype).is_some_and(|it| it.is_predefined(self.abi));
            self.predefined_sizes
                .put(datatype, is_predefined.then_some(size));
        }
        size.max(0)
    }

    /// The distance from one element of an array to the next.
    pub fn extent(&self, datatype: Handle) -> i64 {
        let mut lower_bound = 0i64;
        ask!(Type_get_extent_x(datatype, &raw mut lower_bound))
    }

    pub fn rank(&self, comm: Handle) -> c_int {
        ask!(Comm_rank(comm))
    }

    pub fn size(&self, comm: Handle) -> c_int {
        ask!(Comm_size(comm))
    }

    pub fn is_inter(&self, comm: Handle) -> bool {
        let flag: c_int = ask!(Comm_test_inter(comm));
        flag != 0
    }

    /// How many ranks can be addressed: those of the remote group, if there is one.
    pub fn peer_count(&self, comm: Handle) -> c_int {
        match self.is_inter(comm) {
            true => ask!(Comm_remote_size(comm)),
            false => self.size(comm),
        }
    }

    /// How many neighbours a communicator's topology gives this rank: incoming, then outgoing.
    pub fn neighbour_counts(&self, comm: Handle) -> (c_int, c_int) {
        let topology: c_int = ask!(Topo_test(comm));
        let (mut incoming, mut outgoing): (c_int, c_int) = (0, 0);
        if topology == self.abi.cart {
            let dimensions: c_int = ask!(Cartdim_get(comm));
            (incoming, outgoing) = (2 * dimensions, 2 * dimensions);
        } else if topology == self.abi.graph {
            incoming = ask!(Graph_neighbors_count(comm, self.rank(comm)));
            outgoing = incoming;
        } else if topology == self.abi.dist_graph {
            let _weighted: c_int = ask!(Dist_graph_neighbors_count(
                comm,
                &raw mut incoming,
                &raw mut outgoing
            ));
        }
        (incoming, outgoing)
    }

    /// The incoming and the outgoing ones, for the topologies in which some can be `MPI_PROC_NULL`.
    pub fn neighbours(&self, comm: Handle) -> [Ranks; 2] {
        let (incoming, outgoing) = self.neighbour_counts(comm);
        let [mut sources, mut targets]: [Ranks; 2] =
            [incoming, outgoing].map(|count| smallvec![0; count as usize]);
        let topology: c_int = ask!(Topo_test(comm));
        // SAFETY: each pointer is into an array, with the length given for it.
        unsafe {
            if topology == self.abi.cart {
                for (axis, [before, after]) in (0..).zip(sources.as_chunks_mut().0) {
                    pmpi!(Cart_shift(comm, axis as c_int, 1 as c_int, before, after));
                }
                targets.clone_from(&sources);
            } else if topology == self.abi.dist_graph {
                let mut weights: Ranks = smallvec![0; incoming.max(outgoing) as usize];
                let (from, to) = (sources.as_mut_ptr(), targets.as_mut_ptr());
                let weights = weights.as_mut_ptr();
                pmpi!(Dist_graph_neighbors(
                    comm, incoming, from, weights, outgoing, to, weights
                ));
            }
        }
        [sources, targets]
    }

    /// The inter-communicator to the job that has spawned this one.
    pub fn parent(&self) -> Option<Handle> {
        let parent: Handle = ask!(Comm_get_parent());
        (parent != self.comm_null).then_some(parent)
    }

    /// What an error's class is called.
    pub fn error_text(&self, code: c_int) -> String {
        let (class, mut text): (c_int, _) = (ask!(Error_class(code)), [0u8; 1024]);
        let _length: c_int = ask!(Error_string(class, text.as_mut_ptr()));
        let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
        text.to_string_lossy().trim().into()
    }
}
