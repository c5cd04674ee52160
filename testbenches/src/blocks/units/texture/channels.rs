use fastrand::Rng;
use heddle_hw::units::texture::*;
use heddle_isa::texture as field;

use crate::blocks::support::*;
use crate::blocks::units::drivers::pipelined;
use crate::numerics::textures::Texture;

pub const DECODER: Testbench = Testbench {
    name: "channel-decoder",
    summary: "Reads a channel of every format as an integer, or as the nearest float",
    run: |options| each_size(options, &[0, 3], decoder),
};

pub const FILTER: Testbench = Testbench {
    name: "channel-filter",
    summary: "Adds up to eight weighted texels, and rounds once",
    run: filter,
};

fn decoder(channel: u32, options: &Options) -> Result<()> {
    let mut bench = Bench::combinational(ChannelDecoder::new(channel), options)?;
    let mut random = Rng::with_seed(1);
    for _ in 0..800 {
        let texture = Texture::random(&mut random, false);
        let descriptor = texture.descriptor;
        bench.texel.next = u128::from_le_bytes(texture.border).to_bits();
        bench.format.next = TexelFormat {
            channel_size: descriptor.get(field::CHANNEL_SIZE).to_bits(),
            channels: descriptor.get(field::CHANNELS).to_bits(),
            is_float: descriptor.is(field::FLOAT),
            is_signed: descriptor.is(field::SIGNED),
            is_scaled: descriptor.is(field::SCALED),
        };
        bench.settle()?;
        let (word, expected) = (
            bench.word.val().to_u32(),
            texture.channel(&texture.border, channel as usize),
        );
        match texture.gives_floats() {
            true if expected.is_nan() => expect_eq!(bench, f32::from_bits(word).is_nan(), true),
            true => expect_eq!(bench, word, (expected as f32).to_bits()),
            false => expect_eq!(bench, word, expected as i64 as u32),
        }
    }
    Ok(())
}

fn filter(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(ChannelFilter::new(), options, |dut| &mut dut.clock)?;
    let (mut random, mut texels) = (Random::default(), Vec::new());
    // Numbers with one exponent add up exactly, here and in a double.
    for count in (1..=8).cycle().take(80) {
        let (mut left, mut sum, field) = (1 << 24, 0.0, random.below(255) << 23);
        for index in 1..=count {
            let (word, last) = (random.word() & 0x807f_ffff | field, index == count);
            let weight = if last { left } else { random.below(left) };
            left -= weight;
            sum += f64::from(f32::from_bits(word)) * f64::from(weight) / f64::from(1 << 24);
            texels.push((
                word,
                Share {
                    weight: weight.to_bits(),
                    last,
                    filters: true,
                    ..Share::default()
                },
                sum as f32,
            ));
        }
    }
    pulse(&mut bench, |dut| &mut dut.reset)?;
    pipelined(
        &mut bench,
        &texels,
        FILTER_CYCLES,
        |dut, valid, &(word, share, _)| {
            (dut.valid.next, dut.word.next, dut.share.next) = (valid, word.to_bits(), share)
        },
        |bench, &(_, share, sum)| {
            if share.last {
                expect_eq!(bench, f32::from_bits(bench.result.val().to_u32()), sum);
            }
            Ok(())
        },
    )
}
