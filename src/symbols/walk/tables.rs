//! Reads `.eh_frame` with gimli, by way of `Memory` and with nothing on the heap.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use addr2line::gimli::{
    self, BaseAddresses, CfaRule, CieOrFde, EhFrame, EhFrameHdr, EhFrameOffset, Error, Evaluation,
    EvaluationResult, FrameDescriptionEntry, NativeEndian, Piece, Reader, ReaderOffsetId, Register,
    RegisterRule, UnwindContext, UnwindExpression, UnwindSection, UnwindTableRow, Value,
};
use object::read::elf::ElfFile64;
use object::{Object, ObjectSection};

use super::arch::{self, PROGRAM_COUNTER, RETURN_ADDRESS, SAVED, STACK_POINTER};
use super::frame::Frame;
use super::memory::{Mapped, Memory};
use super::records::{Index, Layout};
use super::rule::{Kind, Obstacle, Rule};
use crate::sys::files;

const LONGEST_ENTRY: usize = 256 << 10;
const LONGEST_AUGMENTATION: usize = 16;
const MOST_OPERATIONS: u32 = 64;

/// The entry for the function around one address.
pub struct Entry<'a> {
    section: EhFrame<Bytes<'a>>,
    bases: BaseAddresses,
    function: FrameDescriptionEntry<Bytes<'a>>,
    address: usize,
    bias: usize,
}

type Row = UnwindTableRow<usize, OnStack>;

impl<'a> Entry<'a> {
    pub fn find(
        memory: &'a Memory,
        mapped: Mapped,
        layout: &Layout,
        bias: usize,
        address: usize,
    ) -> Option<Self> {
        let end = layout.extent.end.wrapping_add(bias);
        let from = |start| Bytes {
            memory,
            mapped,
            start,
            length: end.saturating_sub(start),
        };
        let (start, offset) = match layout.index {
            Index::None => return None,
            Index::Linkers(header) => {
                let header = header.wrapping_add(bias);
                let bases = BaseAddresses::default().set_eh_frame_hdr(header as u64);
                let header = EhFrameHdr::from(from(header)).parse(&bases, 8).ok()?;
                let table = header.table()?;
                let entry = table.lookup(address as u64, &bases).ok()?;
                let start = header.eh_frame_ptr().direct().ok()? as usize;
                (start, table.pointer_to_offset(entry).ok()?)
            }
            Index::Ours(start, functions) => {
                let after = functions.partition_point(|it| it.0 <= address.wrapping_sub(bias));
                let offset = functions.get(after.checked_sub(1)?)?.1;
                (start.wrapping_add(bias), EhFrameOffset(offset))
            }
        };
        let mut section = EhFrame::from(from(start));
        section.set_vendor(arch::VENDOR);
        let bases = BaseAddresses::default().set_eh_frame(start as u64);
        let function = (section.fde_from_offset(&bases, offset, EhFrame::cie_from_offset)).ok()?;
        let is_usable = function.contains(address as u64)
            && function.entry_len().max(function.cie().entry_len()) <= LONGEST_ENTRY
            && (arch::HAS_TABLES_FOR_SIGNALS || !function.is_signal_trampoline());
        is_usable.then_some(Self {
            section,
            bases,
            function,
            address,
            bias,
        })
    }

    #[inline(never)]
    fn with_row<T>(&self, use_it: impl FnOnce(&Row) -> T) -> Option<T> {
        let mut context = UnwindContext::new_in();
        let (section, address) = (&self.section, self.address as u64);
        let row =
            (self.function).unwind_info_for_address(section, &self.bases, &mut context, address);
        row.ok().map(use_it)
    }

    pub fn rule(&self) -> Option<Rule> {
        let start = (self.function.initial_address() as usize).wrapping_sub(self.bias);
        self.with_row(
            |row| match row.register(self.function.cie().return_address_register()) {
                Some(RegisterRule::Undefined) => Rule::new(Kind::Outermost, start),
                _ => (self.simple_rule(row, start)).unwrap_or(Rule::new(Kind::General, start)),
            },
        )
    }

