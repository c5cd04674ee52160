mod addresses;
mod caches;
mod channels;

use fastrand::Rng;
use heddle_hw::units::texture::{Sample, Sampler, TextureUnit};
use heddle_isa::{Instruction, Opcode, Shape};

use super::drivers::{PortDriver, operation_of};
use crate::blocks::support::*;
use crate::numerics::textures::Texture;

pub const ALL: &[Testbench] = &[
    addresses::AXIS,
    addresses::WALKER,
    caches::DESCRIPTORS,
    caches::TEXELS,
    channels::DECODER,
    channels::FILTER,
    Testbench {
        name: "sampler",
        summary: "Gives the colours of the CUDA Programming Guide's formulas, in order",
        run: sampler,
    },
    Testbench {
        name: "texture-unit",
        summary: "Shares a warp's threads out among its samplers, each with a texture of its own",
        run: |options| {
            each_config(
                options,
                &["lanes=8 texture_units=2 memory_bytes=2GiB"],
                unit,
            )
        },
    },
];

/// Textures in memory. The handle of each is its index times [`Self::SPACING`] lines.
struct Scene {
    random: Rng,
    textures: Vec<Texture>,
    memory: Memory,
}

impl Scene {
    /// Some descriptors then share a place in their cache.
    const SPACING: usize = 17 * 8;

    fn new(random: &mut Random, count: usize) -> Self {
        let (mut random, mut memory) = (Rng::with_seed(random.word().into()), Memory::default());
        let textures = Vec::from_iter((0..count).map(|index| {
            match (Texture::random(&mut random, true), index % 2) {
                (texture, 0) => texture,
                (texture, _) => texture.with_any_pitch(&mut random),
            }
        }));
        for (index, texture) in textures.iter().enumerate() {
            let base = ((index as u32 + 1) << 27) + 32 * random.u32(..1 << 21);
            memory.write((32 * Self::SPACING * index) as u32, &texture.header(base));
            for (offset, piece) in texture.pieces() {
                memory.write(base + offset as u32, piece);
            }
        }
        Self {
            random,
            textures,
            memory,
        }
    }

    /// A sample, its texture, and its colour.
    fn sample(&mut self, shape: Shape, integral: bool) -> (Sample, (usize, [f64; 4])) {
        let index = self.random.usize(..self.textures.len());
        let place = self.textures[index].place(&mut self.random, shape, integral, true);
        let [x, y, z] = place.map(ToBits::to_bits);
        let sample = Sample {
            x,
            y,
            z,
            handle: (Self::SPACING * index).to_bits(),
            shape: bits(shape as u64),
            integral,
        };
        (
            sample,
            (index, self.textures[index].sample(shape, integral, place)),
        )
    }

    fn agrees(&self, (index, colour): &(usize, [f64; 4]), words: &[u32]) -> bool {
        words
            .iter()
            .zip(colour)
            .all(|(&word, &value)| self.textures[*index].agrees(word, value))
    }

    fn serve(
        &self,
        server: &mut MemoryServer<LineRequest>,
        port: &ToData,
    ) -> Result<Option<LineRequest>> {
        server.serve(&port.request, &port.response, |it| {
            self.memory.line((32 * it.line.to_u32()).to_bits())
        })
    }
}

fn sampler(options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(Sampler::new(&Config::default(), 2), options, |dut| {
        &mut dut.clock
    })?;
    let (mut random, mut coverage) = (Random::default(), Coverage::default());
    bench.colour.ready.next = true;
    for mut round in rounds(3) {
        let (mut scene, mut source) = (Scene::new(&mut random, 12), Source::new(&mut random));
        let mut expected = VecDeque::new();
        for _ in 0..100 {
            let (sample, colour) = scene.sample(random.pick(Shape::ALL), random.chance(20));
            source.push(sample, ());
            expected.push_back(colour);
        }
        let [mut descriptors, mut texels] = [(); 2].map(|()| MemoryServer::new(&mut random));
        while round.goes_on(!expected.is_empty())? {
            let dut = &mut bench.dut;
            source.drive(&mut dut.sample);
            descriptors.drive(
                &mut dut.descriptor_memory.request,
                &mut dut.descriptor_memory.response,
            );
            texels.drive(
                &mut dut.texel_memory.request,
                &mut dut.texel_memory.response,
            );
            bench.settle()?;

            source.taken(&bench.sample);
            scene.serve(&mut descriptors, &bench.descriptor_memory)?;
            scene.serve(&mut texels, &bench.texel_memory)?;
            if let Some(colour) = expected.pop_front_if(|_| bench.colour.valid.val()) {
                let words = [0, 32, 64, 96]
                    .map(|start| bench.colour.payload.val().get_bits::<32>(start).to_u32());
                require!(
                    bench,
                    scene.agrees(&colour, &words),
                    "{words:x?} should be {colour:?}"
                );
                coverage.note(
                    "an integer that a filter would take for a NaN",
                    words.iter().any(|&it| f32::from_bits(it).is_nan()),
                );
            }
            bench.tick()?;
        }
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    coverage.complete()
}

fn unit(config: &Config, options: &Options) -> Result<()> {
    let mut bench = Bench::clocked(TextureUnit::new(config), options, |dut| &mut dut.clock)?;
    let mut random = Random::default();
    bench.stream.next = bits(1);
    for mut round in rounds(1) {
        let (mut scene, mut driver) = (
            Scene::new(&mut random, 4),
            PortDriver::new(&mut random, config),
        );
        for (index, &shape) in Shape::ALL.iter().cycle().take(5).enumerate() {
            let mut instruction = Instruction::new(Opcode::Texture);
            (instruction.shape, instruction.integral) = (shape, index > 2);
            let thread = |_| {
                let (
                    Sample {
                        x, y, z, handle, ..
                    },
                    colour,
                ) = scene.sample(shape, instruction.integral);
                (
                    [
                        [x.to_u32(), 0, 0, 0],
                        [32 * handle.to_u32(), 0, 0, 0],
                        [y.to_u32(), z.to_u32(), 0, 0],
                    ],
                    colour,
                )
            };
            let mask = driver.mask();
            driver.push(
                operation_of(instruction)?,
                mask,
                (0..32).map(thread).collect(),
            );
        }
        let mut server = MemoryServer::new(&mut random);
        while round.goes_on(driver.is_waiting())? {
            driver.drive(&mut bench.port);
            server.drive(
                &mut bench.dut.memory.request,
                &mut bench.dut.memory.response,
            );
            bench.settle()?;
            driver.check(&bench.port, |colour, words| scene.agrees(colour, words))?;
            if let Some(request) = scene.serve(&mut server, &bench.memory)? {
                expect_eq!(
                    bench,
                    (request.kind, request.is_texture, request.stream),
                    (AccessKind::Load, true, bits(1))
                );
            }
            bench.tick()?;
        }
        bench.port.beat.valid.next = false;
        pulse(&mut bench, |dut| &mut dut.reset)?;
    }
    Ok(())
}
