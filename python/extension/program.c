/* Runs the programs of _program.py, which turn an image's size and random numbers into its steps.
 *
 * Registers are doubles, and the first two hold the image's current width and height. Each
 * instruction rounds once, as Python does, so a peer's formula gives the peer's bits. Jumps only go
 * forward. The builder is trusted for all indices, and has counted the draws and the steps. */
#include "core.h"

#include <math.h>
#include <string.h>

/* Each sets the register `to` from the registers `a` and `b`. */
#define ARITHMETIC(X)                                                                              \
    X(move, a)                                                                                     \
    X(add, a + b)                                                                                  \
    X(subtract, a - b)                                                                             \
    X(multiply, (a) * (b))                                                                         \
    X(divide, a / b)                                                                               \
    X(remainder, fmod(a, b))                                                                       \
    X(less, a < b)                                                                                 \
    X(least, a < b ? a : b)                                                                        \
    X(most, a > b ? a : b)                                                                         \
    X(floor, floor(a))                                                                             \
    X(trunc, trunc(a))                                                                             \
    X(round, round_to(a, b))                                                                       \
    X(single, (float)a)                                                                            \
    X(sqrt, sqrt(a))                                                                               \
    X(exp, exp(a))                                                                                 \
    X(log, log(a))                                                                                 \
    X(sin, sin(a))                                                                                 \
    X(cos, cos(a))                                                                                 \
    X(tan, tan(a))                                                                                 \
    X(atan, atan(a))                                                                               \
    X(draw, *draws++)                                                                              \
    X(draw_below, a > 1 ? floor(*draws++ * a) : 0)                                                 \
    X(entry, registers[at->b + (size_t)a])

/* Here `to` is the instruction to go on with, a step's template, or an offset in the last step. */
#define CONTROL(X)                                                                                 \
    X(jump_unless, ) X(skip, ) X(step, ) X(put_integer, ) X(put_long, ) X(put_double, )

#define AS_CODE(name, value) CODE_##name,
#define AS_NAME(name, value) #name " "
#define AS_CASE(name, value)                                                                       \
    case CODE_##name:                                                                              \
        registers[at->to] = (value);                                                               \
        break;

enum { ARITHMETIC(AS_CODE) CONTROL(AS_CODE) };
const char instruction_names[] = ARITHMETIC(AS_NAME) CONTROL(AS_NAME);

typedef struct instruction {
    uint32_t code, to, a, b;
} instruction;

typedef struct program {
    const instruction *first, *end;
    const char *templates; /* Steps with all the fields that are the same for every image. */
} program;

/* Python's round(): the nearest multiple of 1 / `scale`, by the exact product. */
static double round_to(double value, double scale)
{
    const double product = value * scale, nearest = nearbyint(product);
    const double lost = fabs(product - nearest) == 0.5 ? fma(value, scale, -product) : 0;
    return (lost == 0 ? nearest : lost > 0 ? ceil(product) : floor(product)) / scale;
}

/* A field of 32 bits may be signed or not. Beyond both ranges, the library refuses what it gets. */
static void put_integer(char *field, double value)
{
    const int fits = value >= INT32_MIN && value <= UINT32_MAX;
    const uint32_t bits = fits ? (uint32_t)(int64_t)value : INT32_MAX;
    memcpy(field, &bits, sizeof bits);
}

/* Returns the number of steps. `origins` gets the template of each. */
static uint32_t run(const program *code, double *registers, const double *draws, odct_step *steps,
                    uint32_t *origins)
{
    uint32_t count = 0;
    for (const instruction *next = code->first; next < code->end;) {
        const instruction *at = next++;
        const double a = registers[at->a], b = registers[at->b];
        switch (at->code) {
            ARITHMETIC(AS_CASE)
        case CODE_jump_unless:
            next = a != 0 ? next : code->first + at->to;
            break;
        case CODE_skip:
            next += (size_t)a;
            break;
        case CODE_step:
            origins[count] = at->to;
            memcpy(&steps[count++], code->templates + at->to * sizeof *steps, sizeof *steps);
            break;
        case CODE_put_integer:
            put_integer((char *)&steps[count - 1] + at->to, a);
            break;
        case CODE_put_long:
            memcpy((char *)&steps[count - 1] + at->to, &(uint64_t){(uint64_t)a}, sizeof(uint64_t));
            break;
        default:
            memcpy((char *)&steps[count - 1] + at->to, &a, sizeof a);
        }
    }
    return count;
}

static void *row_of(const Py_buffer *array, size_t row, size_t rows)
{
    return (char *)array->buf + (size_t)array->len / rows * row;
}

PyObject *core_run_program(PyObject *Py_UNUSED(module), PyObject *args)
{
    enum { CODE, TEMPLATES, REGISTERS, DRAWS, SIZES, COUNTS, STEPS, ORIGINS, ARRAYS };
    Py_buffer arrays[ARRAYS];
    if (!PyArg_ParseTuple(args, "y*y*w*y*w*w*w*w*", &arrays[CODE], &arrays[TEMPLATES],
                          &arrays[REGISTERS], &arrays[DRAWS], &arrays[SIZES], &arrays[COUNTS],
                          &arrays[STEPS], &arrays[ORIGINS]))
        return NULL;
    const instruction *first = arrays[CODE].buf;
    const program code = {first, first + (size_t)arrays[CODE].len / sizeof *first,
                          arrays[TEMPLATES].buf};
    double *registers = arrays[REGISTERS].buf, *size = arrays[SIZES].buf;
    uint32_t *counts = arrays[COUNTS].buf;
    const size_t images = (size_t)arrays[COUNTS].len / sizeof *counts;

    PyThreadState *thread = PyEval_SaveThread();
    for (size_t i = 0; i < images; i++, size += 2) {
        memcpy(registers, size, 2 * sizeof *size);
        counts[i] = run(&code, registers, row_of(&arrays[DRAWS], i, images),
                        row_of(&arrays[STEPS], i, images), row_of(&arrays[ORIGINS], i, images));
        memcpy(size, registers, 2 * sizeof *size);
    }
    PyEval_RestoreThread(thread);

    for (int i = 0; i < ARRAYS; i++)
        PyBuffer_Release(&arrays[i]);
    return Py_NewRef(Py_None);
}
