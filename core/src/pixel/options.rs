//! Which upstream decoder to follow, and how it is set.

/// An upstream decoder. All agree on clean hits, and differ on everything else.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Dialect {
    /// pixel-standalone, as of May 2020.
    #[default]
    Standalone,
    /// pixeltrack-standalone, which adds a mask of ROCs to skip.
    Patatrack,
    /// CMSSW's portable kernel, with the fixes of 2022 and 2023.
    CmsswGpu,
    /// CMSSW's legacy unpacker, with the fixes of 2023.
    CmsswCpu,
}

impl Dialect {
    /// Every dialect, in the order of its number.
    pub const ALL: &[Self] = &[Self::Standalone, Self::Patatrack, Self::CmsswGpu, Self::CmsswCpu];
    /// What the command line calls each one, in the same order.
    pub const NAMES: &[&str] = &["standalone", "patatrack", "cmssw-gpu", "cmssw-cpu"];

    /// The marker of an empty row and of an unconnected ROC.
    #[inline(always)]
    pub const fn invalid(self) -> u16 {
        match self {
            Self::Standalone | Self::Patatrack => 9999,
            Self::CmsswGpu | Self::CmsswCpu => 65534,
        }
    }

    /// Whether it obeys the cabling map's `skip` flags.
    #[inline(always)]
    pub const fn skips(self) -> bool {
        !matches!(self, Self::Standalone)
    }
}

/// How a decoder is set. The default is that of the standalone programs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub struct Options {
    /// The decoder to follow.
    pub dialect: Dialect,
    /// Drop the hits of ROCs marked bad.
    pub quality: bool,
    /// Record errors.
    pub errors: bool,
}

impl Options {
    /// These settings.
    pub const fn new(dialect: Dialect, quality: bool, errors: bool) -> Self {
        Self { dialect, quality, errors }
    }

    /// Every dialect in every setting.
    pub fn all() -> impl Iterator<Item = Self> {
        const FLAGS: [(bool, bool); 4] =
            [(false, false), (false, true), (true, false), (true, true)];
        let settings = |&dialect| FLAGS.map(|(quality, errors)| Self { dialect, quality, errors });
        Dialect::ALL.iter().flat_map(settings)
    }
}

impl Default for Options {
    fn default() -> Self {
        Self::new(Dialect::default(), true, true)
    }
}
