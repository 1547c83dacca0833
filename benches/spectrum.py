"""Programs that work out a 256-point power spectrum: ours, and CMSIS-DSP's."""

from pathlib import Path

import numpy as np
from board import M0, Cost, Program, measure, of_c, of_rust
from common import ROOT

ROWS = np.random.default_rng(0).integers(-9000, 9000, (4, 256)).astype(np.int16)
#: One band of all the bins, which no compiler may know.
RUST_WHOLE = """#[unsafe(no_mangle)]
    pub extern "C" fn bench_predict(x: &[[i16; 256]; 1]) -> u32 {
        let plan = core::hint::black_box(&[0, 16, 0, 127]);
        let mut row = [0];
        infer::generated::shape_features::<_, 256, 1, 0x10000, 128>(x, 0, plan, &mut row);
        row[0] as u32
    }"""
C_RUNTIME = """
    unsigned char of_features[] = {0, 16, 0, 127};
    enum { of_window_length = 256, of_inputs = 1, of_channels = 1, of_sample_type = 2 };
    enum { of_peers = 0, of_has_magnitudes = 0 };
    #define TREELET_GET(m, field) of_##field
    #define TREELET_USED 0x10000u
    #define TREELET_STORED int16_t
    #define TREELET_FRAME_ROOM 256
    #include "treelet_shape.h"
"""
C_WHOLE = """uint32_t bench_predict(const void *x) {
        int32_t power;
        treelet_measure_shapes(0, x, &power);
        return power;
    }"""
C_FFT = """uint32_t bench_predict(int16_t *x) {
        treelet_transform(x, 128);
        return treelet_power(x, 128, 0, 127);
    }"""
CMSIS_START = """#include "arm_math.h"
    uint32_t bench_predict(q15_t *x) {
        q15_t bins[512];
        arm_rfft_instance_q15 fft;
        arm_rfft_init_256_q15(&fft, 0, 1);
"""
CMSIS_FFT = "arm_rfft_q15(&fft, x, bins); return bins[10]; }"
#: As ours, it takes the mean off, scales the samples to fill their bits, and tapers them.
CMSIS_WHOLE = """static const q15_t hann[256] = {1};
        q15_t mean, peak;
        int8_t shift = 0;
        arm_mean_q15(x, 256, &mean);
        arm_offset_q15(x, -mean, x, 256);
        arm_absmax_no_idx_q15(x, 256, &peak);
        while (peak << shift < 16384 && shift < 15) shift++;
        arm_shift_q15(x, shift, x, 256);
        arm_mult_q15(x, hann, x, 256);
        arm_rfft_q15(&fft, x, bins);
        arm_cmplx_mag_squared_q15(bins, x, 128);
        return x[10];
    }"""
CMSIS_FILES = [
    *["rfft_q15", "rfft_init_q15", "cfft_q15", "cfft_init_q15", "cfft_radix4_q15", "bitreversal"],
    *["bitreversal2", "common_tables", "const_structs", "shift_q15", "mean_q15", "offset_q15"],
    *["absmax_no_idx_q15", "mult_q15", "cmplx_mag_squared_q15"],
]


def ours() -> dict[str, Cost]:
    def in_c(source: str) -> Path:
        return of_c(M0, "s", C_RUNTIME + source, f"-I{ROOT / 'infer/c'}")

    code = {
        "FFT and powers, C": in_c(C_FFT),
        "whole, C": in_c(C_WHOLE),
        "whole, Rust": of_rust(M0, "s", RUST_WHOLE),
    }
    return {name: measure(Program(M0, [path]), ROWS) for name, path in code.items()}


def cmsis(source: Path) -> dict[str, Cost]:
    """`source` is a folder with CMSIS-DSP's `Include` and `Source`."""
    # That macro is its switch for a build without CMSIS-Core, which has nothing for a Cortex-M0.
    flags = ["-D__GNUC_PYTHON__", f"-I{source}/Include", f"-I{source}/PrivateInclude"]
    files = [next(source.glob(f"Source/*/arm_{name}.c")) for name in CMSIS_FILES]
    library = [of_c(M0, "s", file.read_text(), *flags) for file in files]
    return {
        name: measure(Program(M0, [of_c(M0, "s", CMSIS_START + rest, *flags), *library]), ROWS)
        for name, rest in [("FFT alone", CMSIS_FFT), ("whole", CMSIS_WHOLE)]
    }
