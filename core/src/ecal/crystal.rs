//! Which crystals exist, and the dense numbering (CMSSW's hashed index) that conditions use.

use core::fmt;

use super::{BarrelId, DetId, EndcapId};
use crate::Word;

const BARREL_BASE: BarrelId = BarrelId(0x3200_0000);
const ENDCAP_BASE: EndcapId = EndcapId(0x3400_0000);
/// Rings in each half of the barrel.
const RINGS: u32 = 85;
const RING_CRYSTALS: u32 = 360;
/// An endcap fits a square of this many rows and columns.
const GRID: u32 = 100;
const ENDCAP_CRYSTALS: u32 = 7324;

/// The two parts of the calorimeter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Subdetector {
    /// The barrel, EB.
    Barrel,
    /// Both endcaps, EE.
    Endcap,
}

/// An id names no crystal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum IdError {
    /// It belongs to another detector, or to the preshower.
    #[error(
        "id {} names no crystal: it has detector {} and subdetector {}, not 3 and 1 or 2",
        .0.0, .0.detector(), .0.subdetector()
    )]
    Foreign(DetId),
    /// It has bits set outside its fields.
    #[error("id {} names no crystal: it has bits set outside its fields", .0.0)]
    StrayBits(DetId),
    /// It lies outside the barrel.
    #[error(
        "id {} names no crystal: |ieta| is {} and iphi {}, but the barrel has 1 to 85 and 1 to 360",
        .0.0, .0.ieta_abs(), .0.iphi()
    )]
    OutsideBarrel(BarrelId),
    /// It lies outside the endcap's ring.
    #[error("id {} names no crystal: an endcap has none at ix {}, iy {}", .0.0, .0.ix(), .0.iy())]
    OutsideEndcap(EndcapId),
}

/// A crystal that exists. Crystals order by their [index](Self::index).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Crystal(u32);

impl Crystal {
    /// The crystals of the barrel, which are numbered first.
    pub const IN_BARREL: u32 = 2 * RINGS * RING_CRYSTALS;
    /// The crystals of the whole calorimeter.
    pub const COUNT: u32 = Self::IN_BARREL + 2 * ENDCAP_CRYSTALS;

    /// The crystal that an id names.
    #[inline]
    pub fn parse(id: DetId) -> Result<Self, IdError> {
        let has_stray_bits = |top: u32| id.position() >> top > 1;
        match (id.detector(), id.subdetector()) {
            (3, 1) if has_stray_bits(BarrelId::POSITIVE_Z.lsb) => Err(IdError::StrayBits(id)),
            (3, 2) if has_stray_bits(EndcapId::POSITIVE_Z.lsb) => Err(IdError::StrayBits(id)),
            (3, 1) => {
                let id = BarrelId(id.0);
                Self::barrel(id.positive_z() == 1, id.ieta_abs().into(), id.iphi().into())
                    .ok_or(IdError::OutsideBarrel(id))
            }
            (3, 2) => {
                let id = EndcapId(id.0);
                Self::endcap(id.positive_z() == 1, id.ix().into(), id.iy().into())
                    .ok_or(IdError::OutsideEndcap(id))
            }
            _ => Err(IdError::Foreign(id)),
        }
    }

    /// The barrel crystal at this place, if there is one.
    #[inline]
    pub fn barrel(positive_z: bool, ieta_abs: u32, iphi: u32) -> Option<Self> {
        ((1..=RINGS).contains(&ieta_abs) && (1..=RING_CRYSTALS).contains(&iphi)).then(|| {
            let ring = if positive_z { RINGS - 1 + ieta_abs } else { RINGS - ieta_abs };
            Self(ring * RING_CRYSTALS + iphi - 1)
        })
    }

