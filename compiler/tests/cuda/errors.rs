//! Errors name the user's file and line.

use super::*;

#[test]
fn a_compile_error_is_the_compilers_own() {
    let folder = Folder::new();
    folder.write("h.cuh", "\n__device__ int f() { return first; }");
    let text = "#include \"h.cuh\"\nint main() {}\n__global__ void k(int *p) { *p = second; }";
    for source in folder.sources(text) {
        let message = folder.message(source.compile(&only()));
        assert_contains(
            &message,
            &[
                "clang cannot compile k.cu:",
                "\nh.cuh:2:29: error",
                "\nk.cu:3:34: error: use of undeclared identifier 'second'",
            ],
        );
        assert!(!message.contains("heddle"), "{message}");
    }
}

#[test]
fn an_instruction_from_a_header_is_reported_at_its_call() {
    let folder = Folder::new();
    folder.write(
        "h.cuh",
        "__device__ int seed(int); __device__ inline int draw(int *p) {\n  return seed(*p);\n}",
    );
    for source in folder.sources(
        "#include \"h.cuh\"\n__global__ void k(int *p) {\n  p[1] = 5;\n  p[2] = draw(p);\n}",
    ) {
        let message = folder.message(source.compile(&only()));
        assert!(message.starts_with("k.cu:4:"), "{message}");
        assert_contains(
            &message,
            &["`seed` is not defined", "p[2] = draw(p);", "\nh.cuh:2:"],
        );
    }
}

#[test]
fn standard_headers_go_with_cudas_functions() {
    for source in sources(&program("vocabulary.cu")) {
        // One run of the CUDA compiler serves every kernel.
        let ptx = source
            .ptx(&only())
            .unwrap_or_else(|error| panic!("{error}"));
        for (kernel, instruction) in [
            ("barrier", "bar.count"),
            ("fence", "fence"),
            ("atomic", "atom.cas"),
            ("shuffle", "shfl"),
            ("vote", "vote.ballot"),
            ("root", "fmin"),
            ("library", "ex2"),
            ("shared", "st.b32"),
            ("print", "$log"),
            ("check", "trap"),
        ] {
            let kernel = heddle_compiler::compile("k.ptx", &ptx, &named(kernel)).unwrap();
            assert_contains(&kernel.to_string(), &[instruction]);
        }
    }
}

#[test]
fn the_file_macro_is_the_users_name_for_it() {
    let folder = Folder::new();
    let header = folder.write("h.cuh", "__device__ void f(int *p) { assert(*p); }");
    let main = folder.write(
        "k.cu",
        "#include \"h.cuh\"\n__global__ void k(int *p) { printf(\"in \" __FILE__ \".\"); f(p); }",
    );
    for source in sources(&main) {
        let kernel = source.compile(&only()).unwrap();
        for text in [
            header.display().to_string(),
            format!("in {}.", main.display()),
        ] {
            let holds = |variable: &heddle_isa::Variable| {
                variable.initial.split(|&byte| byte == 0).next() == Some(text.as_bytes())
                    && variable.bytes as usize > text.len()
            };
            assert!(kernel.variables().iter().any(holds), "{text}\n{kernel}");
        }
    }
}
