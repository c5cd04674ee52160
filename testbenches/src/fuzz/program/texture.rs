//! Steps that sample textures. The program holds its textures in variables.

use heddle_isa::texture::DESCRIPTOR_BYTES;
use heddle_isa::{Opcode, Operand};

use super::writer::{Writer, emit};
use crate::fuzz::pick;
use crate::numerics::textures::Texture;

/// A power of two.
const TEXTURES: u32 = 4;

impl Writer<'_> {
    pub fn declare_textures(&mut self) {
        emit!(
            self,
            ".variable descriptors, {}, {DESCRIPTOR_BYTES}",
            TEXTURES * DESCRIPTOR_BYTES
        );
        let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        for index in 0..TEXTURES {
            let texture = Texture::random(&mut self.rng, false);
            let image = texture.image();
            emit!(self, ".variable texels{index}, {}, 32", image.len());
            image
                .chunks(64)
                .for_each(|line| emit!(self, ".bytes texels{index}, {}", hex(line)));
            emit!(self, ".bytes descriptors, {}", hex(&texture.header(0)));
            emit!(
                self,
                ".pointer descriptors, {}, texels{index}",
                index * DESCRIPTOR_BYTES
            );
        }
    }

    pub fn sample(&mut self) {
        let mut instruction = self.draw(|it| it == Opcode::Texture);
        // Most data would be far beyond the edge.
        for register in [instruction.a, instruction.c, instruction.c.nth(1)] {
            if self.rng.u8(..4) > 0 {
                let bits = if instruction.integral {
                    4
                } else {
                    self.rng.u32(2..16)
                };
                emit!(self, "shr.s32 {register}, {}, {}", self.data(), 32 - bits);
                if !instruction.integral && self.rng.u8(..4) > 0 {
                    emit!(self, "i2f.s32 {register}, {register}");
                    emit!(
                        self,
                        "fmul {register}, {register}, {:#x}",
                        (pick(&mut self.rng, &[2.0, 7.0, 16.0]) / (1 << bits) as f32).to_bits()
                    );
                }
            }
        }
        let (scratch, from) = (self.plan.registers.scratch, self.register());
        emit!(
            self,
            "and {scratch}, {from}, {}",
            (TEXTURES - 1) * DESCRIPTOR_BYTES
        );
        emit!(self, "add {scratch}, {scratch}, c[&descriptors]");
        instruction.b = Operand::Register(scratch);
        let text = instruction.to_string();
        match self.rng.u8(..4) {
            0 => emit!(
                self,
                "{}",
                text.replace(&format!(", {scratch},"), ", c[&descriptors],")
            ),
            _ => emit!(self, "{text}"),
        }
    }
}
