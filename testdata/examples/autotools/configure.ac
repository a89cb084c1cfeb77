AC_INIT([shop], [1.4.2])
AM_INIT_AUTOMAKE([foreign -Wno-portability])

AC_ARG_WITH([domain],
  [AS_HELP_STRING([--with-domain=NAME], [the domain that the shop is served under])],
  [DOMAIN=$withval], [DOMAIN=shop.example])
AC_SUBST([DOMAIN])

AC_CHECK_PROGS([JSONNET], [jsonnet])
AC_CHECK_PROGS([JQ], [jq])
AS_IF([test -z "$JSONNET" || test -z "$JQ"], [AC_MSG_ERROR([jsonnet and jq are needed])])

AC_CONFIG_FILES([Makefile apps/web/Makefile apps/web/settings.yaml])
AC_OUTPUT
