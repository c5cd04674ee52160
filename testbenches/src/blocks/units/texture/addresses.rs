use fastrand::Rng;
use heddle_hw::units::texture::*;
use heddle_isa::{Shape, texture as field};

use crate::blocks::support::*;
use crate::numerics::textures::Texture;

pub const AXIS: Testbench = Testbench {
    name: "texture-axis",
    summary: "Finds the neighbours and weights of the CUDA Programming Guide, in every address mode",
    run: axis,
};

pub const WALKER: Testbench = Testbench {
    name: "texel-walker",
    summary: "Reads each texel of a patch that has weight, from rows, from tiles or from the border",
    run: walker,
};

/// Those that have weight, in 256ths. `None` is the border.
fn sides(it: Neighbours) -> Vec<(Option<usize>, u64)> {
    let first = (
        (!it.first_is_border).then_some(it.first.index()),
        256 - it.weight.to_u64(),
    );
    let second = (
        (!it.second_is_border).then_some(it.second.index()),
        it.weight.to_u64(),
    );
    [first, second]
        .into_iter()
        .filter(|side| side.1 > 0)
        .collect()
}

fn axis(options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(Axis::default(), options)?;
    let mut random = Rng::with_seed(1);
    for _ in 0..1000 {
        let (mut texture, is_integer) = (Texture::random(&mut random, true), random.u8(..6) == 0);
        if random.bool() {
            let most = 1 << random.u8(4..=16);
            texture = texture.without_texels(random.usize(1..=most));
        }
        let ([coordinate, ..], descriptor) = (
            texture.place(&mut random, Shape::Line, is_integer, true),
            texture.descriptor,
        );
        bench.setup.next = AxisSetup {
            coordinate: coordinate.to_bits(),
            last: descriptor.get(field::LAST[0]).to_bits(),
            addressing: descriptor.get(field::ADDRESSING[0]).to_bits(),
            is_normalised: descriptor.is(field::NORMALISED) && !is_integer,
            is_linear: descriptor.is(field::LINEAR) && !is_integer,
            is_integer,
            is_layer: false,
        };
        bench.settle()?;
        let mut expected = Vec::from(
            texture
                .neighbours(0, coordinate, is_integer)
                .map(|(place, weight)| (place, (weight * 256.0) as u64)),
        );
        expected.retain(|side| side.1 > 0);
        // Beyond an edge both sides are one texel, and only their total matters.
        let merged = |sides: Vec<(Option<usize>, u64)>| match sides[..] {
            [(first, _), (second, _)] if first == second => vec![(first, 256)],
            _ => sides,
        };
        expect_eq!(
            bench,
            merged(sides(bench.neighbours.val())),
            merged(expected)
        );
    }
    Ok(())
}

fn random_patch(random: &mut Random) -> Patch {
    let sizes = [28, 16, 16].map(|most| 1 << random.pick(&[8, most]));
    let [x, y, z] = sizes.map(|size| Neighbours {
        first: random.below(size).to_bits(),
        second: random.below(size).to_bits(),
        first_is_border: random.chance(10),
        second_is_border: random.chance(10),
        weight: if random.chance(40) {
            bits(0)
        } else {
            random.bits()
        },
    });
    let layout = TexelLayout {
        base: (16 * random.below(1 << 28)).to_bits(),
        last_y: random.bits(),
        pitch: random.bits(),
        is_tiled: random.chance(50),
    };
    let format = TexelFormat {
        channel_size: random.below(3).to_bits(),
        channels: random.below(3).to_bits(),
        ..TexelFormat::default()
    };
    Patch {
        x,
        y,
        z,
        surface: Surface {
            handle: random.bits(),
            layout,
            format,
            filters: random.chance(50),
        },
    }
}

/// The address and the share of each of its texels.
fn texels(Patch { x, y, z, surface }: Patch) -> Vec<(u32, Share)> {
    let Surface {
        handle,
        layout,
        format,
        filters,
    } = surface;
    let address = |((x, y), z): ((usize, usize), usize)| {
        let (byte, row, pitch) = (
            x << format.channel_size.index() << format.channels.index(),
            (layout.last_y.index() + 1) * z + y,
            16 * layout.pitch.index(),
        );
        let tiled = row / 2 * 2 * pitch + byte / 16 * 32 + row % 2 * 16 + byte % 16;
        let offset = if layout.is_tiled {
            tiled
        } else {
            row * pitch + byte
        };
        (layout.base.index() + offset) as u32
    };
    let mut texels = Vec::new();
    for (z, gamma) in sides(z) {
        for (y, beta) in sides(y) {
            for (x, alpha) in sides(x) {
                let share = Share {
                    weight: bits(alpha * beta * gamma),
                    last: false,
                    filters,
                    format,
                };
                texels.push((
                    x.zip(y).zip(z).map_or(32 * handle.to_u32() + 16, address),
                    share,
                ));
            }
        }
    }
    texels
        .last_mut()
        .into_iter()
        .for_each(|it| it.1.last = true);
    texels
}

fn walker(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(TexelWalker::new(&Config::default()), options, |dut| {
        &mut dut.clock
    })?;
    let mut random = Random::default();
    for mut round in rounds(1) {
        let (mut source, mut sink, mut expected) = (
            Source::new(&mut random),
            Sink::new(&mut random),
            VecDeque::new(),
        );
        for patch in (0..60).map(|_| random_patch(&mut random)) {
            source.push(patch, ());
            expected.extend(texels(patch));
        }
        while round.goes_on(!expected.is_empty())? {
            source.drive(&mut bench.patch);
            sink.drive(&mut bench.read);
            bench.settle()?;
            source.taken(&bench.patch);
            if let Some(read) = sink.taken(&bench.read)? {
                expect_eq!(
                    bench,
                    Some((read.address.to_u32(), read.share)),
                    expected.pop_front()
                );
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
