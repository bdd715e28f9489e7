//! Enums whose values users type by name.

/// Defines an enum with the names that users type.
macro_rules! named {
    ($(#[$doc:meta])* $type:ident, $kind:literal { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $type {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $type {
            /// All of them.
            pub const ALL: [Self; [$($name),*].len()] = [$(Self::$variant),*];

            /// The name that users type.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl core::fmt::Display for $type {
            fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $type {
            type Err = $crate::UnknownName;

            fn from_str(name: &str) -> Result<Self, Self::Err> {
                let unknown = $crate::UnknownName { kind: $kind, choices: concat!($(" ", $name),*) };
                Self::ALL.into_iter().find(|value| value.name() == name).ok_or(unknown)
            }
        }
    };
}

pub(crate) use named;

/// A name that is none of those on offer.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("unknown {kind}; the choices are:{choices}")]
pub struct UnknownName {
    pub(crate) kind: &'static str,
    pub(crate) choices: &'static str,
}
