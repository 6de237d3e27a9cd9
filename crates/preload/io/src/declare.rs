//! The way to declare stand-ins.

/// Each line is `name | name: (arguments) -> result = |real| body;`. In the body, `real()` passes the call on.
///
/// A name that starts with `tau_` stands for the rest of it, and is listed in `only_as_glibcs`.
macro_rules! stand_ins {
    ($($($name:ident)|+: $arguments:tt -> $result:ty = |$real:ident| $body:expr;)*) => {
        $($(stand_ins!(@one $name $arguments $result, $real, $body);)+)*

        /// Called at load time, since a signal handler may not look for them.
        pub fn find_all() {
            $($($name::NEXT.find();)+)*
        }
    };
    (@one $name:ident ($($argument:ident: $type:ty),*) $result:ty, $real:ident, $body:expr) => {
        #[allow(non_snake_case)]
        mod $name {
            pub static NEXT: tau_preload_common::Next<usize> =
                tau_preload_common::Next::named($crate::declare::real_name(
                    concat!(stringify!($name), "\0"),
                ));
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $result {
            // For a body that changes the arguments.
            use $name::NEXT;
            type Real = unsafe extern "C" fn($($type),*) -> $result;
            // SAFETY: the call is the program's own, and the body reads only what that call does.
            unsafe {
                let $real = || core::mem::transmute::<usize, Real>(NEXT.get())($($argument),*);
                $body
            }
        }
    };
}

/// The `Function` of a timer.
macro_rules! timer {
    ($kind:ident $name:literal) => {{
        use tau_preload_table::io::{Function, Kind};
        static FUNCTION: Function = Function {
            name: concat!($name, "()\0").as_ptr().cast(),
            kind: Kind::$kind,
            timer: core::sync::atomic::AtomicPtr::new(core::ptr::null_mut()),
        };
        &FUNCTION
    }};
}

pub const fn real_name(name: &'static str) -> &'static core::ffi::CStr {
    let ([b't', b'a', b'u', b'_', name @ ..] | name) = name.as_bytes();
    match core::ffi::CStr::from_bytes_with_nul(name) {
        Ok(name) => name,
        Err(_) => panic!(),
    }
}
