//! Points, scalars and ristretto255, for protocols of your own.
//!
//! All but [`Point::double_mul_vartime`] take constant time, and the values are zeroized when they
//! are dropped. None of this resists power analysis or glitches.

use crate::{Error, ffi, result};
use core::ffi::c_int;
use core::ops::{Add, Mul, Neg, Sub};
use zeroize::{ZeroizeOnDrop, Zeroizing};

/// Implements an operator for references, and from that for values.
macro_rules! operator {
    ($trait:ident $method:ident, $left:ty, $right:ty, $output:ty, $call:path) => {
        impl $trait<&$right> for &$left {
            type Output = $output;
            fn $method(self, other: &$right) -> $output {
                <$output>::made(|out| $call(out, &self.0, &other.0))
            }
        }
        impl $trait<&$right> for $left {
            type Output = $output;
            fn $method(self, other: &$right) -> $output {
                (&self).$method(other)
            }
        }
        impl $trait<$right> for &$left {
            type Output = $output;
            fn $method(self, other: $right) -> $output {
                self.$method(&other)
            }
        }
        impl $trait<$right> for $left {
            type Output = $output;
            fn $method(self, other: $right) -> $output {
                (&self).$method(&other)
            }
        }
    };
}

/// An integer modulo the group's order ℓ.
#[derive(Clone)]
pub struct Scalar(Zeroizing<[u8; 32]>);

impl Scalar {
    fn made(call: impl FnOnce(&mut [u8; 32])) -> Self {
        let mut scalar = Self(Zeroizing::new([0; 32]));
        call(&mut scalar.0);
        scalar
    }

    /// Fails unless the little-endian number is below ℓ.
    pub fn from_bytes(bytes: &[u8; 32]) -> Result<Self, Error> {
        result(ffi::ed25519m4_scalar_check_canonical(bytes))?;
        Ok(Self(Zeroizing::new(*bytes)))
    }

    /// Reduces any number, such as a clamped secret.
    pub fn from_bytes_mod_order(bytes: &[u8; 32]) -> Self {
        Self::made(|out| ffi::ed25519m4_scalar_add(out, bytes, &[0; 32]))
    }

    /// A uniform scalar from 64 uniform bytes, such as a SHA-512.
    pub fn from_uniform(bytes: &[u8; 64]) -> Self {
        Self::made(|out| ffi::ed25519m4_scalar_reduce(out, bytes))
    }

    /// Little-endian, and below ℓ.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// Fails for 0.
    pub fn invert(&self) -> Result<Self, Error> {
        let mut inverse = Self::from(0);
        result(ffi::ed25519m4_scalar_invert(&mut inverse.0, &self.0))?;
        Ok(inverse)
    }
}

impl From<u64> for Scalar {
    fn from(number: u64) -> Self {
        Self::made(|out| out[..8].copy_from_slice(&number.to_le_bytes()))
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        let pairs = self.0.iter().zip(other.0.iter());
        pairs.fold(0, |bits, (a, b)| core::hint::black_box(bits | (a ^ b))) == 0
    }
}

impl Eq for Scalar {}
impl ZeroizeOnDrop for Scalar {}

impl Neg for &Scalar {
    type Output = Scalar;
    fn neg(self) -> Scalar {
        Scalar::from(0) - self
    }
}

operator!(Add add, Scalar, Scalar, Scalar, ffi::ed25519m4_scalar_add);
operator!(Sub sub, Scalar, Scalar, Scalar, ffi::ed25519m4_scalar_sub);
operator!(Mul mul, Scalar, Scalar, Scalar, ffi::ed25519m4_scalar_mul);