    /// The endcap crystal at this place, if there is one.
    #[inline]
    pub fn endcap(positive_z: bool, ix: u32, iy: u32) -> Option<Self> {
        let row = ROWS.get(iy.checked_sub(1)? as usize)?;
        let side = Self::IN_BARREL + u32::from(positive_z) * ENDCAP_CRYSTALS;
        Some(Self(side + row.first + row.rank(ix)?))
    }

    /// The crystal with this [index](Self::index), if there is one.
    #[inline]
    pub fn from_index(index: u32) -> Option<Self> {
        (index < Self::COUNT).then_some(Self(index))
    }

    /// The barrel's hashed index, or [`Self::IN_BARREL`] plus the endcaps'.
    #[inline]
    pub fn index(self) -> u32 {
        self.0
    }

    /// The part that holds it.
    #[inline]
    pub fn subdetector(self) -> Subdetector {
        if self.0 < Self::IN_BARREL { Subdetector::Barrel } else { Subdetector::Endcap }
    }

    /// Whether it lies at positive z.
    #[inline]
    pub fn positive_z(self) -> bool {
        match self.subdetector() {
            Subdetector::Barrel => self.0 >= Self::IN_BARREL / 2,
            Subdetector::Endcap => self.0 >= Self::IN_BARREL + ENDCAP_CRYSTALS,
        }
    }

    /// Its id.
    #[inline]
    pub fn emit(self) -> DetId {
        let positive_z = self.positive_z();
        match self.subdetector() {
            Subdetector::Barrel => {
                let ring = self.0 / RING_CRYSTALS;
                let ieta_abs = if positive_z { ring + 1 - RINGS } else { RINGS - ring };
                let id = BARREL_BASE
                    .wrapping(BarrelId::POSITIVE_Z, positive_z.into())
                    .wrapping(BarrelId::IETA_ABS, ieta_abs.into())
                    .wrapping(BarrelId::IPHI, (self.0 % RING_CRYSTALS + 1).into());
                DetId(id.0)
            }
            Subdetector::Endcap => {
                let rank = (self.0 - Self::IN_BARREL) % ENDCAP_CRYSTALS;
                let iy = ROWS.partition_point(|row| row.first <= rank);
                let row = ROWS[iy - 1];
                let id = ENDCAP_BASE
                    .wrapping(EndcapId::POSITIVE_Z, positive_z.into())
                    .wrapping(EndcapId::IX, row.column(rank - row.first).into())
                    .wrapping(EndcapId::IY, iy as i64);
                DetId(id.0)
            }
        }
    }
}

impl fmt::Display for Crystal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, side) = (self.emit().0, if self.positive_z() { '+' } else { '-' });
        match self.subdetector() {
            Subdetector::Barrel => {
                write!(f, "EB ieta={side}{} iphi={}", BarrelId(id).ieta_abs(), BarrelId(id).iphi())
            }
            Subdetector::Endcap => {
                write!(f, "EE{side} ix={} iy={}", EndcapId(id).ix(), EndcapId(id).iy())
            }
        }
    }
}

/// A row of an endcap: a run of crystals left of the centre, and its mirror image on the right.
#[derive(Clone, Copy)]
struct Row {
    /// The crystals in earlier rows.
    first: u32,
    /// The left run's first column.
    outer: u32,
    /// The length of each run.
    run: u32,
}

impl Row {
    /// How many of the row's crystals come before the one in column `ix`.
    #[inline]
    fn rank(self, ix: u32) -> Option<u32> {
        let folded = ix.min((GRID + 1).checked_sub(ix)?);
        let depth = folded.checked_sub(self.outer).filter(|&depth| depth < self.run)?;
        Some(if ix == folded { depth } else { 2 * self.run - 1 - depth })
    }

    /// The reverse of [`Self::rank`].
    fn column(self, rank: u32) -> u32 {
        if rank < self.run {
            self.outer + rank
        } else {
            GRID + 2 + rank - self.outer - 2 * self.run
        }
    }
}

