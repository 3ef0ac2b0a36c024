//! What each mode reads, computes and writes.

use serde::Serialize;

use crate::card::{Parameter, Passed, Signature};

/// The bytes of an element, which is an `f64`.
pub const ELEMENT_BYTES: usize = 8;

/// Which side of a kernel has the many streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Input k holds i + k, and the one output is their sum.
    Loads,
    /// The one input holds i, and output k is that plus k.
    Stores,
}

/// One measurement.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Mode {
    /// Its name, such as `loads8_unroll32`.
    pub name: String,
    /// Which side has the many streams.
    pub direction: Direction,
    /// How many they are.
    pub streams: usize,
    /// The elements of each stream that a work-item takes in one step.
    pub width: usize,
    /// Whether the many streams are the fields of one array of records.
    pub interleaved: bool,
}

/// One of a mode's buffers. Field f of its record i holds `slope * i + first + f`.
pub(super) struct Ramp {
    pub name: String,
    pub fields: usize,
    slope: usize,
    first: usize,
}

impl Direction {
    /// Both of them.
    pub const ALL: [Self; 2] = [Self::Loads, Self::Stores];

    fn name(self) -> &'static str {
        match self {
            Self::Loads => "loads",
            Self::Stores => "stores",
        }
    }
}

impl Mode {
    /// A mode with `streams` buffers on one side, whose loop is unrolled `width` times.
    pub fn new(direction: Direction, streams: usize, width: usize) -> Self {
        let mut mode = Self { name: String::new(), direction, streams, width, interleaved: false };
        mode.name = mode.kernel();
        mode
    }

    /// The sixteen modes.
    pub fn standard() -> Vec<Self> {
        let modes = Direction::ALL.map(|direction| {
            let plain = |streams, width| Self::new(direction, streams, width);
            let named = |variant: &str, mode: Self| Self {
                name: format!("{}{}_{variant}", direction.name(), mode.streams),
                ..mode
            };
            [
                plain(4, 1),
                plain(4, 32),
                named("struct", Self { interleaved: true, ..plain(4, 1) }),
                plain(5, 1),
                plain(8, 1),
                plain(8, 16),
                plain(8, 32),
                // Device events time every mode here, so this one shows how well a figure repeats.
                named("profiling32", plain(8, 32)),
            ]
        });
        modes.concat()
    }

    /// One input and one output with the same elements.
    pub(super) fn copy() -> Self {
        Self { name: "copy".to_owned(), ..Self::new(Direction::Loads, 1, 1) }
    }

    /// Its name without its direction, which it shares with its counterpart: `8_unroll32`.
    pub fn variant(&self) -> &str {
        self.name.trim_start_matches(self.direction.name())
    }

    /// The name of its kernel.
    pub fn kernel(&self) -> String {
        let stem = format!("{}{}", self.direction.name(), self.streams);
        match (self.interleaved, self.width) {
            (true, _) => stem + "_struct",
            (false, 1) => stem,
            (false, width) => format!("{stem}_unroll{width}"),
        }
    }

    /// What firmware must offer for it.
    pub fn signature(&self, elements: usize) -> Signature {
        let buffer = |ramp: Ramp, element: &str| {
            let passed = Passed::Buffer {
                identity: ramp.name.clone(),
                element: element.to_owned(),
                least_bytes: elements.saturating_mul(ramp.fields * ELEMENT_BYTES) as u64,
            };
            Parameter::new(&ramp.name, passed, self.remark(&ramp))
        };
        let inputs = self.inputs().into_iter().map(|ramp| buffer(ramp, "const double"));
        let outputs = self.outputs().into_iter().map(|ramp| buffer(ramp, "double"));
        let count = format!("i runs below this, {} at a time", self.width);
        let count = Parameter::new("count", Passed::Scalar(8), count);
        Signature::new(self.kernel(), inputs.chain(outputs).chain([count]).collect())
    }

    fn remark(&self, ramp: &Ramp) -> String {
        let Ramp { name, fields, first, .. } = ramp;
        match (name.starts_with("in"), self.direction, fields) {
            (true, _, 1) => format!("{name}[i] holds i + {first}"),
            (true, ..) => format!("{name}[{fields} * i + k - 1] holds i + k, for k from 1"),
            (false, Direction::Loads, _) => format!("{name}[i] = the sum of the inputs at i"),
            (false, _, 1) => format!("{name}[i] = in[i] + {first}"),
            (false, ..) => format!("{name}[{fields} * i + k - 1] = in[i] + k, for k from 1"),
        }
    }

    pub(super) fn inputs(&self) -> Vec<Ramp> {
        match self.direction {
            Direction::Loads => self.many("in"),
            Direction::Stores => {
                vec![Ramp { name: "in".to_owned(), fields: 1, slope: 1, first: 0 }]
            }
        }
    }

    pub(super) fn outputs(&self) -> Vec<Ramp> {
        let (slope, first) = (self.streams, (1..=self.streams).sum());
        match self.direction {
            Direction::Loads => vec![Ramp { name: "out".to_owned(), fields: 1, slope, first }],
            Direction::Stores => self.many("out"),
        }
    }

    fn many(&self, stem: &str) -> Vec<Ramp> {
        if self.interleaved {
            return vec![Ramp { name: stem.to_owned(), fields: self.streams, slope: 1, first: 1 }];
        }
        let stream = |k| Ramp { name: format!("{stem}{k}"), fields: 1, slope: 1, first: k };
        (1..=self.streams).map(stream).collect()
    }
}

impl Ramp {
    /// Fills whole records. The values are integers below 2^53, so they can be compared exactly.
    pub fn fill(&self, cells: &mut [f64]) {
        for (index, record) in cells.chunks_exact_mut(self.fields).enumerate() {
            for (field, cell) in record.iter_mut().enumerate() {
                *cell = (self.slope * index + self.first + field) as f64;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(ramps: Vec<Ramp>) -> Vec<[f64; 8]> {
        let filled = |ramp: &Ramp| {
            let mut cells = [0.0; 8];
            ramp.fill(&mut cells);
            cells
        };
        ramps.iter().map(filled).collect()
    }

    #[test]
    fn buffers_hold_the_published_values() {
        let loads = Mode::new(Direction::Loads, 4, 1);
        assert_eq!(start(loads.inputs())[3], [4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0]);
        assert_eq!(start(loads.outputs()), [[10.0, 14.0, 18.0, 22.0, 26.0, 30.0, 34.0, 38.0]]);
        let stores = Mode { interleaved: true, ..Mode::new(Direction::Stores, 4, 1) };
        assert_eq!(start(stores.inputs()), [[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]]);
        assert_eq!(start(stores.outputs()), [[1.0, 2.0, 3.0, 4.0, 2.0, 3.0, 4.0, 5.0]]);
    }
}
