//! The crate's points, scalars and ristretto255 beside curve25519-dalek's.

use curve25519_dalek::constants::EIGHT_TORSION;
use curve25519_dalek::{EdwardsPoint, RistrettoPoint, Scalar as Theirs};
use ed25519m4::group::{Point, Ristretto, Scalar};

fn wide(seed: u8) -> [u8; 64] {
    std::array::from_fn(|i| (i as u8 ^ seed).wrapping_mul(167).wrapping_add(seed))
}

fn scalars(seed: u8) -> (Scalar, Theirs) {
    let bytes = wide(seed);
    (
        Scalar::from_uniform(&bytes),
        Theirs::from_bytes_mod_order_wide(&bytes),
    )
}

#[test]
fn scalars_agree() {
    for seed in 0..16 {
        let ((a, x), (b, y)) = (scalars(seed), scalars(seed + 100));
        let ours = (&a + &b) * (&a - Scalar::from(7)) * (-&b).invert().unwrap();
        let theirs = (x + y) * (x - Theirs::from(7u8)) * (-y).invert();
        assert_eq!(ours.as_bytes(), theirs.as_bytes());
        assert!(Scalar::from_bytes(a.as_bytes()).unwrap() == a && a != b);
    }
    assert!(Scalar::from(0).invert().is_err() && Scalar::from_bytes(&[0xff; 32]).is_err());
    assert_eq!(
        Scalar::from_bytes_mod_order(&[0xff; 32]).as_bytes(),
        Theirs::from_bytes_mod_order([0xff; 32]).as_bytes()
    );
}

#[test]
fn points_of_every_order_agree() {
    let same = |ours: Point, theirs: EdwardsPoint| assert_eq!(ours.to_bytes(), theirs.compress().0);
    for (seed, small) in (0..).zip(EIGHT_TORSION) {
        let ((a, x), (b, y)) = (scalars(seed), scalars(seed + 100));
        let theirs = EdwardsPoint::mul_base(&x) + small;
        let bytes = theirs.compress().0;
        let ours = Point::from_bytes_any(&bytes).unwrap();
        assert_eq!(Point::from_bytes(&bytes).is_ok(), seed == 0);
        assert_eq!(ours.has_prime_order(), seed == 0);
        assert!((&ours - Point::mul_base(&a)).has_small_order() && !ours.has_small_order());
        same(&b * &ours + -&ours, y * theirs - theirs);
        same(
            Point::double_mul_vartime(&a, &b, &ours),
            EdwardsPoint::mul_base(&x) + y * theirs,
        );
        let lifted = Point::from_x25519(&theirs.to_montgomery().0, bytes[31] > 127);
        assert_eq!(lifted.is_ok_and(|point| point == ours), seed == 0);
    }
    assert!(Point::from_bytes(&Point::identity().to_bytes()).is_err());
}

#[test]
fn a_table_must_have_its_layouts_size() {
    let (a, _) = scalars(1);
    let document: serde_json::Value =
        serde_json::from_str(include_str!("../../comb.json")).unwrap();
    let words: Vec<u32> = serde_json::from_value(document["words"].clone()).unwrap();
    assert!(Point::mul_table(&a, &words, 0x1003_5011).unwrap() == Point::mul_base(&a));
    assert!(Point::mul_table(&a, &words[1..], 0x1003_5011).is_err());
    assert!(Point::mul_table(&a, &words, 0x1010_4004).is_err());
}

#[test]
fn ristretto_agrees() {
    for seed in 0..16 {
        let (a, x) = scalars(seed);
        let ours = Ristretto::from_uniform(&wide(seed + 50));
        let theirs = RistrettoPoint::from_uniform_bytes(&wide(seed + 50));
        let sum = &a * &ours + Ristretto::mul_base(&a) - &ours;
        let bytes = (x * theirs + RistrettoPoint::mul_base(&x) - theirs)
            .compress()
            .0;
        assert_eq!(sum.to_bytes(), bytes);
        assert!(Ristretto::from_bytes(&bytes).unwrap() == sum && sum != ours);
    }
    assert!(Ristretto::from_bytes(&[0; 32]).is_err());
    assert!(Ristretto::from_bytes_any(&[0; 32]).unwrap() == Ristretto::identity());
}
