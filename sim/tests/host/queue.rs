//! Work that is queued apart from its device.

use std::thread;

use heddle_isa::Launch;
use heddle_sim::{Backend, Buffer, Device, Error, Prepared, Queue};

use crate::{config, kernel, model};

/// The kernel is dropped before the launch runs.
fn doubling(device: &mut Device, number: &Buffer<u32>) -> Prepared {
    let double = kernel(
        ".param u64 p\nld.b32 r0, [rz + c[p]]\nadd r0, r0, r0\nst.b32 [rz + c[p]], r0\nexit",
    );
    device
        .prepare(&double, Launch::new(1, 1), &[number.into()])
        .unwrap()
}

#[test]
fn each_stream_keeps_its_order_on_a_device_that_has_changed_threads() {
    let config = config(&["cores=2", "lanes=1", "warps=1", "memory_latency=400"]);
    for backend in [Backend::Model, Backend::Rtl] {
        let mut device = Device::new(&config, backend).unwrap();
        let [left, right, kept] = [(); 3].map(|()| device.alloc::<u32>(1).unwrap());
        let (first, second) = (doubling(&mut device, &left), doubling(&mut device, &right));
        let mut queue = Queue::default();
        queue.write(0, left.address(), [3]);
        queue.launch(0, first.clone());
        queue.copy(0, kept.address(), left.address(), 4);
        queue.launch(0, first);
        queue.write(1, right.address(), [5]);
        queue.launch(1, second);

        let ran = thread::spawn(move || (device.run(queue).unwrap(), device));
        let (finished, device) = ran.join().unwrap();
        let values = [left, right, kept].map(|it| device.read(&it).unwrap()[0]);
        assert_eq!(values, [12, 10, 6]);
        assert_eq!(
            Vec::from_iter(finished.iter().map(|it| it.stream)),
            [0, 0, 1]
        );
        let overlaps = finished[2].cycles.start < finished[0].cycles.end;
        assert_eq!(overlaps, backend == Backend::Rtl);
    }
}

#[test]
fn another_devices_launch_is_refused_before_anything_is_done() {
    let (mut own, mut other) = (model(&[]), model(&[]));
    let (number, theirs) = (own.alloc::<u32>(1).unwrap(), other.alloc(1).unwrap());
    let mut queue = Queue::default();
    queue.write(0, number.address(), [1]);
    queue.launch(0, doubling(&mut other, &theirs));
    assert!(matches!(own.run(queue), Err(Error::Argument(_))));
    assert_eq!(own.read(&number).unwrap(), [0]);
}
