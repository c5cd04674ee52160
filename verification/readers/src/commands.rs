//! Command lines, and the files that only a command reads.

use std::path::Path;

use heddle::data::decode_text;
use heddle::{spec, suite};
use heddle_report::LaunchPage;
use heddle_runtime::cc;

use crate::{Reader, names_file};

/// The values of `heddle run`'s options.
pub const ARGUMENTS: Reader = Reader {
    name: "arguments",
    check: |bytes| {
        let text = &decode_text(bytes);
        spec::argument(text).is_ok()
            | spec::variable(text).is_ok()
            | spec::expectation(text).is_ok()
            | spec::dimensions(text).is_ok()
            | spec::cycles(text).is_ok()
            | heddle_synth::Fault::parse(text).is_ok()
    },
    samples: || SAMPLES.map(Vec::from).into(),
};

const SAMPLES: [&str; 4] = ["in:f32:a.csv", "4,4,2", "100..200", "gpu.busy:0=1"];

pub const SUITE: Reader = Reader {
    name: "suite",
    check: |bytes| match suite::parse(Path::new("input"), bytes) {
        Ok(entries) => {
            assert!(entries.iter().all(|entry| !entry.words.is_empty()));
            true
        }
        Err(error) => {
            names_file(&error);
            false
        }
    },
    samples: || vec!["# Two\r\nvecadd\n'a b': ./run \"-n 4\" x\\ y\n".into()],
};

/// A line for each word.
pub const NVCC: Reader = Reader {
    name: "nvcc",
    check: |bytes| {
        let words = Vec::from_iter(decode_text(bytes).lines().map(String::from));
        // A file of options could be any file of the machine's.
        let opens_file = |word: &String| word.contains("optf") || word.contains("options-file");
        !words.iter().any(opens_file) && cc::Options::parse(&words).is_ok()
    },
    samples: || {
        let samples = [
            "-O3 -arch=sm_75 -std=c++17 -DN=4,M -I include a.cu -o a -Xcompiler '-Wall,-g' -lm",
            "--generate-code=arch=compute_70,code=[sm_70] -rdc=true -maxrregcount 32 -x cu -c a.c -MD -MF a.d",
        ];
        samples.map(|line| line.replace(' ', "\n").into()).into()
    },
};

/// `heddle compare` reads the pages that `--html` wrote.
pub const PAGE: Reader = Reader {
    name: "page",
    check: |bytes| {
        let read = |title| LaunchPage::read(&decode_text(bytes), title);
        let Some((first, second)) = read("first").zip(read("</script>")) else {
            return false;
        };
        let both = first.compare(second);
        assert!(LaunchPage::read(&both, "again").is_some());
        // The index, the two launches and the code. No text of the user's adds or ends an element.
        assert_eq!(both.matches("</script").count(), 4);
        true
    },
    samples: || vec![PAGE_SAMPLE.into()],
};

const PAGE_SAMPLE: &str = concat!(
    r#"<script type="application/json" class="launch" data-version=""#,
    env!("CARGO_PKG_VERSION"),
    r#"">{"details":[1.5,"\u003c/script>"],"a":{}}</script>"#
);
