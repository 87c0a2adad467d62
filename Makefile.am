SUBDIRS = . po

AM_CPPFLAGS = -I$(top_srcdir)/src -include config.h $(DEPS_CFLAGS) \
	-DPKGDATADIR='"$(pkgdatadir)"' -DLOCALEDIR='"$(localedir)"'
# Contraction is off so that the compiler cannot round one sum in two ways.
AM_CFLAGS = -std=gnu11 -pthread -ffp-contract=off $(WERROR) -Wall -Wextra -Wshadow -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes -Wformat-security -Wwrite-strings \
	-Wno-missing-field-initializers

bin_PROGRAMS = mochi
mochi_SOURCES = src/main.c
noinst_LIBRARIES = src/libmochi.a
include src/sources.am

# An instruction set gets a library of its own, so that its flags reach no other code.
if HAVE_AVX2
noinst_LIBRARIES += src/libavx2.a
src_libavx2_a_SOURCES = src/kernel/avx2.c
src_libavx2_a_CFLAGS = $(AM_CFLAGS) -mavx2 -mfma -mf16c
endif

LDADD = $(noinst_LIBRARIES) $(DEPS_LIBS) $(LIBINTL)
