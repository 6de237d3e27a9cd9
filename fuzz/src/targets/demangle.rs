//! A symbol that is not mangled stays as it is, and no name grows without bound.

pub fn seeds() -> Vec<Vec<u8>> {
    super::bytes_of(&[
        "_ZNSt7__cxx114listIiSaIiEEC1ERKS2_.isra.0",
        "_ZN3tau3run17h0123456789abcdefE",
        "_RNvCs1234_3tau3run",
        "_ZN2sili2_mEe",
        "_ZTv0_n24_N1BD1Ev",
        "_Z4pullPZ4pullvE14_Z4pullv.Frame.actor",
        "_ZN2nsW3geo4areaENS_S0_3BoxE",
        "_ZW3geoplS_3BoxS0_",
        "_ZW3geoW4flat5twiceIiET_S2_",
        "_ZGIW3geo",
        "_Z1f1AIiiES_IS0_S0_ES_IS1_S1_ES_IS2_S2_E",
    ])
}

pub fn check(input: &[u8]) -> bool {
    let (name, symbol) = (tau_symbols::readable(input), String::from_utf8_lossy(input));
    assert!(
        name.len() <= (1 << 20) + 4 * input.len(),
        "{} bytes",
        name.len()
    );
    assert!(name == symbol || symbol.starts_with("_Z") || symbol.starts_with("_R"));
    name != symbol
}
