/* This header brings in the x86 intrinsics, whatever instruction set the file is compiled for. */
#ifndef KARST_MATH_X86_H
#define KARST_MATH_X86_H

#include "core/math/platform.h"

#if KARST_X86
#include <immintrin.h>
#endif

/* For its MSVC target, clang before 19 leaves out those beyond the command line's. */
#if KARST_X86 && KARST_GNU && defined(_MSC_VER)
// clang-format off
#include <tmmintrin.h>
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <avx512fintrin.h>
#include <avx512bwintrin.h>
// clang-format on
#endif

#endif
