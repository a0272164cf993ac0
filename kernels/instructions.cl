/* Operations that NVIDIA's devices do in an instruction or two, which their compiler does not find
 * in OpenCL C. With ODCT_PTX they are written in PTX, and otherwise plainly, to the same bits.
 * `octodct selftest` on such a device is what tests the former. */

#define INLINE static inline __attribute__((always_inline))

/* In this order, NVIDIA's devices take one instruction. The bounds are vectors because Oclgrind
 * misreads scalar ones. */
#define CLAMP_UP_TO(type, value, top) max(min(value, (type)(top)), (type)0)
#define CLAMP_TO_BYTE(type, value) CLAMP_UP_TO(type, value, 255)

/* The 32 bits from bit `shift % 32` of two words on, counting from the top. */
INLINE uint bits_from(uint high, uint low, uint shift)
{
#ifdef ODCT_PTX
    uint bits;
    __asm__("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(bits) : "r"(low), "r"(high), "r"(shift));
    return bits;
#else
    return upsample(high, low) << (shift & 31) >> 32;
#endif
}

/* Byte `number` of a word, counting from the lowest. */
INLINE int byte_of(uint word, uint number)
{
#ifdef ODCT_PTX
    int byte;
    __asm__("prmt.b32 %0, %1, 0, %2;" : "=r"(byte) : "r"(word), "r"(0x4440 + number));
    return byte;
#else
    return word >> 8 * number & 255;
#endif
}

/* The low halves of two words in one. */
INLINE uint pack_halves(uint low, uint high)
{
#ifdef ODCT_PTX
    uint both;
    __asm__("prmt.b32 %0, %1, %2, 0x5410;" : "=r"(both) : "r"(low), "r"(high));
    return both;
#else
    return (low & 0xFFFF) | high << 16;
#endif
}

INLINE uint pack_bytes(int4 bytes)
{
    return (uint)(bytes.x + 256 * bytes.y) + 65536 * (uint)(bytes.z + 256 * bytes.w);
}

/* pack_bytes() of the values clamped to 0 to 255. */
INLINE uint pack_clamped(int4 values)
{
#ifdef ODCT_PTX
    uint upper, all;
    __asm__("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(values.w), "r"(values.z));
    __asm__("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
            : "=r"(all)
            : "r"(values.y), "r"(values.x), "r"(upper));
    return all;
#else
    return pack_bytes(CLAMP_TO_BYTE(int4, values));
#endif
}

/* `factor * value + sum`. A chain of these stays as it is written, where the compiler would
 * otherwise regroup its terms into more instructions. */
INLINE uint multiply_add(uint factor, uint value, uint sum)
{
#ifdef ODCT_PTX
    __asm__("mad.lo.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(value), "r"(factor));
    return sum;
#else
    return factor * value + sum;
#endif
}