/// What [`Point`] and [`Ristretto`] share. Each names its C calls.
macro_rules! element {
    ($name:ident, $identity:expr, $decode:ident $decode_any:ident $encode:ident $equal:ident
     $add:ident $sub:ident $mul:ident $mul_base:ident) => {
        impl $name {
            fn tried(call: impl FnOnce(&mut ffi::Element) -> c_int) -> Result<Self, Error> {
                let mut element = Self(Zeroizing::new([0; 32]));
                result(call(&mut element.0))?;
                Ok(element)
            }

            /// For the calls that refuse only a value that this type never holds. Should memory be
            /// damaged, the result is zeros, which equal nothing and encode as zeros.
            fn made<Status>(call: impl FnOnce(&mut ffi::Element) -> Status) -> Self {
                let mut element = Self(Zeroizing::new([0; 32]));
                call(&mut element.0);
                element
            }

            /// Takes only what has order ℓ, so not the identity. Use it for whatever a peer sends.
            pub fn from_bytes(bytes: &[u8; 32]) -> Result<Self, Error> {
                Self::tried(|out| ffi::$decode(out, bytes))
            }

            /// Takes every canonical encoding, whatever the order.
            pub fn from_bytes_any(bytes: &[u8; 32]) -> Result<Self, Error> {
                Self::tried(|out| ffi::$decode_any(out, bytes))
            }

            /// The canonical encoding.
            pub fn to_bytes(&self) -> [u8; 32] {
                let mut bytes = [0; 32];
                ffi::$encode(&mut bytes, &self.0);
                bytes
            }

            /// The neutral element.
            pub fn identity() -> Self {
                Self::made(|out| ffi::$decode_any(out, Scalar::from($identity).as_bytes()))
            }

            /// A multiple of the base point.
            pub fn mul_base(a: &Scalar) -> Self {
                Self::made(|out| ffi::$mul_base(out, &a.0))
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                ffi::$equal(&self.0, &other.0) == 0
            }
        }

        impl Eq for $name {}
        impl ZeroizeOnDrop for $name {}

        impl Neg for &$name {
            type Output = $name;
            fn neg(self) -> $name {
                $name::identity() - self
            }
        }

        operator!(Add add, $name, $name, $name, ffi::$add);
        operator!(Sub sub, $name, $name, $name, ffi::$sub);
        operator!(Mul mul, Scalar, $name, $name, ffi::$mul);
    };
}

/// A point of the Edwards curve.
#[derive(Clone)]
pub struct Point(Zeroizing<ffi::Element>);

element!(Point, 1, ed25519m4_point_decode ed25519m4_point_decode_any ed25519m4_point_encode
    ed25519m4_point_check_equal ed25519m4_point_add ed25519m4_point_sub ed25519m4_point_mul
    ed25519m4_point_mul_base);

impl Point {
    /// The point of order ℓ that has this X25519 key, and an odd x if `is_negative`.
    pub fn from_x25519(key: &[u8; 32], is_negative: bool) -> Result<Self, Error> {
        Self::tried(|out| ffi::ed25519m4_point_from_x25519(out, key, is_negative.into()))
    }

    /// Whether its order is ℓ, which the identity's is not.
    pub fn has_prime_order(&self) -> bool {
        ffi::ed25519m4_point_check_prime_order(&self.0) == 0
    }

    /// Whether its order is 1, 2, 4 or 8.
    pub fn has_small_order(&self) -> bool {
        ffi::ed25519m4_point_check_not_small_order(&self.0) != 0
    }

    /// `a` times the base point plus `b` times `p`, where all three are public.
    pub fn double_mul_vartime(a: &Scalar, b: &Scalar, p: &Self) -> Self {
        Self::made(|out| ffi::ed25519m4_point_double_mul_vartime(out, &a.0, &b.0, &p.0))
    }

    /// `a` times the point of a table from `ed25519m4 table --comb --point`. It fails unless the
    /// table has the size that `layout` gives it.
    pub fn mul_table(a: &Scalar, table: &[u32], layout: u32) -> Result<Self, Error> {
        let (blocks, teeth) = (u64::from((layout >> 16) & 0xfff), (layout >> 12) & 0xf);
        if table.len() as u64 != (12 * blocks) << teeth {
            return Err(Error::new());
        }
        // SAFETY: the call reads 2^(teeth - 1) entries of 24 words for each block.
        Self::tried(|out| unsafe {
            ffi::ed25519m4_point_mul_table(out, &a.0, table.as_ptr(), layout)
        })
    }
}

/// An element of ristretto255, the group of order ℓ of RFC 9496.
#[derive(Clone)]
pub struct Ristretto(Zeroizing<ffi::Element>);

element!(Ristretto, 0, ed25519m4_ristretto_decode ed25519m4_ristretto_decode_any
    ed25519m4_ristretto_encode ed25519m4_ristretto_check_equal ed25519m4_ristretto_add
    ed25519m4_ristretto_sub ed25519m4_ristretto_mul ed25519m4_ristretto_mul_base);

impl Ristretto {
    /// The element that the RFC derives from 64 uniform bytes.
    pub fn from_uniform(bytes: &[u8; 64]) -> Self {
        Self::made(|out| ffi::ed25519m4_ristretto_from_uniform(out, bytes))
    }
}
