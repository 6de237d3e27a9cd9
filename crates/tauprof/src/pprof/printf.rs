//! Numbers as pprof writes them: by C's `printf`. The tool never leaves the "C" locale.

use std::ffi::{CStr, c_int};

/// `format` takes a precision and a double.
fn print(format: &CStr, precision: u8, value: f64) -> String {
    // A sign, the 309 digits of the largest double, a point, the most decimals and a NUL.
    let mut text = [0u8; 312 + u8::MAX as usize];
    let (place, room) = (text.as_mut_ptr().cast(), text.len());
    // SAFETY: it writes at most `room` bytes, and each format below takes just these arguments.
    unsafe { libc::snprintf(place, room, format.as_ptr(), c_int::from(precision), value) };
    let text = CStr::from_bytes_until_nul(&text).unwrap_or_default();
    text.to_string_lossy().into()
}

pub fn fixed(value: f64, decimals: u8) -> String {
    print(c"%.*f", decimals, value)
}

pub fn general(value: f64, digits: u8) -> String {
    print(c"%.*G", digits, value)
}

pub fn general_with_zeros(value: f64, digits: u8) -> String {
    print(c"%#.*G", digits, value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelt_as_in_c() {
        let values = [
            0.0,
            100.0,
            0.5,
            9999.5,
            1234.0,
            0.00012345,
            1e-5,
            -5e9,
            1e300,
            f64::INFINITY,
        ];
        let spelt = [
            "0",
            "100",
            "0.5",
            "1E+04",
            "1234",
            "0.0001234",
            "1E-05",
            "-5E+09",
            "1E+300",
            "INF",
        ];
        assert_eq!(values.map(|value| general(value, 4)), spelt);
        assert_eq!(
            [8.0, 1000.0].map(|value| general_with_zeros(value, 4)),
            ["8.000", "1000."]
        );
        assert_eq!([2.5, -f64::NAN].map(|value| fixed(value, 0)), ["2", "-nan"]);
        assert_eq!(fixed(f64::MIN, u8::MAX).parse(), Ok(f64::MIN));
    }
}
