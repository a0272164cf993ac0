/* The exported calls that lend memory for input. */
#include "sched/decoder.h"
#include "util/error.h"

#include <stdlib.h>

/* A receipt lies just before the borrowed memory, and its size keeps that aligned. */
typedef struct receipt {
    _Alignas(ODCT_OUTPUT_ALIGNMENT) odct_decoder *decoder;
    odct_block *block; /* NULL if the decoder was inherited, and the memory is from malloc(). */
} receipt;

odct_status odct_borrow(odct_decoder *decoder, size_t size, void **memory, odct_error *error)
{
    if (memory)
        *memory = NULL;
    if (!decoder || !memory)
        return ODCT_FAIL(error, ODCT_ERR_ARGUMENT, "give a decoder, and a place for the address");
    if (size > SIZE_MAX / 2)
        return ODCT_NO_MEMORY(error);
    const size_t whole = (size / sizeof(receipt) + 2) * sizeof(receipt);
    const odct_loan loan =
        odct_decoder_is_inherited(decoder)
            ? (odct_loan){aligned_alloc(sizeof(receipt), whole), NULL}
            : odct_lend(&decoder->lenders[ODCT_FOR_BORROWERS], odct_decoder_engine(decoder), whole);
    if (!loan.bytes)
        return ODCT_NO_MEMORY(error);
    receipt *own = (receipt *)loan.bytes;
    *own = (receipt){decoder, loan.block};
    decoder->references += loan.block != NULL;
    *memory = own + 1;
    return ODCT_OK;
}

void odct_give_back(void *memory)
{
    if (!memory)
        return;
    const receipt own = ((receipt *)memory)[-1];
    if (!own.block) {
        free((receipt *)memory - 1);
    } else if (!odct_decoder_is_inherited(own.decoder)) {
        odct_block_release(own.block);
        odct_decoder_unref(own.decoder);
    }
}
