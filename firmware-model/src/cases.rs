//! Declares a model's named cases.

/// Declares an enum of cases for a [`Coverage`](lockstep_core::Coverage), with their names.
macro_rules! cases {
    ($(#[$meta:meta])* pub enum $name:ident { $($case:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $case,)+
        }

        impl $name {
            /// Every case, in order.
            pub const ALL: &[Self] = &[$(Self::$case),+];
            /// What a summary calls each case, in the same order.
            pub const NAMES: &[&str] = &[$($text),+];
        }

        impl From<$name> for usize {
            #[inline(always)]
            fn from(case: $name) -> usize {
                case as usize
            }
        }

        const _: () = assert!($name::ALL.len() <= lockstep_core::Coverage::CAPACITY);
    };
}

pub(crate) use cases;
