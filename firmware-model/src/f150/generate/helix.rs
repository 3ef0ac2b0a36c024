//! Tracks in a uniform field of 2 T, and where they cross the built-in barrel.

use core::f64::consts::{PI, TAU};

use libm::{asin, asinh, floor, round, sincos, sinh, sqrt};

use crate::Rng;
use crate::f150::Slice;
use crate::f150::barrel::Barrel;

/// The turn in rad per mm at q/pT = 1/GeV.
const BENDING: f64 = -5.99585e-4;

/// A track at its closest approach to the beam. Lengths are in mm.
#[derive(Clone, Copy, Debug)]
pub struct Helix {
    pub phi: f64,
    /// sinh η.
    pub slope: f64,
    pub d0: f64,
    pub z0: f64,
    /// In 1/GeV.
    pub qoverpt: f64,
}

/// Where a track meets the middle of a stave.
#[derive(Clone, Copy)]
pub struct Crossing {
    layer: usize,
    stave: u32,
    /// Across the stave and along the beam, in mm.
    pub position: [f64; 2],
    /// How the position changes with depth in the sensor.
    drift: [f64; 2],
}

impl Helix {
    /// A track of at least 1 GeV, uniform over a slice's region.
    pub fn within(slice: &Slice, rng: &mut Rng) -> Self {
        let [low, high] =
            [slice.low_slope, slice.high_slope].map(|slope| asinh(f64::from(slope) / 65536.0));
        let phi = f64::from(slice.phi_centre) / 8192.0 + rng.real(-PI / 32.0, PI / 32.0);
        Self::from_beam(phi, rng.real(low, high), rng.real(-1.0, 1.0), rng)
    }

    /// A soft track from one of the other collisions.
    pub fn background(rng: &mut Rng) -> Self {
        let momentum = 0.2 - 0.5 * libm::log(1.0 - rng.real(0.0, 1.0));
        Self::from_beam(
            rng.real(-PI, PI),
            rng.real(-1.4, 1.4),
            rng.pick([-1.0, 1.0]) / momentum,
            rng,
        )
    }

    fn from_beam(phi: f64, eta: f64, qoverpt: f64, rng: &mut Rng) -> Self {
        Self {
            phi,
            slope: sinh(eta),
            d0: rng.real(-2.0, 2.0),
            z0: rng.real(-150.0, 150.0),
            qoverpt,
        }
    }

    /// The first stave of a layer that the track meets, unless it curls up before.
    pub fn cross(&self, barrel: &Barrel, layer: usize) -> Option<Crossing> {
        let (radius, staves) = barrel.layers[layer];
        let turn = BENDING * if self.qoverpt.abs() < 1e-5 { 1e-5 } else { self.qoverpt };
        let sector = TAU / f64::from(staves);
        let meet = |stave: f64| {
            let start = self.phi - stave * sector;
            let (sin_start, cos_start) = sincos(start);
            let sin = sin_start + turn * (radius + self.d0 * sin_start);
            let (cos, path) = (sqrt(1.0 - sin * sin), (asin(sin) - start) / turn);
            (path > 0.0 && cos > 0.0).then(|| Crossing {
                layer,
                stave: (stave as i32).rem_euclid(staves as i32) as u32,
                position: [
                    self.d0 * cos_start + (cos_start - cos) / turn,
                    self.z0 + path * self.slope,
                ],
                drift: [sin / cos, self.slope / cos],
            })
        };
        let stave = round((self.phi + asin(turn * radius / 2.0) + self.d0 / radius) / sector);
        let crossing = meet(stave)?;
        // Past the corner of the polygon, the neighbouring plane came first.
        let across = crossing.position[0];
        let beyond = across.abs() > radius * libm::tan(sector / 2.0);
        if beyond { meet(stave + across.signum()) } else { Some(crossing) }
    }
}

impl Crossing {
    /// The module under the track at a depth in mm, and the row and column there as real numbers.
    pub fn at_depth(&self, barrel: &Barrel, depth: f64) -> Option<(u32, [f64; 2])> {
        let [across, along] = [0, 1].map(|axis| self.position[axis] + depth * self.drift[axis]);
        let [rows, cols] = barrel.channels.map(f64::from);
        let row = across / barrel.pitch[0] + rows / 2.0;
        let rings = along / barrel.length() + f64::from(barrel.rings) / 2.0;
        let inside = (0.0..rows).contains(&row) && (0.0..barrel.rings.into()).contains(&rings);
        inside.then(|| {
            (
                barrel.hash(self.layer, self.stave, rings as u32),
                [row, (rings - floor(rings)) * cols],
            )
        })
    }
}
