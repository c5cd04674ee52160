//! What a request to the L1 does, in plain Rust.

use heddle_isa::abi::{LINE_BYTES, SHARED_WINDOW};

use super::*;

/// An [`L1Request`], and what goes beside it. In a [`Memory`], all of shared memory is at [`SHARED_WINDOW`].
#[derive(Clone, Debug)]
pub struct RowAccess {
    pub request: L1Request,
    /// These two are by column.
    pub rows: Vec<u32>,
    pub operands: Vec<WordOperands>,
}

impl RowAccess {
    pub fn seen(
        request: L1Request,
        rows: &[Signal<Out, Bits<15>>],
        operands: &[Signal<Out, WordOperands>],
    ) -> Self {
        let (rows, operands) = (get_row(rows), operands.iter().map(|it| it.val()).collect());
        Self {
            request,
            rows,
            operands,
        }
    }

    pub fn drive(&self, port: &mut CachePort) {
        port.request.next = self.request;
        set_row(&mut port.rows, &self.rows);
        for (port, &operands) in port.operands.iter_mut().zip(&self.operands) {
            port.next = operands;
        }
    }

    /// The address of each word that it can reach.
    fn addresses(&self) -> Vec<u32> {
        let (columns, request) = (self.rows.len() as u32, self.request);
        if request.space == Space::Shared {
            let address = |(bank, row): (u32, &u32)| SHARED_WINDOW + 4 * (row * columns + bank);
            return (0..).zip(&self.rows).map(address).collect();
        }
        let start =
            LINE_BYTES * request.line.to_u32() + 16 * u32::from(columns == 4 && request.upper_half);
        (0..columns.min(8)).map(|word| start + 4 * word).collect()
    }

    pub fn read(&self, memory: &Memory) -> Vec<u32> {
        (self.addresses().into_iter())
            .flat_map(|it| memory.words(it, 1))
            .collect()
    }

    /// Carries it out, and gives the row as it was found.
    pub fn apply(&self, memory: &mut Memory) -> Vec<u32> {
        let (
            old,
            L1Request {
                kind,
                space,
                operation,
                span,
                ..
            },
        ) = (self.read(memory), self.request);
        if matches!(kind, AccessKind::Store | AccessKind::Atomic) {
            let change = RowChange {
                operation,
                span,
                words: self.operands.clone(),
            };
            let new = change.apply(&old, space != Space::Shared);
            for (address, word) in self.addresses().into_iter().zip(new) {
                memory.write(address, &word.to_le_bytes());
            }
        }
        old
    }
}