const ROWS: [Row; GRID as usize] = {
    let mut rows = [Row { first: 0, outer: 0, run: 0 }; GRID as usize];
    let (mut iy, mut first) = (1, 0);
    while iy <= GRID {
        let folded = if iy <= GRID / 2 { iy } else { GRID + 1 - iy };
        let outer = match folded {
            1..=3 => 41,
            4..=5 => 36,
            6..=8 => 26,
            9..=13 => 21,
            14..=15 => 16,
            16..=20 => 14,
            21..=25 => 9,
            26..=35 => 6,
            36..=40 => 4,
            _ => 1,
        };
        // The middle rows stop at the hole for the beam pipe.
        let inner = match folded {
            1..=39 => 50,
            40 => 45,
            41 => 43,
            42 => 42,
            43 => 41,
            44..=45 => 40,
            _ => 39,
        };
        let run = inner + 1 - outer;
        rows[iy as usize - 1] = Row { first, outer, run };
        first += 2 * run;
        iy += 1;
    }
    assert!(first == ENDCAP_CRYSTALS);
    rows
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_each_part_have_their_known_indices() {
        for (id, index, name) in [
            (0x3200_aa01, 0, "EB ieta=-85 iphi=1"),
            (0x3200_0368, 30_599, "EB ieta=-1 iphi=360"),
            (0x3201_0201, 30_600, "EB ieta=+1 iphi=1"),
            (0x3201_ab68, 61_199, "EB ieta=+85 iphi=360"),
            (0x3400_1481, 61_200, "EE- ix=41 iy=1"),
            (0x3400_1e64, 68_523, "EE- ix=60 iy=100"),
            (0x3400_5481, 68_524, "EE+ ix=41 iy=1"),
            (0x3400_5e64, 75_847, "EE+ ix=60 iy=100"),
        ] {
            let crystal = Crystal::parse(DetId(id)).unwrap();
            assert_eq!((crystal.index(), crystal.to_string().as_str()), (index, name));
        }
    }

    #[test]
    fn ids_and_indices_are_one_to_one() {
        let ids = (0..1 << 18).flat_map(|low| [BARREL_BASE.0 | low, ENDCAP_BASE.0 | low]);
        let mut seen = vec![false; 75_848];
        for id in ids.map(DetId) {
            if let Ok(crystal) = Crystal::parse(id) {
                assert!(!std::mem::replace(&mut seen[crystal.index() as usize], true), "{id:?}");
                assert_eq!(Crystal::from_index(crystal.index()).map(Crystal::emit), Some(id));
            }
        }
        assert!(seen.iter().all(|&seen| seen));
        assert_eq!(Crystal::from_index(75_848), None);
    }

    #[test]
    fn an_endcap_is_numbered_by_side_then_row_then_column() {
        let place = |index| {
            let id = EndcapId(Crystal(index).emit().0);
            (id.positive_z(), id.iy(), id.ix())
        };
        assert!((Crystal::IN_BARREL..Crystal::COUNT).map(place).is_sorted());
    }

    #[test]
    fn a_refusal_says_what_is_wrong() {
        for (id, cause) in [
            (0x3600_0201, "it has detector 3 and subdetector 3, not 3 and 1 or 2"),
            (0x2200_0201, "it has detector 2 and subdetector 1, not 3 and 1 or 2"),
            (0x3202_0201, "it has bits set outside its fields"),
            (0x3400_9481, "it has bits set outside its fields"),
            (0x3200_0369, "|ieta| is 1 and iphi 361, but the barrel has 1 to 85 and 1 to 360"),
            (0x3200_0001, "|ieta| is 0 and iphi 1, but the barrel has 1 to 85 and 1 to 360"),
            (0x3400_1932, "an endcap has none at ix 50, iy 50"),
            (0x3400_0081, "an endcap has none at ix 1, iy 1"),
        ] {
            let error = Crystal::parse(DetId(id)).unwrap_err().to_string();
            assert_eq!(error, format!("id {id} names no crystal: {cause}"));
        }
    }
}
