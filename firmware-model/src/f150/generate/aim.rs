//! Steers a track until one of its fitted values is exactly at a cut, or one past it.

use lockstep_core::Coverage;
use lockstep_core::f150::words::GlobalHit1;

use super::helix::Helix;
use super::{Generator, ModuleTable};
use crate::Rng;
use crate::f150::barrel::PIXELS;
use crate::f150::geometry::Sensor;
use crate::f150::inside_out::fit::{Line, Parabola, Point, distance};
use crate::f150::polar::{HALF_TURN, wrap};
use crate::f150::{Case, Cut, Slice};

/// The tries at a value that moves in coarse steps.
const MANY_TRIES: u32 = 1500;

/// A cluster of one pixel or two, by its centre in half pixels.
#[derive(Clone, Copy)]
pub struct Spot<'a> {
    pub sensor: Sensor<'a>,
    pub halves: [u32; 2],
}

/// A track with one hit moved off it.
#[derive(Clone, Copy)]
pub struct Shot {
    pub helix: Helix,
    /// The inner, middle and outer layer of the seed.
    pub seed: [usize; 3],
    /// Another layer.
    pub moved: usize,
    /// How far that layer's hit is moved, across and along the beam, in mm.
    pub shift: [f64; 2],
}

impl Shot {
    pub(super) fn spot<'a>(&self, table: ModuleTable<'a>, layer: usize) -> Option<Spot<'a>> {
        let mut crossing = self.helix.cross(&PIXELS, layer)?;
        if layer == self.moved {
            crossing.position = [0, 1].map(|axis| crossing.position[axis] + self.shift[axis]);
        }
        let (hash, place) = crossing.at_depth(&PIXELS, 0.0)?;
        let halves = [0, 1]
            .map(|axis| ((2.0 * place[axis] - 0.5) as u32).min(2 * PIXELS.channels[axis] - 2));
        Some(Spot { sensor: table.find(hash)?, halves })
    }

    fn hit(&self, table: ModuleTable, layer: usize) -> Option<GlobalHit1> {
        let spot = self.spot(table, layer)?;
        let centroid = spot.halves.map(|halves| 128 * (i64::from(halves) + 1));
        Some(spot.sensor.hit_at(centroid, &mut { Coverage::NONE }).position)
    }
}

/// A value that slicing or track finding cuts on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    HitPhi,
    HitOverLowEdge,
    HitOverHighEdge,
    Slope,
    Z0,
    Curvature,
    D0,
    Phi,
    ZResidual,
    UResidual,
    /// The root of the summed squared distances, with the sign of the shift.
    Spread,
}

impl Quantity {
    /// Each with the case that it reaches.
    pub const ALL: [(Self, Case); 11] = [
        (Self::HitPhi, Case::SlicePhiLimit),
        (Self::HitOverLowEdge, Case::SliceLowZLimit),
        (Self::HitOverHighEdge, Case::SliceHighZLimit),
        (Self::Slope, Case::TrackSlopeLimit),
        (Self::Z0, Case::TrackZ0Limit),
        (Self::Curvature, Case::TrackCurvatureLimit),
        (Self::D0, Case::TrackD0Limit),
        (Self::Phi, Case::TrackPhiLimit),
        (Self::ZResidual, Case::TrackZWindowLimit),
        (Self::UResidual, Case::TrackUWindowLimit),
        (Self::Spread, Case::TrackScoreLimit),
    ];

    /// The parameter that governs it, and roughly the counts that a unit of that gives.
    fn knob(self, shot: &mut Shot) -> (&mut f64, f64) {
        match self {
            Self::HitPhi | Self::Phi => (&mut shot.helix.phi, 8192.0),
            Self::HitOverLowEdge | Self::HitOverHighEdge | Self::Z0 => (&mut shot.helix.z0, 128.0),
            Self::Slope => (&mut shot.helix.slope, 65536.0),
            Self::Curvature => (&mut shot.helix.qoverpt, -1_287_599.0),
            Self::D0 => (&mut shot.helix.d0, 4096.0),
            Self::ZResidual => (&mut shot.shift[1], 128.0),
            Self::UResidual | Self::Spread => (&mut shot.shift[0], 4096.0),
        }
    }
}

