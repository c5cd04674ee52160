//! The calls on which the C library builds those that take structs. Its types are in `c/library.h`.

use super::row::{Call, call};
use crate::code::{Code, Status, require};
use crate::session::{Direction, Kind, Request, Rows, Session, Work};

fn rows([pointer, pitch, slice_pitch]: [u64; 3]) -> Rows {
    Rows {
        pointer,
        pitch,
        slice_pitch,
    }
}

fn pattern(value: &[u8; 4], bytes: u64) -> Status<&[u8]> {
    require(matches!(bytes, 1 | 2 | 4), Code::InvalidValue)?;
    Ok(&value[..bytes as usize])
}

/// Gives work to a `Target`: a stream, a new node, a graph's node, or an executable graph's.
fn send(session: &mut Session, [how, owner, node, follows, count]: [u64; 5], work: Work) -> Status {
    match how {
        0 => session.submit(owner, work),
        1 => session.add_node(node, owner, follows, count, work),
        2 => session.set_node(None, node, work),
        _ => session.set_node(Some(owner), node, work),
    }
}

#[rustfmt::skip]
pub(super) fn calls() -> Vec<Call> {
    vec![
        call("heddleRegisterModule(void *module)", |s: &mut Session, module| s.register_module(module)).always(),
        call("heddleRegisterFunction(void *module, const void *stub, const char *name)", |s: &mut Session, module, stub, name| s.register_function(module, stub, name)).always(),
        call("heddleRegisterVariable(void *module, const void *stand_in, const char *name)", |s: &mut Session, module, stand_in, name| s.register_variable(module, stand_in, name)).always(),
        call("heddleManaged(const void *start, const void *end)", |s: &mut Session, start, end| s.register_managed_section(start, end)).always(),
        call("heddleReset()", |s: &mut Session| s.reset()).always(),
        call("heddleName(char *name, int room, int device)", |s: &mut Session, name, room, device| s.device_name(name, room, device)).always(),
        call("heddleTotalMemory(size_t *bytes, int device)", |s: &mut Session, bytes, device| s.total_memory(bytes, device)).always(),
        call("heddleRefuse(const char *message)", |s: &mut Session, message| s.client.read_string(message).and_then(|it| { s.gpu.tell(it); Err(Code::NotSupported) })).always(),
        call("heddleFunctionAttribute(int *value, int attribute, const void *function)", |s: &mut Session, value, attribute, function| s.function_attribute(value, attribute, function)),
        call("heddleUpdate(cudaGraphExec_t executable, cudaGraph_t graph)", |s: &mut Session, executable, graph| s.update_executable(executable, graph)),
        call("heddleLaunch(Target target, const void *function, dim3 grid, dim3 block, size_t shared_bytes, void **arguments, void **extra)", |s: &mut Session, target, function, grid, block, shared_bytes, arguments, extra| s.launching(Request { function, grid, block, shared_bytes, arguments, extra }).and_then(|work| send(s, target, work))),
        call("heddleCopy(Target target, Rows to, Rows from, struct cudaExtent size, enum cudaMemcpyKind kind)", |s: &mut Session, target, to, from, size, kind| s.copying(rows(to), rows(from), size, Direction::of(kind)?).and_then(|work| send(s, target, work))),
        call("heddleFill(Target target, Rows to, unsigned value, size_t value_bytes, struct cudaExtent size)", |s: &mut Session, target, to, value: u32, value_bytes, size| s.filling(rows(to), pattern(&value.to_le_bytes(), value_bytes)?, size).and_then(|work| send(s, target, work))),
        call("heddleAllocateArray(char **memory, size_t pitch, size_t rows)", |s: &mut Session, memory, pitch, rows| s.allocate_array(memory, pitch, rows)),
        call("heddleFreeArray(void *memory)", |s: &mut Session, memory| s.free_array(memory)),
        call("heddleCreateTexture(unsigned long long *handle, const Texture *texture)", |s: &mut Session, handle, texture| s.create_texture(handle, texture)),
        call("heddleDestroyTexture(unsigned long long handle)", |s: &mut Session, handle| s.free_one_of(handle, &[Kind::Descriptor])),
        call("heddleBindTexture(const void *stand_in, const Texture *texture)", |s: &mut Session, stand_in, texture| s.bind_texture(stand_in, texture)),
        call("heddleHost(Target target, cudaHostFn_t function, void *data)", |s: &mut Session, target, function: u64, data| require(function != 0, Code::InvalidValue).and_then(|()| send(s, target, Work::Host(function, [data, 0, 0])))),
    ]
}
