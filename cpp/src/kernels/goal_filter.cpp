#include "simd/lanes.hpp"
