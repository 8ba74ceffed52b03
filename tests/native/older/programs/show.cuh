// The .txt beside each program is what it printed on an H100, linked against CUDA 11.8's runtime.
#pragma once
#include "../../../cudart/programs/show.cuh"
