use heddle_hw::units::texture::*;
use heddle_isa::{Shape, texture as field};

use super::Scene;
use crate::blocks::support::*;

pub const DESCRIPTORS: Testbench = Testbench {
    name: "descriptor-cache",
    summary: "Gives each sample the fields of its own descriptor, and keeps descriptors until a reset",
    run: descriptors,
};

pub const TEXELS: Testbench = Testbench {
    name: "texture-cache",
    summary: "Hits as a direct-mapped cache does, and answers in order while many misses are under way",
    run: texels,
};

fn descriptors(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(DescriptorCache::new(), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    for mut round in rounds(1) {
        let (mut scene, mut source) = (Scene::new(&mut random, 5), Source::new(&mut random));
        let (mut sink, mut server, mut misses) =
            (Sink::new(&mut random), MemoryServer::new(&mut random), 0);
        for _ in 0..60 {
            let (sample, (index, _)) = scene.sample(Shape::Volume, false);
            source.push(sample, scene.textures[index].descriptor);
        }
        while round.goes_on(!source.is_empty())? {
            source.drive(&mut bench.sample);
            sink.drive(&mut bench.described);
            server.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;

            misses += u32::from(scene.serve(&mut server, &bench.memory)?.is_some());
            let (taken, described) = (source.taken(&bench.sample), sink.taken(&bench.described)?);
            expect_eq!(bench, described.is_some(), taken.is_some());
            if let Some(((sample, descriptor), Described { x, y, z, surface })) =
                taken.zip(described)
            {
                for (axis, (setup, coordinate)) in [(x, sample.x), (y, sample.y), (z, sample.z)]
                    .into_iter()
                    .enumerate()
                {
                    let expected = AxisSetup {
                        coordinate,
                        last: descriptor.get(field::LAST[axis]).to_bits(),
                        addressing: descriptor.get(field::ADDRESSING[axis]).to_bits(),
                        is_normalised: descriptor.is(field::NORMALISED),
                        is_linear: descriptor.is(field::LINEAR),
                        ..AxisSetup::default()
                    };
                    expect_eq!(bench, setup, expected);
                }
                expect_eq!(
                    bench,
                    surface.layout.pitch.to_u32(),
                    descriptor.get(field::PITCH)
                );
            }
            bench.tick()?;
        }
        require!(
            bench,
            (1..45).contains(&misses),
            "{misses} of 60 samples miss"
        );
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}

fn texels(options: &Options) -> Result<()> {
    let config = Config::default().with(["texture_cache_bytes=512"])?;
    let mut bench = Bench::clocked(TextureCache::new(&config), options, |dut| &mut dut.clock)?;
    let (mut random, mut coverage, memory) =
        (Random::default(), Coverage::default(), Memory::default());
    for mut round in rounds(1) {
        let (mut source, mut server) = (Source::new(&mut random), MemoryServer::new(&mut random));
        for _ in 0..300 {
            let (line, weight) = (random.below(28), random.bits());
            let address = (32 * line + 4 * random.below(8)).to_bits();
            source.push(
                TexelRead {
                    address,
                    set: line.to_bits(),
                    share: Share {
                        weight,
                        ..Share::default()
                    },
                },
                (),
            );
        }
        let (mut lines, mut expected) = ([None; 16], VecDeque::<TexelRead>::new());
        while round.goes_on(!source.is_empty() || !expected.is_empty())? {
            source.drive(&mut bench.read);
            server.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;

            server.serve(
                &bench.memory.request,
                &bench.memory.response,
                |it: LineRequest| memory.line((32 * it.line.to_u32()).to_bits()),
            )?;
            let texel = bench.texel.val();
            if texel.valid {
                let read = expected.pop_front().context("a texel too many")?;
                expect_eq!(
                    bench,
                    (texel.bytes.get_bits::<32>(0).to_u32(), texel.share),
                    (memory.words(read.address.to_u32(), 1)[0], read.share)
                );
            }
            let hits = source.taken(&bench.read).map(|(read, ())| {
                expected.push_back(read);
                lines[read.set.index() % 16].replace(read.set) == Some(read.set)
            });
            expect_eq!(
                bench,
                (bench.hits.val(), bench.misses.val()),
                (hits == Some(true), hits == Some(false))
            );
            coverage.note("the tags run ahead", expected.len() > 10);
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}
