//! The built-in geometry: a toy barrel of five pixel and four strip layers, at the ITk's radii.

use core::f64::consts::TAU;

use super::Module;

/// Layers of like modules. A module's hash counts by ring, then stave, then layer.
pub(super) struct Barrel {
    /// Each layer's radius in mm and its number of staves.
    pub layers: &'static [(f64, u32)],
    first_layer: u32,
    first_modid: u32,
    pub rings: u32,
    pub channels: [u32; 2],
    /// In mm.
    pub pitch: [f64; 2],
    /// In mm.
    pub thickness: f64,
}

pub(super) const PIXELS: Barrel = Barrel {
    layers: &[(34.0, 7), (99.0, 17), (160.0, 27), (228.0, 38), (291.0, 48)],
    first_layer: 0,
    first_modid: 1 << 28,
    rings: 40,
    channels: [768, 800],
    pitch: [0.05, 0.05],
    thickness: 0.1,
};

pub(super) const STRIPS: Barrel = Barrel {
    layers: &[(399.0, 27), (562.0, 37), (762.0, 50), (1000.0, 66)],
    first_layer: 5,
    first_modid: 1 << 29,
    rings: 50,
    channels: [1280, 1],
    pitch: [0.0755, 48.0],
    thickness: 0.3,
};

/// The 5480 pixel modules, by `modhash`.
pub fn pixels() -> impl Iterator<Item = Module> {
    PIXELS.modules()
}

/// The 9000 strip modules, by `modhash`.
pub fn strips() -> impl Iterator<Item = Module> {
    STRIPS.modules()
}

impl Barrel {
    /// A module's length along the beam in mm.
    pub fn length(&self) -> f64 {
        f64::from(self.channels[1]) * self.pitch[1]
    }

    pub fn hash(&self, layer: usize, stave: u32, ring: u32) -> u32 {
        let inner: u32 = self.layers[..layer].iter().map(|&(_, staves)| staves).sum();
        (inner + stave) * self.rings + ring
    }

    fn modules(&'static self) -> impl Iterator<Item = Module> {
        let fixed = |real: f64, bits: u32| libm::round(real * f64::from(1 << bits)) as i32;
        let staves = (0..self.layers.len())
            .flat_map(|layer| (0..self.layers[layer].1).map(move |stave| (layer, stave)));
        staves.flat_map(move |(layer, stave)| {
            let (radius, staves) = self.layers[layer];
            let (sin, cos) = libm::sincos(TAU * f64::from(stave) / f64::from(staves));
            (0..self.rings).map(move |ring| {
                let z = (f64::from(ring) - f64::from(self.rings - 1) / 2.0) * self.length();
                Module {
                    modid: self.first_modid + self.hash(layer, stave, ring),
                    lyr: self.first_layer + layer as u32,
                    ring,
                    nrow: self.channels[0],
                    ncol: self.channels[1],
                    pu: fixed(self.pitch[0], 24) as u32,
                    pv: fixed(self.pitch[1], 24) as u32,
                    centre: [radius * cos, radius * sin, z].map(|mm| fixed(mm, 16)),
                    u: [-sin, cos, 0.0].map(|component| fixed(component, 30)),
                    v: [0, 0, 1 << 30],
                }
            })
        })
    }
}
