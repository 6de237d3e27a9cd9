//! Plain numbers, eight digits at a step and with no branch on their length. Parsing them is most
//! of the work in a large file; the standard library takes over at any other form.

const POWERS: [u64; 16] = {
    let (mut powers, mut place) = ([1; 16], 1);
    while place < powers.len() {
        powers[place] = 10 * powers[place - 1];
        place += 1;
    }
    powers
};

/// The value of up to eight digits at the start, and how many they are.
#[inline(always)]
fn eight(text: &[u8]) -> (u64, usize) {
    const EACH: u64 = u64::MAX / 0xff;
    let word = match text.first_chunk() {
        Some(bytes) => u64::from_le_bytes(*bytes),
        None => (text.iter().rev()).fold(0, |word, &byte| word << 8 | u64::from(byte)),
    } ^ (EACH * 0x30);
    // A carry can only spoil the bytes after one that is no digit.
    let others = (word.wrapping_add(EACH * 6) | word) & (EACH * 0xf0);
    let count = others.trailing_zeros() / 8;
    let digits = word.unbounded_shl(64 - 8 * count);
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000 << 32 | 1) >> 32, count as usize)
}

/// The value of up to sixteen digits at the start, and how many they are.
#[inline(always)]
pub(super) fn whole(text: &[u8]) -> (u64, usize) {
    match eight(text) {
        (high, 8) => {
            let (low, count) = eight(&text[8..]);
            (high * POWERS[count] + low, 8 + count)
        }
        short => short,
    }
}

/// The value of `123` or `123.45` at the start, and its length; if one division gives it exactly.
#[inline(always)]
pub(super) fn decimal(text: &[u8]) -> Option<(f64, usize)> {
    let (units, before) = whole(text);
    let [b'.', fraction @ ..] = &text[before..] else {
        return (before > 0).then_some((units as i64 as f64, before));
    };
    let (fraction, after) = whole(fraction);
    let scale = *POWERS.get(after).filter(|_| before > 0)?;
    let scaled = units.checked_mul(scale)?.checked_add(fraction)?;
    (scaled <= 1 << f64::MANTISSA_DIGITS).then(|| {
        (
            scaled as i64 as f64 / scale as i64 as f64,
            before + 1 + after,
        )
    })
}