    fn simple_rule(&self, row: &Row, start: usize) -> Option<Rule> {
        let &CfaRule::RegisterAndOffset { register, offset } = row.cfa() else {
            return None;
        };
        let is_usual = self.function.cie().return_address_register().0 == RETURN_ADDRESS
            && !self.function.is_signal_trampoline()
            && row.register(Register(STACK_POINTER)).is_none();
        let mut saved = [0; SAVED.len()];
        for (distance, register) in saved.iter_mut().zip(SAVED) {
            *distance = match row.register(Register(register)) {
                None | Some(RegisterRule::SameValue) => 0,
                Some(RegisterRule::Offset(at)) if at != 0 && at % 8 == 0 => {
                    (at / 8).try_into().ok()?
                }
                Some(_) => return None,
            };
        }
        is_usual.then_some(Rule::simple(
            start,
            register.0,
            offset.try_into().ok()?,
            saved,
        ))
    }

    /// Follows a rule of any kind. If it cannot, the frame stays as it is.
    pub fn step(&self, frame: &mut Frame, memory: &Memory) -> Result<(), Obstacle> {
        let caller = self.with_row(|row| self.caller(row, frame, memory));
        *frame = caller.flatten().ok_or(Obstacle::UnknownRegister)?;
        Ok(())
    }

    fn caller(&self, row: &Row, frame: &Frame, memory: &Memory) -> Option<Frame> {
        let base = match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                frame.get(register.0)?.wrapping_add(offset as usize)
            }
            CfaRule::Expression(it) => self.evaluate(it, None, frame, memory)?,
        };
        let evaluate = |expression| self.evaluate(expression, Some(base), frame, memory);
        let mut caller = frame.clone();
        caller.leave(base);
        for (register, rule) in row.registers() {
            let value = match *rule {
                RegisterRule::Undefined | RegisterRule::Architectural => None,
                RegisterRule::SameValue => frame.get(register.0),
                RegisterRule::Offset(offset) => memory.word(base.wrapping_add(offset as usize)),
                RegisterRule::ValOffset(offset) => Some(base.wrapping_add(offset as usize)),
                RegisterRule::Register(other) => frame.get(other.0),
                RegisterRule::Expression(it) => evaluate(it).and_then(|at| memory.word(at)),
                RegisterRule::ValExpression(it) => evaluate(it),
                RegisterRule::Constant(value) => Some(value as usize),
            };
            caller.set(register.0, value);
        }
        caller.return_to(caller.get(self.function.cie().return_address_register().0)?);
        caller.is_stopped = self.function.is_signal_trampoline();
        Some(caller)
    }

    fn evaluate(
        &self,
        expression: UnwindExpression<usize>,
        base: Option<usize>,
        frame: &Frame,
        memory: &Memory,
    ) -> Option<usize> {
        let code = expression.get(&self.section).ok()?.0;
        let mut machine = Evaluation::<_, OnStack>::new_in(code, self.function.cie().encoding());
        machine.set_max_iterations(MOST_OPERATIONS);
        if let Some(base) = base {
            machine.set_initial_value(base as u64);
        }
        let mut state = machine.evaluate();
        loop {
            state = match state.ok()? {
                EvaluationResult::Complete => {
                    return Some(machine.value_result()?.to_u64(u64::MAX).ok()? as usize);
                }
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    let unwanted = 64u32.checked_sub(8 * u32::from(size))?;
                    let word = memory.word(address as usize)? as u64;
                    machine
                        .resume_with_memory(Value::Generic(word & u64::MAX.checked_shr(unwanted)?))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    let value = match register.0 {
                        PROGRAM_COUNTER => frame.pc,
                        other => frame.get(other)?,
                    };
                    machine.resume_with_register(Value::Generic(value as u64))
                }
                _ => return None,
            };
        }
    }
}

/// For a program that was linked with `-static`, whose tables only its file's sections lead to.
/// This allocates.
pub fn index_of_program() -> Option<Index> {
    let file = files::map("/proc/thread-self/exe".as_ref()).ok()?;
    index_of(&file)
}

