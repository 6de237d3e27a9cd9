//! A formula for a time at size `p`, in Extra-P's normal form: c₀ + c₁ · pⁱ · log₂(p)ʲ.
//!
//! For a fixed problem, that form is also tried for the cost, which is `p` times the time.

use crate::units::Unit;

/// With fewer sizes, some formula fits whatever the times are.
pub const LEAST_SIZES: usize = 5;
/// A model is withheld if it mispredicts the sizes that it was not fitted to by more than this, in
/// the mean or at worst.
const MOST_ERROR: [f64; 2] = [0.1, 0.25];
/// Errors below this are all alike, and so the simpler formula wins.
const NEGLIGIBLE_ERROR: f64 = 0.001;

/// Extra-P's: a fraction `i`, and each `j` that goes with it.
const EXPONENTS: [((i32, i32), &[i32]); 20] = [
    ((0, 1), &[1, 2]),
    ((1, 4), &[0, 1, 2]),
    ((1, 3), &[0, 1, 2]),
    ((1, 2), &[0, 1, 2]),
    ((2, 3), &[0, 1, 2]),
    ((3, 4), &[0, 1]),
    ((4, 5), &[0]),
    ((1, 1), &[0, 1, 2]),
    ((5, 4), &[0, 1]),
    ((4, 3), &[0, 1]),
    ((3, 2), &[0, 1, 2]),
    ((5, 3), &[0]),
    ((7, 4), &[0]),
    ((2, 1), &[0, 1, 2]),
    ((9, 4), &[0]),
    ((7, 3), &[0]),
    ((5, 2), &[0, 1, 2]),
    ((8, 3), &[0]),
    ((11, 4), &[0]),
    ((3, 1), &[0, 1]),
];

#[derive(Clone, Copy)]
pub struct Point {
    pub size: f64,
    pub time: f64,
    /// Errors are relative to the time, or to this if that is less. It must be above zero.
    pub floor: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Term {
    pub coefficient: f64,
    /// Of `p`, as a fraction.
    power: (i32, i32),
    /// Of its logarithm.
    pub log_power: i32,
}

impl Term {
    fn new(power: (i32, i32), log_power: i32) -> Self {
        Self {
            coefficient: 1.0,
            power,
            log_power,
        }
    }

    pub fn power(self) -> f64 {
        f64::from(self.power.0) / f64::from(self.power.1)
    }

    fn at(self, size: f64) -> f64 {
        self.coefficient * size.powf(self.power()) * size.log2().powi(self.log_power)
    }

    fn over_size(self) -> Self {
        Self::new((self.power.0 - self.power.1, self.power.1), self.log_power)
    }

    /// Without its sign.
    fn spelt(self, unit: Unit) -> String {
        let log = match self.log_power {
            0 => "".into(),
            1 => " × log2(p)".into(),
            power => format!(" × log2(p)^{power}"),
        };
        let sign = if self.power.0 < 0 { '/' } else { '×' };
        let size = match (self.power.0.abs(), self.power.1) {
            (0, _) => "".into(),
            (1, 1) => format!(" {sign} p"),
            (power, 1) => format!(" {sign} p^{power}"),
            (above, below) => format!(" {sign} p^({above}/{below})"),
        };
        format!("{}{log}{size}", unit.show(self.coefficient.abs()))
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    /// One or two, which are added.
    pub terms: Vec<Term>,
    /// The mean relative error at each size, when it is fitted to the others.
    pub error: f64,
}

impl Model {
    /// `None` if there are too few sizes, or no formula fits well.
    pub fn fit(points: &[Point], is_strong: bool) -> Option<Self> {
        (points.len() >= LEAST_SIZES).then_some(())?;
        let candidates = forms(is_strong).filter_map(|form| {
            let errors = errors_when_left_out(&form, points)?;
            let error = errors.iter().sum::<f64>() / errors.len() as f64;
            let terms = fitted(&form, points.iter().copied())?;
            // One that falls without end would soon give times below zero.
            let is_sound = terms.last()?.coefficient > 0.0
                && error <= MOST_ERROR[0]
                && errors.iter().all(|&error| error <= MOST_ERROR[1]);
            is_sound.then_some(Self { terms, error })
        });
        candidates.min_by(|a, b| a.demerit().total_cmp(&b.demerit()))
    }

    /// Among so many formulas one fits the noise, so a less usual one must be clearly better.
    fn demerit(&self) -> f64 {
        let is_usual = |term: &Term| term.power.1 == 1 && term.log_power <= 1;
        let is_product = |term: &Term| term.power.0 != 0 && term.log_power > 0;
        let form = match &self.terms {
            terms if !terms.iter().all(is_usual) => 2.0,
            terms if terms.iter().any(is_product) => 1.5,
            _ => 1.0,
        };
        let weight = form * self.terms.len() as f64;
        weight * (self.error + NEGLIGIBLE_ERROR)
    }

    pub fn at(&self, size: f64) -> f64 {
        sum_at(&self.terms, size)
    }

