//! Ports that have something else on them than a board of this version.

use std::io::{Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use crc::{CRC_32_ISO_HDLC, Crc};
use heddle_hw::board::{Description, Options};
use heddle_isa::Config;
use heddle_sim::Error;
use heddle_sim::board::Connection;
use serialport::{SerialPort, TTYPort};

use crate::{PATIENCE, assert_fails};

/// Opens a port on which `respond` answers each frame, and asks for its core. It also gets an
/// empty frame every so often.
fn meet(timeout: Duration, respond: impl Fn(&[u8]) -> Vec<u8> + Send) -> Result<Config, Error> {
    let (mut ours, theirs) = TTYPort::pair().unwrap();
    let is_over = &AtomicBool::new(false);
    thread::scope(|scope| {
        ours.write_all(&respond(&[])).unwrap();
        scope.spawn(move || {
            let (mut frame, mut byte) = (Vec::new(), [0]);
            while !is_over.load(Ordering::Relaxed) {
                let answer = match ours.read_exact(&mut byte) {
                    Err(_) => respond(&[]),
                    Ok(()) if byte == [0x7e] => respond(&std::mem::take(&mut frame)),
                    Ok(()) if frame.last() == Some(&0x7d) && byte[0] & 0xf0 == 0x50 => {
                        *frame.last_mut().unwrap() = byte[0] ^ 0x20;
                        continue;
                    }
                    Ok(()) => {
                        frame.push(byte[0]);
                        continue;
                    }
                };
                ours.write_all(&answer).unwrap();
            }
        });
        let connection = Connection::new(&theirs.name().unwrap()).timeout(timeout);
        let outcome = connection.open().and_then(|board| board.config());
        is_over.store(true, Ordering::Relaxed);
        outcome
    })
}

/// Answers every request well, with `description` and nothing else behind it.
fn describing(description: &[u8]) -> Result<Config, Error> {
    meet(PATIENCE, |request| {
        let Some(header) = request.get(..8) else {
            return Vec::new();
        };
        let words = usize::from(u16::from_le_bytes([header[2], header[3]]));
        let mut body = [header, &description[..4 * words], &[0; 4]].concat();
        body[0] |= 0x80;
        body.extend(
            Crc::<u32>::new(&CRC_32_ISO_HDLC)
                .checksum(&body)
                .to_le_bytes(),
        );
        let escaped = body.iter().flat_map(|&byte| match byte {
            0x7d | 0x7e => vec![0x7d, byte ^ 0x20],
            _ => vec![byte],
        });
        [0x7e].into_iter().chain(escaped).chain([0x7e]).collect()
    })
}

#[test]
fn what_is_no_board_is_told_from_silence() {
    let short = Duration::from_millis(300);
    assert_fails(meet(short, |_| Vec::new()), "nothing has answered");
    let chatter = |_: &[u8]| b"$GPGGA,~~,}login: ".to_vec();
    assert_fails(meet(short, chatter), "this is not a Heddle board");

    let file = tempfile::NamedTempFile::new().unwrap();
    let path = file.path().to_str().unwrap();
    assert_fails(Connection::new(path).open(), "as a serial port");
    assert_eq!(std::fs::read(path).unwrap(), b"");
    assert_fails(
        Connection::new(&format!("{path}.absent")).open(),
        "USB serial port",
    );
    assert_fails(
        Connection::new(path).timeout(Duration::ZERO).open(),
        "timeout",
    );
}

#[test]
fn a_bitstream_of_another_version_runs_no_kernel() {
    let config = Config::preset("small").unwrap();
    let changed = |change: fn(&mut Description)| {
        let mut description = Description::new(&config, &Options::default());
        change(&mut description);
        describing(&description.to_bytes())
    };
    assert_eq!(changed(|it| it.protocol += 1).unwrap(), config);
    assert_eq!(changed(|it| it.name = "n".repeat(300)).unwrap(), config);
    assert_fails(
        changed(|it| it.fingerprint ^= 1),
        "another version of Heddle",
    );
    assert_fails(
        changed(|it| it.settings.push("ray_tracers=2".into())),
        "`ray_tracers`",
    );
    assert_fails(
        changed(|it| it.phase_steps = 0),
        "description cannot be read",
    );
    assert_fails(
        describing(&[0xff; 4 * Description::WORDS as usize]),
        "description cannot be read",
    );
}
