//! The one-bit marks that travel beside a word.

use std::fmt;

/// The state of a one-bit signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// 0.
    Low,
    /// 1.
    High,
    /// X, Z or U.
    Unknown,
}

impl Level {
    /// The level that a Verilog or VHDL simulator prints as this character.
    #[inline(always)]
    pub(super) fn of_digit(digit: u8) -> Option<Self> {
        match digit {
            b'0' | b'l' | b'L' => Some(Self::Low),
            b'1' | b'h' | b'H' => Some(Self::High),
            b'u' | b'U' | b'x' | b'X' | b'z' | b'Z' | b'w' | b'W' | b'-' => Some(Level::Unknown),
            _ => None,
        }
    }

    /// High if both are, and low if either is.
    #[inline]
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Low, _) | (_, Self::Low) => Self::Low,
            (Self::High, Self::High) => Self::High,
            _ => Self::Unknown,
        }
    }
}

impl From<bool> for Level {
    fn from(is_high: bool) -> Self {
        if is_high { Self::High } else { Self::Low }
    }
}

/// It shows as `0`, `1` or `x`.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["0", "1", "x"][*self as usize])
    }
}

/// One of the [`Flags`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flag {
    /// Start of packet.
    Start,
    /// End of packet, or a stream's `last`.
    End,
    /// Start of orbit.
    Orbit,
    /// The link saw an error.
    Error,
    /// A bit of an APx sideband, from 4 to 7, that has no name.
    Spare(u8),
}

impl Flag {
    /// Every flag.
    pub const ALL: &[Self] = &[
        Self::Orbit,
        Self::Start,
        Self::End,
        Self::Error,
        Self::Spare(4),
        Self::Spare(5),
        Self::Spare(6),
        Self::Spare(7),
    ];

    #[inline]
    fn mask(self) -> u8 {
        match self {
            Self::Start => 1,
            Self::End => 2,
            Self::Orbit => 4,
            Self::Error => 8,
            Self::Spare(bit @ 4..=7) => 1 << bit,
            Self::Spare(_) => 0,
        }
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Start => f.write_str("start of packet"),
            Self::End => f.write_str("end of packet"),
            Self::Orbit => f.write_str("start of orbit"),
            Self::Error => f.write_str("link error"),
            Self::Spare(bit) => write!(f, "sideband bit {bit}"),
        }
    }
}

/// The marks beside a word. A member is `true` if its flag is 1; [`Self::level`] also tells a flag
/// that is 0 from one that is unknown or that the format lacks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Flags {
    /// It is the first of a packet.
    pub start: bool,
    /// It is the last of a packet.
    pub end: bool,
    /// It is the first of an orbit.
    pub orbit: bool,
    /// The link saw an error.
    pub error: bool,
    pub(super) packed: PackedFlags,
}

impl Flags {
    /// The state of a flag; `None` if the file's format has no such flag.
    pub fn level(self, flag: Flag) -> Option<Level> {
        self.packed.level(flag)
    }
}

impl From<PackedFlags> for Flags {
    #[inline]
    fn from(packed: PackedFlags) -> Self {
        let is = |flag| packed.is_high(flag);
        let (start, end) = (is(Flag::Start), is(Flag::End));
        Self { start, end, orbit: is(Flag::Orbit), error: is(Flag::Error), packed }
    }
}

/// [`Flags`] as masks, with a bit for each [`Flag`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PackedFlags {
    /// The flags that the format has.
    pub carried: u8,
    /// In the low byte the flags that are 1, and in the high byte those that are unknown.
    pub code: u16,
}

impl PackedFlags {
    /// These flags, and one that they did not have.
    #[inline]
    pub fn with(self, flag: Flag, level: Level) -> Self {
        let weight = u16::from(level == Level::High) | u16::from(level == Level::Unknown) << 8;
        let code = self.code | (u16::from(flag.mask()) * weight);
        Self { carried: self.carried | flag.mask(), code }
    }

    #[inline]
    pub fn is_high(self, flag: Flag) -> bool {
        self.code as u8 & flag.mask() != 0
    }

    pub fn level(self, flag: Flag) -> Option<Level> {
        let is_unknown = (self.code >> 8) as u8 & flag.mask() != 0;
        let level = if is_unknown { Level::Unknown } else { self.is_high(flag).into() };
        (self.carried & flag.mask() != 0).then_some(level)
    }
}
