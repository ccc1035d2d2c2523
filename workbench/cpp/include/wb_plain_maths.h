// Leaves Bessel functions and their like out of <cmath>. GNU's library instantiates them all, even in a build that calls none.
#pragma once
#include <cstddef>

#ifdef __GLIBCXX__
#define _GLIBCXX_BITS_SPECFUN_H
// They would have brought these.
#include <bits/stl_algobase.h>
#include <limits>
#endif
