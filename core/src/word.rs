//! Declares a word format once, for both its accessors and its field table.

use crate::{Field, Layout};

/// A word declared with [`word!`](crate::word!). It can hold any bit pattern, legal or not.
pub trait Word: Copy {
    /// Its width and fields.
    const LAYOUT: Layout<'static>;

    /// Its bits.
    fn to_bits(self) -> u128;

    /// The word of these bits, less those above its width.
    fn from_bits(bits: u128) -> Self;

    /// This word with the low bits of `value` in `field`.
    #[inline(always)]
    #[must_use]
    fn wrapping(self, field: Field<'_>, value: i64) -> Self {
        let place = |bits: u64| u128::from(bits).checked_shl(field.lsb).unwrap_or(0);
        Self::from_bits(self.to_bits() & !place(field.mask()) | place(value as u64 & field.mask()))
    }

    /// This word with the nearest value to `value` that `field` can hold.
    #[inline(always)]
    #[must_use]
    fn saturating(self, field: Field<'_>, value: i64) -> Self {
        let max = i64::try_from(field.max()).unwrap_or(i64::MAX);
        self.wrapping(field, value.clamp(field.min() as i64, max))
    }
}

/// Declares a word: a newtype over an integer, and its [`Word`] implementation.
///
/// Each line is `name: type = msb, lsb`, with `/ scale` after it for a fixed-point field. A signed
/// type makes the field two's complement. A line gives a getter, a `set_` method that refuses a
/// value too wide for the field, and an upper-case [`Field`] constant. Overlapping fields do not
/// compile.
///
/// ```
/// use lockstep_core::{Word, word};
///
/// word! {
///     /// A position along the beam.
///     pub struct Vertex(u16) = "vertex", 16 {
///         /// Tracks that meet here.
///         tracks: u8 = 15, 12;
///         /// Position in mm.
///         z: i16 = 11, 0 / 8;
///     }
/// }
///
/// let mut vertex = Vertex(0x3ffc);
/// assert_eq!((vertex.tracks(), vertex.z()), (3, -4));
/// assert_eq!(vertex.to_string(), "tracks=3 z=-4 (-0.5)");
/// assert!(vertex.set_tracks(16).is_err());
/// assert_eq!(vertex.set_tracks(15).map(|()| vertex), Ok(Vertex(0xfffc)));
/// assert_eq!(vertex.saturating(Vertex::Z, 5000), Vertex(0xf7ff));
/// assert_eq!(vertex.wrapping(Vertex::Z, 4097), Vertex(0xf001));
/// ```
#[macro_export]
macro_rules! word {
    (
        $(#[$meta:meta])*
        $visibility:vis struct $name:ident($storage:ty) = $layout:literal, $width:literal {
            $(
                $(#[$doc:meta])*
                $field:ident: $type:ty = $msb:literal, $lsb:literal $(/ $scale:literal)?;
            )+
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        $visibility struct $name(
            /// The packed bits.
            pub $storage,
        );

        $crate::__private::pastey::paste! {
            impl $name {
                $(
                    $(#[$doc])*
                    pub const [<$field:upper>]: $crate::Field<'static> =
                        $crate::Field::new($crate::word!(@name $field), $lsb, $msb - $lsb + 1)
                            .encoded(if <$type>::MIN == 0 {
                                $crate::Encoding::Unsigned
                            } else {
                                $crate::Encoding::Signed
                            })
                            $(.scaled($scale as f64))?;

                    $(#[$doc])*
                    #[inline(always)]
                    pub fn $field(self) -> $type {
                        $crate::__private::bitfield::BitRange::bit_range(&self.0, $msb, $lsb)
                    }

                    /// Sets the field, unless it cannot hold the value.
                    #[inline(always)]
                    pub fn [<set_ $field>](
                        &mut self,
                        value: $type,
                    ) -> Result<(), $crate::RangeError<'static>> {
                        Self::[<$field:upper>].encode(value.into())?;
                        $crate::__private::bitfield::BitRangeMut::set_bit_range(
                            &mut self.0, $msb, $lsb, value,
                        );
                        Ok(())
                    }
                )+
            }

            impl $crate::Word for $name {
                const LAYOUT: $crate::Layout<'static> =
                    $crate::Layout::new($layout, $width, &[$(Self::[<$field:upper>]),+]);

                #[inline(always)]
                fn to_bits(self) -> u128 {
                    self.0.into()
                }

                #[inline(always)]
                fn from_bits(bits: u128) -> Self {
                    Self((bits & (u128::MAX >> (128 - $width))) as $storage)
                }
            }
        }

        const _: () = {
            assert!(<$name as $crate::Word>::LAYOUT.is_sound() && $width <= <$storage>::BITS);
            $(assert!($msb - $lsb < <$type>::BITS);)+
        };

        impl ::core::fmt::Display for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let bytes = self.0.to_le_bytes();
                write!(f, "{}", <Self as $crate::Word>::LAYOUT.display(&bytes))
            }
        }

        impl ::core::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                write!(f, "{}({:#x}: {self})", stringify!($name), self.0)
            }
        }

        $crate::__impl_defmt!($name);
    };
    (@name r#type) => { "type" };
    (@name $field:ident) => { stringify!($field) };
}

#[cfg(feature = "defmt")]
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_defmt {
    ($name:ident) => {
        impl $crate::__private::defmt::Format for $name {
            fn format(&self, f: $crate::__private::defmt::Formatter<'_>) {
                $crate::__private::defmt::Format::format(&self.0, f);
            }
        }
    };
}

#[cfg(not(feature = "defmt"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __impl_defmt {
    ($name:ident) => {};
}
