/* The MD5 digest, by the steps of RFC 1321, section 3. */
#include "jpeg/md5.h"

#include <math.h>
#include <string.h>

enum { BLOCK_SIZE = 64, STEPS = 64, LENGTH_SIZE = 8 };

static void add_block(uint32_t state[4], const uint32_t sines[STEPS], const uint8_t *block)
{
    static const uint8_t rotations[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    /* Each round takes the 16 words in an order of its own. */
    static const uint8_t first_words[4] = {0, 1, 5, 0}, strides[4] = {1, 5, 3, 7};
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    for (size_t step = 0; step < STEPS; step++) {
        const size_t round = step / 16;
        const uint32_t mixes[4] = {(b & c) | (~b & d), (b & d) | (c & ~d), b ^ c ^ d, c ^ (b | ~d)};
        const uint8_t *bytes = block + 4 * ((first_words[round] + strides[round] * step) % 16);
        const uint32_t word = bytes[0] | (uint32_t)bytes[1] << 8 | (uint32_t)bytes[2] << 16 |
                              (uint32_t)bytes[3] << 24;
        const uint32_t sum = a + mixes[round] + word + sines[step];
        const uint32_t rotation = rotations[round][step % 4];
        a = d;
        d = c;
        c = b;
        b += sum << rotation | sum >> (32 - rotation);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

void odct_md5(const uint8_t *data, size_t size, uint8_t digest[ODCT_MD5_SIZE])
{
    uint32_t state[4] = {0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476}, sines[STEPS];
    for (int step = 0; step < STEPS; step++)
        sines[step] = (uint32_t)ldexp(fabs(sin(step + 1)), 32);
    const size_t rest = size % BLOCK_SIZE;
    for (size_t done = 0; done < size - rest; done += BLOCK_SIZE)
        add_block(state, sines, data + done);

    uint8_t tail[2 * BLOCK_SIZE] = {0};
    const size_t tail_size = rest < BLOCK_SIZE - LENGTH_SIZE ? BLOCK_SIZE : sizeof tail;
    memcpy(tail, data + size - rest, rest);
    tail[rest] = 0x80;
    for (size_t i = 0; i < LENGTH_SIZE; i++)
        tail[tail_size - LENGTH_SIZE + i] = (uint8_t)(8 * (uint64_t)size >> 8 * i);
    for (size_t done = 0; done < tail_size; done += BLOCK_SIZE)
        add_block(state, sines, tail + done);
    for (size_t i = 0; i < ODCT_MD5_SIZE; i++)
        digest[i] = (uint8_t)(state[i / 4] >> 8 * (i % 4));
}