pub fn index_of(file: &[u8]) -> Option<Index> {
    let file = ElfFile64::<object::NativeEndian>::parse(file).ok()?;
    let stored = file.section_by_name(".eh_frame")?;
    let section = EhFrame::new(stored.data().ok()?, NativeEndian);
    let bases = BaseAddresses::default().set_eh_frame(stored.address());
    let (mut entries, mut functions) = (section.entries(&bases), Vec::new());
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(entry) = entry
            && let Ok(function) = entry.parse(EhFrame::cie_from_offset)
            && function.len() > 0
        {
            functions.push((function.initial_address() as usize, function.offset()));
        }
    }
    functions.sort_unstable();
    Some(Index::Ours(stored.address() as usize, functions.leak()))
}

struct OnStack;

impl gimli::UnwindContextStorage<usize> for OnStack {
    type Rules = [(Register, RegisterRule<usize>); arch::MOST_RULES];
    type Stack = [Row; 4];
}

impl<R: Reader> gimli::EvaluationStorage<R> for OnStack {
    type Stack = [Value; 16];
    type ExpressionStack = [(R, R); 0];
    type Result = [Piece<R>; 1];
}

/// Addresses that may turn out to be unreadable.
#[derive(Clone)]
struct Bytes<'a> {
    memory: &'a Memory,
    mapped: Mapped,
    start: usize,
    length: usize,
}

impl Bytes<'_> {
    fn addresses(&self) -> Range<usize> {
        self.start..self.start + self.length
    }

    fn ended(&self) -> Error {
        Error::UnexpectedEof(self.offset_id())
    }
}

impl fmt::Debug for Bytes<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.addresses().fmt(out)
    }
}

impl Reader for Bytes<'_> {
    type Endian = NativeEndian;
    type Offset = usize;

    fn endian(&self) -> NativeEndian {
        NativeEndian
    }

    fn len(&self) -> usize {
        self.length
    }

    fn empty(&mut self) {
        self.length = 0;
    }

    #[inline]
    fn truncate(&mut self, length: usize) -> gimli::Result<()> {
        *self = self.split(length)?;
        Ok(())
    }

    fn offset_from(&self, base: &Self) -> usize {
        self.start.wrapping_sub(base.start)
    }

    fn offset_id(&self) -> ReaderOffsetId {
        ReaderOffsetId(self.start as u64)
    }

    fn lookup_offset_id(&self, id: ReaderOffsetId) -> Option<usize> {
        ((id.0 as usize).checked_sub(self.start)).filter(|&offset| offset <= self.length)
    }

    /// The tables' only strings are augmentations.
    fn find(&self, byte: u8) -> gimli::Result<usize> {
        (self.addresses().take(LONGEST_AUGMENTATION))
            .position(|at| self.memory.bytes(at, self.mapped) == Some([byte]))
            .ok_or(self.ended())
    }

    #[inline]
    fn skip(&mut self, length: usize) -> gimli::Result<()> {
        self.length = self.length.checked_sub(length).ok_or(self.ended())?;
        self.start += length;
        Ok(())
    }

    #[inline]
    fn split(&mut self, length: usize) -> gimli::Result<Self> {
        let head = Self { length, ..*self };
        self.skip(length).map(|()| head)
    }

    // Nothing can be borrowed, and a copy would allocate. Unwinding needs none of these three.
    fn to_slice(&self) -> gimli::Result<Cow<'_, [u8]>> {
        Err(self.ended())
    }

    fn to_string(&self) -> gimli::Result<Cow<'_, str>> {
        Err(self.ended())
    }

    fn to_string_lossy(&self) -> gimli::Result<Cow<'_, str>> {
        Err(self.ended())
    }

    #[inline(always)]
    fn read_slice(&mut self, bytes: &mut [u8]) -> gimli::Result<()> {
        let start = self.start;
        self.skip(bytes.len())?;
        (self.memory.fill(start, self.mapped, bytes)).ok_or(self.ended())
    }
}
