//! Prints a design as Verilog-2005, one file for each module.

mod expression;
mod module;

use heck::ToSnakeCase;

use crate::design::{Design, Module};
use crate::names::Names;

/// One module's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VerilogFile {
    /// The module's name and `.v`.
    pub name: String,
    pub text: String,
}

impl Design {
    /// The Verilog of each distinct block, the root's first.
    pub fn verilog(&self) -> Vec<VerilogFile> {
        self.verilog_with(|_, _| None)
    }

    /// As [`Design::verilog`], but `substitute` may give the text for a module of a given name.
    pub(crate) fn verilog_with(
        &self,
        substitute: impl Fn(&Module, &str) -> Option<String>,
    ) -> Vec<VerilogFile> {
        let order = self.modules_in_use();
        let mut names = Names::default();
        let mut module_names = vec![String::new(); self.modules.len()];
        for &index in &order {
            module_names[index] = names.claim(&base_name(self.modules[index].short_name()));
        }
        let file = |index: usize| VerilogFile {
            name: format!("{}.v", module_names[index]),
            text: substitute(&self.modules[index], &module_names[index])
                .unwrap_or_else(|| module::print(self, index, &module_names)),
        };
        order.into_iter().map(file).collect()
    }

    /// The name of the root's Verilog module: `heddle_top` for a block called `Top`.
    pub fn top_module(&self) -> String {
        Names::default().claim(&base_name(self.root().short_name()))
    }

    /// The root and the modules under it, outermost first. A planted fault leaves others behind.
    fn modules_in_use(&self) -> Vec<usize> {
        let mut order = vec![self.modules.len() - 1];
        let mut seen = vec![false; self.modules.len()];
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            for instance in &self.modules[index].instances {
                if !std::mem::replace(&mut seen[instance.module], true) {
                    order.push(instance.module);
                }
            }
            next += 1;
        }
        order
    }
}

fn base_name(type_name: &str) -> String {
    format!("heddle_{}", type_name.to_snake_case())
}
