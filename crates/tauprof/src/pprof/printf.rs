//! Numbers as C's `printf` writes them.

fn not_finite(value: f64) -> Option<String> {
    let word = if value.is_nan() { "nan" } else { "inf" };
    (!value.is_finite())
        .then(|| format!("{}{word}", if value.is_sign_negative() { "-" } else { "" }))
}

/// `%.{decimals}f`
pub fn fixed(value: f64, decimals: usize) -> String {
    not_finite(value).unwrap_or_else(|| format!("{value:.decimals$}"))
}

/// `%.{digits}G`
pub fn general(value: f64, digits: usize) -> String {
    let text = general_with_zeros(value, digits);
    let (number, exponent) = text.split_at(text.find('E').unwrap_or(text.len()));
    [number.trim_end_matches('0').trim_end_matches('.'), exponent].concat()
}

/// `%#.{digits}G`
pub fn general_with_zeros(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits - 1);
    let parts = (scientific.split_once('e'))
        .and_then(|(number, exponent)| Some((number, exponent.parse::<i32>().ok()?)));
    let Some((number, exponent)) = parts else {
        return fixed(value, 0).to_uppercase();
    };
    match digits as i32 - 1 - exponent {
        decimals if exponent < -4 || decimals < 0 => format!("{number}E{exponent:+03}"),
        0 => format!("{value:.0}."),
        decimals => fixed(value, decimals as usize),
    }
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
    }
}
