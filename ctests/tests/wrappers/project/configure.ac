AC_INIT([program], [1])
AC_PROG_CC
AC_PROG_CPP
AC_CHECK_SIZEOF([int])
AC_CHECK_FUNCS([malloc no_such_function])
AC_CONFIG_FILES([settings.mk])
AC_OUTPUT
