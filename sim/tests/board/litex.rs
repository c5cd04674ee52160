//! A stand-in for `litex_server`. scripts/litex tries the real one, with the core behind it.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use heddle_hw::board::{Description, Options};
use heddle_isa::Config;
use heddle_sim::board::{Connection, MemoryTest};

use crate::{PATIENCE, assert_fails, device, run};

const ORIGIN: u32 = 0xa000_0000;
const MEMORY: u32 = 0xb000_0000;

/// How LiteX 2024.12 encodes the packet's header.
const HEADER: &[u8] = b"No\x10\x44\0\0\0\0";

type Bus = Arc<Mutex<HashMap<u32, u32>>>;

/// Serves one host on a port of its own, and gives that port.
fn listen(serve: impl FnOnce(std::net::TcpStream) + Send + 'static) -> Connection {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = format!("litex:{}@{ORIGIN:#x}", listener.local_addr().unwrap());
    thread::spawn(move || serve(listener.accept().unwrap().0));
    Connection::new(&port).timeout(PATIENCE)
}

/// Every address of `bus` is a word of RAM.
fn serve(bus: &Bus, greeting: &'static str) -> Connection {
    let bus = bus.clone();
    listen(move |mut stream| {
        stream.write_all(greeting.as_bytes()).unwrap();
        let mut start = [0; 16];
        while stream.read_exact(&mut start).is_ok() {
            let (writes, reads) = (start[10], start[11]);
            assert!(start.starts_with(HEADER) && writes <= 8 && (writes == 0 || reads == 0));
            let mut bytes = vec![0; 4 * usize::from(writes + reads)];
            stream.read_exact(&mut bytes).unwrap();
            let words = bytes.as_chunks().0.iter().map(|&it| u32::from_be_bytes(it));
            let mut bus = bus.lock().unwrap();
            if reads == 0 {
                let base = u32::from_be_bytes(start[12..].try_into().unwrap());
                bus.extend((base..).step_by(4).zip(words));
            } else {
                let values = words.flat_map(|it| bus.get(&it).unwrap_or(&0).to_be_bytes());
                let reply = [
                    HEADER,
                    &[0, 15, reads, 0, 0, 0, 0, 0],
                    &Vec::from_iter(values),
                ];
                stream.write_all(&reply.concat()).unwrap();
            }
        }
    })
}

fn system() -> (Bus, Config) {
    let config = Config::default().with(["memory_bytes=192KiB"]).unwrap();
    let mut description = Description::new(&config, &Options::default());
    (description.sdram_bytes, description.phase_steps) = (192 << 10, 0);
    let rom = [b"HDDL", &MEMORY.to_le_bytes(), &description.to_bytes()[..]].concat();
    let words = rom.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it));
    (
        Arc::new(Mutex::new(
            (ORIGIN + 0x8000..).step_by(4).zip(words).collect(),
        )),
        config,
    )
}

#[test]
fn memory_and_registers_are_reached_at_their_addresses_on_the_bus() {
    for greeting in ["", "CommUART:localhost:1234"] {
        let (bus, config) = system();
        let mut board = serve(&bus, greeting).open().unwrap();
        assert_eq!(board.config().unwrap(), config);
        assert_eq!(
            board.test_memory(MemoryTest::Patterns, 8192).unwrap(),
            [""; 0]
        );
        assert_fails(board.timing(), "LiteX sets up");

        let mut device = device(board, false);
        let data = device.upload(&Vec::from_iter(0..300_u32)).unwrap();
        run(&mut device, "exit", 7, &[]).unwrap();
        let (mut bus, last) = (bus.lock().unwrap(), MEMORY + data.address() + 4 * 299);
        // The data, the block's size in the constant bank, and the start.
        assert_eq!(
            [bus[&last], bus[&(ORIGIN + 0x2000)], bus[&ORIGIN]],
            [299, 7, 1]
        );
        bus.insert(last, 5);
        drop(bus);
        assert_eq!(device.read(&data).unwrap()[298..], [298, 5]);
    }
}

#[test]
fn a_host_notices_that_another_has_taken_the_core() {
    let (bus, _) = system();
    let mut first = device(serve(&bus, "").open().unwrap(), false);
    serve(&bus, "").open().unwrap();
    assert_fails(run(&mut first, "exit", 1, &[]), "its memory is lost");
}

#[test]
fn anything_else_on_the_port_is_named() {
    assert_fails(
        serve(&Bus::default(), "").open(),
        "no Heddle core at 0xa0000000",
    );
    assert_fails(listen(drop).open(), "litex_server has gone");
    let talker = listen(|mut it| while it.write_all(b"HTTP/1.1 400").is_ok() {});
    assert_fails(talker.open(), "is not litex_server");
    let silent = listen(|mut it| _ = it.read_to_end(&mut Vec::new()));
    assert_fails(
        silent.timeout(Duration::from_millis(100)).open(),
        "no reply for 100ms",
    );
    assert_fails(
        Connection::new("litex:@1").open(),
        "is not litex:HOST:PORT@ORIGIN",
    );
}
