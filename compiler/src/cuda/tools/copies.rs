//! Makes clang copy a `float4` with one load and one store, as NVIDIA's compilers do.
//!
//! To clang, assigning a struct is a `memcpy`, which its PTX back end does eight bytes at a time. PTX
//! does not say how an address is aligned, so the halves cannot be joined afterwards. They are
//! therefore kept together in LLVM's own text, before the back end sees it.

use std::fmt::Write;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// The most bytes that are loaded at once. More would take too many registers.
const LONGEST: u32 = 64;

/// A `memcpy` of a constant length. Each pointer has a type, an address space, an alignment and a value.
static COPY: LazyLock<Regex> = LazyLock::new(|| {
    let others = r"(?: (?:noundef|nonnull|dereferenceable\(\d+\)))*";
    let pointer = format!(r"(ptr|i8)( addrspace\(\d\))?\*?{others} align (\d+){others} (.+)");
    let call = r"(?:tail )?call void @llvm\.memcpy[.\w]+";
    let pattern = format!(r"^  {call}\({pointer}, {pointer}, i\d+ (\d+), i1 false\)(.*)$");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// `module` with a vector load and store in place of each short copy that is aligned to 16 bytes.
pub(super) fn widen(module: &str) -> String {
    let mut text = String::with_capacity(module.len());
    for (number, line) in module.lines().enumerate() {
        let copy = line.contains("@llvm.memcpy").then(|| COPY.captures(line));
        match copy.flatten().and_then(|copy| as_vectors(number, &copy)) {
            Some(lines) => text += &lines,
            None => text += line,
        }
        text.push('\n');
    }
    text
}

/// `number` makes the names of the new values unique.
fn as_vectors(number: usize, copy: &Captures) -> Option<String> {
    let amount = |group: usize| copy[group].parse::<u32>().ok().filter(|it| it % 16 == 0);
    let bytes = amount(3).and(amount(7)).and(amount(9))?;
    if !(16..=LONGEST).contains(&bytes) {
        return None;
    }
    let (vector, mut lines) = (format!("<{} x i32>", bytes / 4), String::new());
    let [to, from] = [1, 5].map(|first| {
        let space = copy.get(first + 1).map_or("", |it| it.as_str());
        let value = &copy[first + 3];
        if &copy[first] == "ptr" {
            return format!("ptr{space} {value}");
        }
        // Before version 15, a pointer has the type of what it points to.
        let (name, to) = (
            format!("%copy.{number}.{first}"),
            format!("{vector}{space}*"),
        );
        _ = writeln!(lines, "  {name} = bitcast i8{space}* {value} to {to}");
        format!("{to} {name}")
    });
    let source_line = copy[10].split(',').find(|it| it.starts_with(" !dbg"));
    let source_line = source_line.map_or(String::new(), |it| format!(",{it}"));
    Some(format!(
        "{lines}  %copy.{number} = load {vector}, {from}, align 16{source_line}\n  \
         store {vector} %copy.{number}, {to}, align 16{source_line}"
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_aligned_copy_becomes_a_load_and_a_store_with_either_kind_of_pointer() {
        let opaque = "  tail call void @llvm.memcpy.p0.p3.i64(ptr noundef nonnull align 16 dereferenceable(16) %4, \
            ptr addrspace(3) align 32 getelementptr (i8, ptr addrspace(3) @tile, i64 32), i64 16, i1 false), !dbg !7, !tbaa.struct !9";
        let expected = "  %copy.0 = load <4 x i32>, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @tile, i64 32), align 16, !dbg !7\n  \
            store <4 x i32> %copy.0, ptr %4, align 16, !dbg !7\n";
        assert_eq!(widen(opaque), expected);

        let typed = "  call void @llvm.memcpy.p0i8.p0i8.i64(i8* align 16 %a, i8* align 16 %b, i64 32, i1 false)";
        let expected = "  %copy.0.1 = bitcast i8* %a to <8 x i32>*\n  %copy.0.5 = bitcast i8* %b to <8 x i32>*\n  \
            %copy.0 = load <8 x i32>, <8 x i32>* %copy.0.5, align 16\n  store <8 x i32> %copy.0, <8 x i32>* %copy.0.1, align 16\n";
        assert_eq!(widen(typed), expected);
    }

    #[test]
    fn other_copies_stay() {
        for arguments in [
            "ptr align 8 %a, ptr align 16 %b, i64 16, i1 false",
            "ptr align 16 %a, ptr align 4 %b, i64 16, i1 false",
            "ptr align 16 %a, ptr align 16 %b, i64 24, i1 false",
            "ptr align 16 %a, ptr align 16 %b, i64 4096, i1 false",
            "ptr align 16 %a, ptr align 16 %b, i64 %n, i1 false",
            "ptr align 16 %a, ptr align 16 %b, i64 16, i1 true",
        ] {
            let line = format!("  call void @llvm.memcpy.p0.p0.i64({arguments})\n");
            assert_eq!(widen(&line), line);
        }
    }
}
