//! The sanitizer and the profiler, on kernels whose faults are known.

mod profiler;
mod sanitizer;

use heddle_compiler::Options;
use heddle_compiler::cuda::Source;
use heddle_isa::Kernel;

/// A CUDA file of this folder, whose kernels are each declared with the macro `KERNEL`.
struct Kernels {
    text: String,
    ptx: String,
}

impl Kernels {
    fn of(file: &str) -> Self {
        let path = format!("{}/tests/diagnosis/{file}", env!("CARGO_MANIFEST_DIR"));
        Self {
            text: std::fs::read_to_string(&path).unwrap(),
            ptx: Source::new(path).ptx(&Options::default()).unwrap(),
        }
    }

    fn compile(&self, name: &str, options: Options) -> Kernel {
        heddle_compiler::compile("PTX", &self.ptx, &options.kernel(name)).unwrap()
    }

    /// Each kernel's name, and what its comments expect: the word after each `// !`, with its line.
    fn expectations(&self) -> Vec<(&str, Vec<(&str, u32)>)> {
        let mut kernels = Vec::new();
        for (number, line) in (1..).zip(self.text.lines()) {
            if let Some(rest) = line.strip_prefix("KERNEL(") {
                kernels.push((rest.split(')').next().unwrap(), Vec::new()));
            }
            if let Some((_, kind)) = line.split_once("// !") {
                kernels.last_mut().unwrap().1.push((kind, number));
            }
        }
        assert!(!kernels.is_empty());
        kernels
    }

    /// The line that the comments of a kernel mark.
    fn marked_line(&self, name: &str) -> u32 {
        self.expectations()
            .into_iter()
            .find(|it| it.0 == name)
            .unwrap()
            .1[0]
            .1
    }
}
