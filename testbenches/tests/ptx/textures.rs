//! `tex`, against the formulas of the CUDA Programming Guide, on the texture unit and as a sequence.

use fastrand::Rng;
use heddle_isa::{Kernel, Launch, Shape};
use heddle_sim::{Backend, Device};
use heddle_testbenches::numerics::textures::Texture;
use heddle_testbenches::with_every_unit;

use crate::harness::{builds, kernel_with};

/// Each with its coordinates, of which `%r2` is z or the layer.
const GEOMETRIES: [(&str, Shape, &str); 3] = [
    ("a1d", Shape::Line, "%r2, %r0"),
    ("a2d", Shape::Plane, "%r2, %r0, %r1, %r1"),
    ("3d", Shape::Volume, "%r0, %r1, %r2, %r2"),
];

fn colours(
    device: &mut Device,
    kernel: &Kernel,
    texture: &Texture,
    places: &[[u32; 3]],
) -> Vec<u32> {
    let texels = device.upload(&texture.image()).unwrap();
    let header = device.upload(&texture.header(texels.address())).unwrap();
    let rows = device
        .upload(&Vec::from_iter(
            places.iter().flat_map(|&[x, y, z]| [x, y, z, 0]),
        ))
        .unwrap();
    let launch = Launch::new(1, places.len() as u32);
    device
        .launch(kernel, launch, &[(&rows).into(), (&header).into()])
        .unwrap()
        .wait()
        .unwrap();
    device.read(&rows).unwrap()
}

#[test]
fn the_unit_and_the_sequence_keep_the_formulas_and_agree_on_any_input() {
    let (mut rng, mut device) = (
        Rng::with_seed(1),
        Device::new(&with_every_unit(), Backend::Model).unwrap(),
    );
    for ((geometry, shape, place), ty) in GEOMETRIES
        .into_iter()
        .flat_map(|it| [(it, "f32"), (it, "s32")])
    {
        let row = "{%r0, %r1, %r2, %r3}";
        let body = format!(
            "mad.wide.u32 %data, %t, 16, %data; ld.global.v4.b32 {row}, [%data]; ld.param.u64 %d0, [texture];
            tex.{geometry}.v4.u32.{ty} {row}, [%d0, {{{place}}}]; st.global.v4.b32 [%data], {row};"
        );
        let kernels = builds(kernel_with(", .param .u64 texture", &body));
        for is_tame in [true, false].repeat(if ty == "f32" { 100 } else { 20 }) {
            let texture = Texture::random(&mut rng, is_tame);
            let places = [(); 32].map(|()| texture.place(&mut rng, shape, ty == "s32", is_tame));
            let found = Vec::from_iter(
                kernels
                    .iter()
                    .map(|it| colours(&mut device, it, &texture, &places)),
            );
            for (thread, place) in places.into_iter().enumerate() {
                let own = Vec::from_iter(found.iter().map(|it| &it[4 * thread..][..4]));
                let is_right = || {
                    let expected = texture.sample(shape, ty == "s32", place);
                    own[0]
                        .iter()
                        .zip(expected)
                        .all(|(&word, value)| texture.agrees(word, value))
                };
                assert!(
                    own.iter().all(|it| *it == own[0]) && (!is_tame || is_right()),
                    "{geometry}.{ty} at {place:x?} gives {own:x?}, in {:x?}",
                    texture.descriptor
                );
            }
        }
    }
}