impl Generator<'_> {
    /// The shot that came nearest to a limit of `quantity`, starting from this one.
    pub(super) fn aim(
        &self,
        slice: &Slice,
        mut shot: Shot,
        quantity: Quantity,
        rng: &mut Rng,
    ) -> Shot {
        let target = self.target(slice, quantity, rng);
        let mut best = (i64::MAX, shot);
        // One half pixel is thousands of counts of curvature, so an exact value takes many tries.
        for _ in 0..if quantity == Quantity::Curvature { MANY_TRIES } else { 150 } {
            let Some(value) = self.measure(slice, &shot, quantity) else { break };
            let miss = target - value;
            if miss.abs() < best.0 {
                best = (miss.abs(), shot);
            }
            if miss == 0 {
                break;
            }
            let (knob, gain) = quantity.knob(&mut shot);
            *knob += miss as f64 / gain * rng.real(0.0, 1.0);
            // Moves the track against the pixel grid, so that it rounds in another way.
            shot.helix.phi += rng.real(-4e-4, 4e-4);
            shot.helix.z0 += rng.real(-0.02, 0.02);
        }
        best.1
    }

    /// A shot whose nearest two seed hits are as far apart as the cut asks, or one count less.
    ///
    /// Radii jump from module to module, so no parameter steers them. Tracks are drawn until one fits.
    pub(super) fn aim_at_gap(&self, slice: &Slice, mut shot: Shot, rng: &mut Rng) -> Shot {
        let wanted = self.cuts.get(Cut::Gap) - rng.pick([0, 1]);
        for _ in 0..MANY_TRIES {
            let radii = shot.seed.map(|layer| Some(i64::from(shot.hit(self.pixels, layer)?.rad())));
            if let [Some(inner), Some(middle), Some(outer)] = radii
                && (middle - inner).min(outer - middle) == wanted
            {
                break;
            }
            shot.helix = Helix::within(slice, rng);
        }
        shot
    }

    fn target(&self, slice: &Slice, quantity: Quantity, rng: &mut Rng) -> i64 {
        let (side, past) = (rng.pick([-1, 1]), rng.pick([0, 1]));
        let limit = |cut| self.cuts.get(cut) + past;
        match quantity {
            Quantity::HitPhi => side * limit(Cut::SlicePhi),
            // Where no centroid lies on the limit, the nearest may be outside it.
            Quantity::HitOverLowEdge => rng.pick([0, 5]) - limit(Cut::SliceZ),
            Quantity::HitOverHighEdge => limit(Cut::SliceZ),
            Quantity::Slope => slice.slopes(&self.cuts)[usize::from(side > 0)] + side * past,
            Quantity::Z0 => side * limit(Cut::Z0),
            Quantity::Curvature => side * limit(Cut::Curvature),
            Quantity::D0 => side * limit(Cut::D0),
            Quantity::Phi => {
                // In a slice that reaches ±π, a track's φ also has a limit where it wraps.
                let seam = wrap(HALF_TURN - i64::from(slice.phi_centre)) - past;
                let is_inside = seam.abs() < self.cuts.get(Cut::Phi);
                if is_inside && rng.one_in(2) { seam } else { side * limit(Cut::Phi) }
            }
            Quantity::ZResidual => side * limit(Cut::ZWindow),
            Quantity::UResidual => side * limit(Cut::UWindow),
            Quantity::Spread => side * (((i64::from(slice.max_score) + past) << 13) + 4096).isqrt(),
        }
    }

    fn measure(&self, slice: &Slice, shot: &Shot, quantity: Quantity) -> Option<i64> {
        let hit = |layer| shot.hit(self.pixels, layer);
        let point = |layer| Some(Point::new(slice, hit(layer)?, 0));
        let fit = || {
            let [inner, middle, outer] = shot.seed.map(point);
            let (inner, middle, outer) = (inner?, middle?, outer?);
            // Another geometry may put these modules anywhere.
            (inner.r < middle.r && middle.r < outer.r).then_some(())?;
            let (line, parabola) =
                (Line::through(inner, outer), Parabola::through(inner, middle, outer));
            (parabola.curvature.abs() < 1 << 26 && line.slope.abs() < 1 << 22)
                .then_some((line, parabola))
        };
        Some(match quantity {
            Quantity::HitPhi => slice.turn(hit(shot.moved)?),
            Quantity::HitOverLowEdge => slice.heights(hit(shot.moved)?)[0],
            Quantity::HitOverHighEdge => slice.heights(hit(shot.moved)?)[1],
            Quantity::Slope => fit()?.0.slope,
            Quantity::Z0 => fit()?.0.z_at(0),
            Quantity::Curvature => fit()?.1.curvature,
            Quantity::D0 => fit()?.1.u_at(0),
            Quantity::Phi => fit()?.1.direction(),
            Quantity::ZResidual => fit()?.0.residual(point(shot.moved)?),
            Quantity::UResidual => fit()?.1.residual(point(shot.moved)?),
            Quantity::Spread => {
                let ((line, parabola), points) =
                    (fit()?, [point(shot.seed[1])?, point(shot.moved)?]);
                (parabola.residual(points[1]).abs() < 1 << 24).then_some(())?;
                let total: i64 = points.map(|point| distance(&line, &parabola, point)).iter().sum();
                total.isqrt() * if shot.shift[0] < 0.0 { -1 } else { 1 }
            }
        })
    }
}
