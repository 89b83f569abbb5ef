// The OpenCL C built-ins that the kernels use, for Clang's NVPTX target, which comes with none.
// The powers and logarithms take finite arguments, and are within a few units in the last place.
#include <opencl-c-base.h>

#define BUILTIN static inline __attribute__((overloadable, always_inline))

#define GLOBAL_ID(axis)                                                       \
  (__nvvm_read_ptx_sreg_ctaid_##axis() * __nvvm_read_ptx_sreg_ntid_##axis() + \
   __nvvm_read_ptx_sreg_tid_##axis())

BUILTIN size_t get_global_id(uint axis) {
  return (uint)(axis == 0 ? GLOBAL_ID(x) : axis == 1 ? GLOBAL_ID(y) : GLOBAL_ID(z));
}

BUILTIN size_t get_group_id(uint axis) {
  return (uint)(axis == 0   ? __nvvm_read_ptx_sreg_ctaid_x()
                : axis == 1 ? __nvvm_read_ptx_sreg_ctaid_y()
                            : __nvvm_read_ptx_sreg_ctaid_z());
}

// Groups that ask have one axis.
BUILTIN size_t get_local_id(uint axis) { return (uint)__nvvm_read_ptx_sreg_tid_x(); }
#define barrier(fences) __syncthreads()

#define convert_float2(value) __builtin_convertvector(value, float2)
#define convert_float4(value) __builtin_convertvector(value, float4)
#define convert_int2(value) __builtin_convertvector(value, int2)
#define convert_long2(value) __builtin_convertvector(value, long2)
#define convert_long4(value) __builtin_convertvector(value, long4)
#define convert_uchar4(value) __builtin_convertvector(value, uchar4)
#define convert_uint2(value) __builtin_convertvector(value, uint2)
#define convert_uint4(value) __builtin_convertvector(value, uint4)
#define convert_ulong4(value) __builtin_convertvector(value, ulong4)
#define convert_ushort4(value) __builtin_convertvector(value, ushort4)

#define ORDERED(Type)                                        \
  BUILTIN Type min(Type a, Type b) { return a < b ? a : b; } \
  BUILTIN Type max(Type a, Type b) { return a > b ? a : b; } \
  BUILTIN Type clamp(Type value, Type low, Type high) { return min(max(value, low), high); }

ORDERED(int)
ORDERED(uint)
ORDERED(int2)
ORDERED(long2)

BUILTIN float copysign(float size, float sign) { return __builtin_copysignf(size, sign); }
BUILTIN float fabs(float x) { return __builtin_fabsf(x); }
BUILTIN float floor(float x) { return __builtin_floorf(x); }
BUILTIN float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
BUILTIN float fmax(float a, float b) { return __builtin_fmaxf(a, b); }
BUILTIN float fmin(float a, float b) { return __builtin_fminf(a, b); }
BUILTIN float rint(float x) { return __builtin_rintf(x); }
BUILTIN float sqrt(float x) { return __builtin_sqrtf(x); }
BUILTIN float clamp(float x, float low, float high) { return fmin(fmax(x, low), high); }

BUILTIN float2 fabs(float2 v) { return (float2)(fabs(v.x), fabs(v.y)); }
BUILTIN float4 floor(float4 v) { return (float4)(floor(v.x), floor(v.y), floor(v.z), floor(v.w)); }
BUILTIN float4 fmax(float4 v, float b) {
  return (float4)(fmax(v.x, b), fmax(v.y, b), fmax(v.z, b), fmax(v.w, b));
}
BUILTIN float4 fmin(float4 v, float b) {
  return (float4)(fmin(v.x, b), fmin(v.y, b), fmin(v.z, b), fmin(v.w, b));
}

BUILTIN float4 fma(float4 a, float4 b, float4 c) {
  return (float4)(fma(a.x, b.x, c.x), fma(a.y, b.y, c.y), fma(a.z, b.z, c.z), fma(a.w, b.w, c.w));
}

BUILTIN float4 fmax(float4 a, float4 b) { return __builtin_elementwise_max(a, b); }
BUILTIN float4 fmin(float4 a, float4 b) { return __builtin_elementwise_min(a, b); }

// One instruction each, good to two units. Next to 1 the logarithm has an absolute error of 2^-22
// instead, which is as good for raising to a power.
#define APPROXIMATE(name, function)                                              \
  BUILTIN float4 name(float4 v) {                                                \
    return (float4)(function(v.x), function(v.y), function(v.z), function(v.w)); \
  }
#define RECIPROCAL(x) __nvvm_div_approx_ftz_f(1, x)
APPROXIMATE(exp2, __nvvm_ex2_approx_ftz_f)
APPROXIMATE(log2, __nvvm_lg2_approx_ftz_f)
APPROXIMATE(native_recip, RECIPROCAL)
APPROXIMATE(native_sqrt, __nvvm_sqrt_approx_ftz_f)

// 2 to the power of a * b + rest. The hardware's power is good to two units, but a rounded exponent
// is not: so the product's whole part is taken out before it is rounded.
BUILTIN float exp2_of_product(float a, float b, float rest) {
  const float whole = rint(a * b);
  return __nvvm_ex2_approx_f(fma(a, b, -whole) + rest) * __nvvm_ex2_approx_f(whole);
}

// The natural logarithm of x / 2^exponent, which is brought close to 1, for x > 0. The hardware's
// logarithm has a fixed absolute error, and so no correct digit next to 1.
BUILTIN float log_of_mantissa(float x, float* exponent) {
  const bool subnormal = x < FLT_MIN;
  const int bits = as_int(subnormal ? x * 0x1p24f : x);
  const int shift = (bits - as_int(M_SQRT1_2_F)) >> 23;
  *exponent = shift - (subnormal ? 24 : 0);
  const float mantissa = as_float(bits - shift * (1 << 23));
  // Twice the series of atanh(s).
  const float s = (mantissa - 1) / (mantissa + 1);
  const float q = s * s;
  return 2 * fma(s * q, 1.0f / 3 + q * (1.0f / 5 + q * (1.0f / 7 + q * (1.0f / 9))), s);
}

// The small factors are what a float drops of log2(e) and of log2(10).
BUILTIN float exp(float x) { return exp2_of_product(x, M_LOG2E_F, x * 1.925963e-8f); }
BUILTIN float exp10(float x) { return exp2_of_product(x, 3.32192802f, x * 7.059537e-8f); }

BUILTIN float log(float x) {
  if (x <= 0) return x == 0 ? -INFINITY : NAN;
  float exponent;
  const float rest = log_of_mantissa(x, &exponent);
  return fma(exponent, M_LN2_F, rest);
}

BUILTIN float log10(float x) { return log(x) * M_LOG10E_F; }

// For y > 0.
BUILTIN float pow(float x, float y) {
  if (x <= 0) return x == 0 ? 0 : NAN;
  float exponent;
  const float rest = log_of_mantissa(x, &exponent);
  return exp2_of_product(y, exponent, y * (rest * M_LOG2E_F));
}

BUILTIN float expm1(float x) {
  if (fabs(x) > 0.5f) return exp(x) - 1;
  float series = 0;
  for (int n = 9; n > 1; --n) series = (1 + series) * (x * (1.0f / n));
  return fma(x, series, x);
}

// The quotient makes up for what the sum has rounded away.
BUILTIN float log1p(float x) {
  const float sum = 1 + x;
  return sum == 1 ? x : log(sum) * (x / (sum - 1));
}

BUILTIN void prefetch(global const uchar* bytes, size_t count) {
  __asm__ volatile("prefetch.global.L2 [%0];" ::"l"(bytes));
}

BUILTIN uchar4 vload4(size_t index, global const uchar* bytes) {
  bytes += 4 * index;
  return (uchar4)(bytes[0], bytes[1], bytes[2], bytes[3]);
}

BUILTIN void vstore4(uchar4 value, size_t index, global uchar* bytes) {
  for (int i = 0; i < 4; ++i) bytes[4 * index + i] = value[i];
}

BUILTIN void vstore_half(float value, size_t index, global half* halves) {
  __builtin_store_halff(value, halves + index);
}

BUILTIN void vstore_half4(float4 values, size_t index, half* halves) {
  for (int i = 0; i < 4; ++i) __builtin_store_halff(values[i], halves + 4 * index + i);
}