    pub fn spelt(&self, unit: Unit) -> String {
        let mut text = String::new();
        for term in &self.terms {
            text += match (text.is_empty(), term.coefficient < 0.0) {
                (true, false) => "",
                (true, true) => "-",
                (false, _) => " + ",
            };
            text += &term.spelt(unit);
        }
        text
    }
}

fn sum_at(terms: &[Term], size: f64) -> f64 {
    terms.iter().map(|term| term.at(size)).sum()
}

fn forms(is_strong: bool) -> impl Iterator<Item = Vec<Term>> {
    let constant = Term::new((0, 1), 0);
    let growing = (EXPONENTS.iter())
        .flat_map(|&(power, logs)| logs.iter().map(move |&log| Term::new(power, log)));
    let of_time = (std::iter::once(constant).chain(growing.clone()))
        .map(|term| vec![term])
        .chain(growing.map(move |term| vec![constant, term]));
    let of_cost = (of_time.clone().filter(move |_| is_strong))
        .map(|form| form.into_iter().map(Term::over_size).collect());
    of_time.chain(of_cost)
}

fn errors_when_left_out(form: &[Term], points: &[Point]) -> Option<Vec<f64>> {
    let error = |(place, point): (usize, &Point)| {
        let others = points[..place].iter().chain(&points[place + 1..]);
        let predicted = sum_at(&fitted(form, others.copied())?, point.size);
        Some((predicted - point.time).abs() / point.time.max(point.floor))
    };
    points.iter().enumerate().map(error).collect()
}

/// By least squares of the relative errors, since a long time varies by more than a short one.
fn fitted(form: &[Term], points: impl Iterator<Item = Point>) -> Option<Vec<Term>> {
    let [mut aa, mut ab, mut bb, mut at, mut bt] = [0.0; 5];
    for Point { size, time, floor } in points {
        let term = |place| form.get(place).map_or(0.0, |term: &Term| term.at(size));
        let [a, b, t] = [term(0), term(1), time].map(|value| value / time.max(floor));
        [aa, ab, bb] = [aa + a * a, ab + a * b, bb + b * b];
        [at, bt] = [at + a * t, bt + b * t];
    }
    let coefficients = match form.len() {
        1 => [at / aa, 0.0],
        _ => [at * bb - bt * ab, bt * aa - at * ab].map(|it| it / (aa * bb - ab * ab)),
    };
    let with = |(&term, coefficient): (&Term, f64)| {
        (coefficient.is_finite()).then_some(Term {
            coefficient,
            ..term
        })
    };
    form.iter().zip(coefficients).map(with).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SIZES: [f64; 6] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0];

    fn fit(sizes: &[f64], is_strong: bool, millis: impl Fn(f64) -> f64) -> Option<String> {
        let points = sizes.iter().map(|&size| Point {
            size,
            time: 1e3 * millis(size),
            floor: 1e3,
        });
        let model = Model::fit(&Vec::from_iter(points), is_strong)?;
        Some(model.spelt(Unit::of_metric("TIME")))
    }

    #[test]
    fn exact_times_give_their_own_formula() {
        type Case = (bool, fn(f64) -> f64, &'static str);
        let cases: [Case; 10] = [
            (true, |p| 800.0 / p, "800 ms / p"),
            (true, |p| 800.0 / p + 50.0, "800 ms / p + 50.0 ms"),
            (true, |p| 80.0 / p.sqrt(), "80.0 ms / p^(1/2)"),
            (true, |_| 50.0, "50.0 ms"),
            (true, |p| 20.0 * p.log2(), "20.0 ms × log2(p)"),
            (true, |p| 800.0 / p + 2.0 * p, "800 ms / p + 2.00 ms × p"),
            (true, |p| 90.0 - 90.0 / p, "-90.0 ms / p + 90.0 ms"),
            (
                true,
                |p| 800.0 / p + 100.0 / p.powf(2.0 / 3.0),
                "800 ms / p + 100 ms / p^(2/3)",
            ),
            (false, |p| 9.0 + 3.0 * p * p, "9.00 ms + 3.00 ms × p^2"),
            (
                false,
                |p| 40.0 + 7.0 * p.sqrt() * p.log2(),
                "40.0 ms + 7.00 ms × log2(p) × p^(1/2)",
            ),
        ];
        for (is_strong, millis, formula) in cases {
            assert_eq!(fit(&SIZES, is_strong, millis).unwrap(), formula);
        }
    }

    #[test]
    fn noise_adds_no_term() {
        let noise = |p: f64| [1.02, 0.97, 1.0, 1.03, 0.99, 1.01][p.log2() as usize];
        assert_eq!(fit(&SIZES, false, |p| 500.0 * noise(p)).unwrap(), "501 ms");
        let divided = fit(&SIZES, true, |p| 500.0 * noise(p) / p);
        assert_eq!(divided.unwrap(), "501 ms / p");
    }

    #[test]
    fn a_step_a_zigzag_and_four_sizes_get_no_model() {
        let step = |p| if p < 8.0 { 100.0 } else { 300.0 };
        let zigzag = |p: f64| 100.0 + 80.0 * (p.log2() % 2.0);
        assert_eq!(fit(&SIZES, true, step), None);
        assert_eq!(fit(&SIZES, true, zigzag), None);
        assert_eq!(fit(&SIZES[..4], true, |p| 800.0 / p), None);
    }
}
