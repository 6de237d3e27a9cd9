//! References to functions that the process may lack, which stable Rust cannot declare. Unlike
//! `dlsym`, they also find what is linked statically.

/// Makes each function's name stand for an `Option` of it. It must be safe to call with any arguments.
#[macro_export]
macro_rules! weak {
    ($(fn $name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {$(
        std::arch::global_asm!(
            concat!(".irp name, ", stringify!($name)),
            ".pushsection .data.rel.ro.tau_weak_\\name, \"aw\"",
            ".balign 8; .weak \\name; .globl tau_weak_\\name; .hidden tau_weak_\\name",
            "tau_weak_\\name: .8byte \\name",
            ".popsection",
            ".endr",
        );
        // SAFETY: the word holds the address of the function of that type, or zero.
        #[cfg(not(miri))]
        unsafe extern "C" {
            #[link_name = concat!("tau_weak_", stringify!($name))]
            safe static $name: Option<extern "C" fn($($argument),*) $(-> $result)?>;
        }
        #[cfg(miri)]
        #[allow(non_upper_case_globals)]
        static $name: Option<extern "C" fn($($argument),*) $(-> $result)?> = None;
    )*};
}
