//! The C that is made from the tables of calls, error codes and attributes.

use std::fmt::Write;

use crate::attributes::ATTRIBUTES;
use crate::calls::{self, Answer, Api, Call};
use crate::code::CODES;

/// The fields of `cudaDeviceProp` that are not a plain `int`, which its header declares itself.
fn is_plain(field: &str) -> bool {
    let wide = [
        "haredMem",
        "totalConstMem",
        "memPitch",
        "Dim[",
        "Size[",
        "Alignment",
        "Texture",
    ];
    !wide.iter().any(|part| field.contains(part))
}

pub(super) fn runtime_enums() -> String {
    let mut text = "#pragma once\nenum cudaError {\n  cudaSuccess,\n".to_owned();
    for &(code, ..) in CODES {
        _ = writeln!(text, "  cudaError{code:?} = {},", code as u32);
    }
    text += "};\nenum cudaDeviceAttr {\n";
    for it in ATTRIBUTES {
        _ = writeln!(text, "  cudaDevAttr{} = {},", it.runtime_name, it.number);
    }
    let fields = Vec::from_iter(
        ATTRIBUTES
            .iter()
            .map(|it| it.field)
            .filter(|it| is_plain(it)),
    );
    text + &format!(
        "}};\n#define HEDDLE_INTEGER_PROPERTIES {}\n",
        fields.join(", ")
    )
}

fn driver_codes() -> impl Iterator<Item = (String, u32)> {
    let named = CODES.iter().filter(|(_, name, _)| !name.is_empty());
    let errors = named.map(|&(code, name, _)| (format!("CUDA_ERROR_{name}"), code as u32));
    [("CUDA_SUCCESS".to_owned(), 0)].into_iter().chain(errors)
}

pub(super) fn driver_enums() -> String {
    let mut text = "#pragma once\ntypedef enum cudaError_enum {\n".to_owned();
    for (name, number) in driver_codes() {
        _ = writeln!(text, "  {name} = {number},");
    }
    text += "} CUresult;\ntypedef enum CUdevice_attribute_enum {\n";
    for it in ATTRIBUTES {
        _ = writeln!(
            text,
            "  CU_DEVICE_ATTRIBUTE_{} = {},",
            it.driver_name, it.number
        );
    }
    text + "} CUdevice_attribute;\n"
}

fn signature(call: &Call, with_defaults: bool) -> String {
    let result = match call.api() {
        Api::Runtime => "cudaError_t",
        Api::Driver => "CUresult",
        Api::Internal => "static int",
    };
    let parameters = call
        .parameters()
        .map(|(declaration, default)| match default {
            Some(default) if with_defaults => format!("{declaration} HEDDLE_DEFAULT({default})"),
            _ => declaration.to_owned(),
        });
    let list = parameters.reduce(|list, next| list + ", " + &next);
    let none = match call.answer {
        Answer::Unsupported => "HEDDLE_ANY_ARGUMENTS",
        _ => "void",
    };
    format!(
        "{result} {}({})",
        call.name(),
        list.as_deref().unwrap_or(none)
    )
}

pub(super) fn declarations(api: Api) -> String {
    let calls = calls::all().into_iter().filter(|call| call.api() == api);
    calls.map(|call| signature(&call, true) + ";\n").collect()
}

/// The macros by which the hand-written C goes through the tables.
pub(super) fn lists() -> String {
    let properties = ATTRIBUTES
        .iter()
        .map(|it| format!(" X({}, {})", it.number, it.field));
    let results = driver_codes().map(|(name, _)| format!(" X({name})"));
    let (properties, results) = (String::from_iter(properties), String::from_iter(results));
    format!("#define HEDDLE_EACH_PROPERTY(X){properties}\n#define HEDDLE_EACH_RESULT(X){results}\n")
}

/// The function of each call that is not written by hand, and the names of the errors.
pub(super) fn entry_points() -> String {
    let mut text = String::new();
    let all = calls::all();
    for call in &all {
        let name = call.name();
        if !matches!(call.answer, Answer::Library) {
            _ = writeln!(
                text,
                "{} {{\n  Message message_ = {{0, \"{name}\"}};",
                signature(call, false)
            );
            for (declaration, _) in call.parameters() {
                let parameter = declaration.rsplit([' ', '*']).next().unwrap_or_default();
                _ = writeln!(text, "  ADD(message_, {parameter});");
            }
            text += match call.api() {
                Api::Runtime => "  return noted(forward(&message_));\n}\n",
                Api::Driver => "  EXPECT(1);\n  return for_driver(forward(&message_));\n}\n",
                Api::Internal if name.starts_with("heddleRegister") => {
                    "  return defer(&message_);\n}\n"
                }
                Api::Internal => "  return forward(&message_);\n}\n",
            };
        }
        // Programs that were built for NVIDIA's driver name most calls with a version.
        let versioned = format!("{name}_v2");
        if call.api() == Api::Driver
            && !name.contains("_v")
            && all.iter().all(|it| it.name() != versioned)
        {
            _ = writeln!(
                text,
                "__typeof__({name}) {versioned} __attribute__((alias(\"{name}\")));"
            );
        }
    }
    let (mut names, mut meanings) = (String::new(), String::new());
    for &(code, _, meaning) in CODES {
        _ = writeln!(
            names,
            "    case cudaError{code:?}: return \"cudaError{code:?}\";"
        );
        _ = writeln!(
            meanings,
            "    case cudaError{code:?}: return \"{meaning}\";"
        );
    }
    for (function, success, cases) in [
        ("Name", "cudaSuccess", names),
        ("String", "no error", meanings),
    ] {
        _ = writeln!(
            text,
            "const char *cudaGetError{function}(cudaError_t error) {{\n  switch (error) {{\n    \
             case cudaSuccess: return \"{success}\";\n{cases}  }}\n  return \"unrecognized error code\";\n}}"
        );
    }
    text
}
