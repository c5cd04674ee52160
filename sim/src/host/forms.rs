//! Remembers the kernels that were last launched, since a program launches the same few many times.

use std::collections::VecDeque;
use std::sync::Arc;

use heddle_isa::{Config, Instruction, Kernel};

use crate::Error;

const MOST_KERNELS: usize = 64;

/// A kernel as one core runs it.
#[derive(Clone, Debug)]
pub(super) struct Form {
    pub kernel: Arc<Kernel>,
    /// `None` is an illegal word, or an instruction that the core lacks.
    pub code: Arc<[Option<Instruction>]>,
}

/// Each kernel as it was given, and its form. The newest comes first.
#[derive(Default)]
pub(super) struct Forms(VecDeque<(Kernel, Form)>);

impl Forms {
    pub fn of(&mut self, given: &Kernel, config: &Config) -> Result<Form, Error> {
        if let Some((_, form)) = self.0.iter().find(|(known, _)| known == given) {
            return Ok(form.clone());
        }
        let kernel = (given.for_core(config))
            .map_err(|error| Error::Option(format!("with `divergence=its`, {error}")))?;
        let decode = |&word: &u64| Instruction::decode(word).filter(|it| config.has(it.opcode));
        let form = Form {
            code: kernel.words().iter().map(decode).collect(),
            kernel: Arc::new(kernel.into_owned()),
        };
        self.0.truncate(MOST_KERNELS - 1);
        self.0.push_front((given.clone(), form.clone()));
        Ok(form)
    }
}
