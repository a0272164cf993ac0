/* The JPEG files that fuzzing starts from. */
#include "targets.h"

#include <stdlib.h>

#include "jpeg/tiff.h"
#include "tools/diagnostics/support.h"

enum { MAX_SIDE = 24, OPTION_BYTES = 30 };

#define RDF "xmlns:r='http://www.w3.org/1999/02/22-rdf-syntax-ns#'"
#define GUID "0123456789ABCDEF0123456789ABCDEF"

#define SEGMENT(code, body)                                                                        \
    {                                                                                              \
        code, sizeof(body) - 1, body                                                               \
    }

static void write_metadata(FILE *stream)
{
    static const struct {
        uint8_t code;
        size_t size;
        const char *body;
    } segments[] = {
        /* clang-format off */
        SEGMENT(0xE1, "Exif\0\0II*\0\10\0\0\0\3\0"
                      "\22\1\3\0\1\0\0\0\6\0\0\0"            /* An orientation, */
                      "\151\207\4\0\1\0\0\0\62\0\0\0"        /* two pointers, */
                      "\45\210\4\0\1\0\0\0\120\0\0\0\142\0\0\0"),
        SEGMENT(0xE1, "Exif\0\0\2\0"
                      "\174\222\7\0\10\0\0\0\164\0\0\0"      /* a maker's note, */
                      "\2\240\4\0\1\0\0\0\11\0\0\0\0\0\0\0"  /* a width, */
                      "\1\0\2\0\5\0\1\0\0\0\164\0\0\0\0\0\0\0" /* a latitude */
                      "\1\0\1\2\4\0\1\0\0\0\164\0\0\0\0\0\0\0" /* and a preview. */
                      "contents"),
        SEGMENT(0xE1, "http://ns.adobe.com/xap/1.0/\0<?x?><r:RDF " RDF " GPS='1' "
                      "xmlns:n='http://ns.adobe.com/xmp/note/' n:HasExtendedXMP='" GUID "'>"
                      "<!-- --><Lat><b/>x</Lat><![CDATA[y]]></r:RDF>"),
        SEGMENT(0xE1, "http://ns.adobe.com/xmp/extension/\0" GUID "\0\0\0\215\0\0\0\0"
                      "<r:RDF " RDF " xmlns:t='http://ns.adobe.com/tiff/1.0/'>"
                      "<t:Orientation>3</t:Orientation></r:RDF>"),
        SEGMENT(0xED, "Photoshop 3.0\0" "8BIM\4\4\0\0\0\0\0\14\34\2\132\0\1a\34\2\5\0\1b"),
        SEGMENT(0xED, "Photoshop 3.0\0" "8BIM\7\320\0\0\0\0\0\32\0\1a knot of three points. "),
        SEGMENT(0xE1, "http://ns.adobe.com/xap/1.0/\0<r:RDF " RDF " a:x='.5' i:Length='9' "
                      "xmlns:a='http://ns.adobe.com/xmp/sType/Area#' m:Rectangle='0,0,1,1e0' "
                      "xmlns:i='http://ns.google.com/photos/1.0/container/item/' "
                      "xmlns:m='http://ns.microsoft.com/photo/1.2/'><a:w>1</a:w></r:RDF>"),
        SEGMENT(0xE1, "http://ns.adobe.com/xap/1.0/\0<r:RDF " RDF " t:XResolution='72/1' "
                      "xmlns:t='http://ns.adobe.com/tiff/1.0/' p:CroppedAreaLeftPixels='7' "
                      "xmlns:p='http://ns.google.com/photos/1.0/panorama/' d:w='9' r:about='x' "
                      "xmlns:d='http://ns.adobe.com/xap/1.0/sType/Dimensions#'><t:Artist>a</t:Artist>"
                      "<t:YResolution >1</t:YResolution ><t:ImageWidth>1</t:ImageWidth></r:RDF>"),
        SEGMENT(0xED, "Photoshop 3.0\0" "8BIM\3\355\0\0\0\0\0\20two resolutions."),
        SEGMENT(0xE0, "JFXX\0\20\377\330\377\333\0\2\377\332\0\2\377\331"),
        SEGMENT(0xFE, "a comment"),
        /* clang-format on */
    };
    for (size_t i = 0; i < sizeof segments / sizeof *segments; i++) {
        const size_t length = segments[i].size + 2;
        fwrite((uint8_t[]){0xFF, segments[i].code, (uint8_t)(length >> 8), (uint8_t)length}, 1, 4,
               stream);
        fwrite(segments[i].body, 1, segments[i].size, stream);
    }
}

/* A camera's block, whose directories lie where they should. */
static void write_camera_exif(FILE *stream)
{
    /* clang-format off */
    static const char segment[] = "\377\341\0\324Exif\0\0II*\0\10\0\0\0"
        "\3\0" "\32\1\4\0\1\0\0\0\1\0\0\0" "\33\1\4\0\1\0\0\0\2\0\0\0" /* Resolutions, */
        "\151\207\4\0\1\0\0\0\62\0\0\0" "\206\0\0\0"
        "\5\0" "\24\222\3\0\4\0\0\0\244\0\0\0"                            /* a subject, */
        "\174\222\7\0\30\0\0\0\254\0\0\0"                               /* a maker's note, */
        "\1\240\3\0\1\0\0\0\377\377\0\0" "\2\240\3\0\1\0\0\0\11\0\0\0"
        "\5\240\4\0\1\0\0\0\164\0\0\0" "\0\0\0\0"
        "\1\0" "\1\0\2\0\4\0\0\0R03\0" "\0\0\0\0"                          /* Adobe RGB */
        "\2\0" "\1\2\4\0\1\0\0\0\270\0\0\0" "\2\2\4\0\1\0\0\0\14\0\0\0"  /* and a thumbnail. */
        "\0\0\0\0" "\2\0\2\0\1\0\1\0" "a maker note"
        "\377\330\377\333\0\2\377\332\0\2\377\331" "padding.";
    /* clang-format on */
    fwrite(segment, 1, sizeof segment - 1, stream);
}

/* What phones and AFCP put at the very end, with offsets from the start of the file. */
static void write_trailer(FILE *stream, bool is_afcp)
{
    uint8_t afcp[] = "AXS*\1\0\1\0\0\0\0\0IPTC\0\0\0\0fromAXS*from\0\0\0\0";
    uint8_t sound[] = "....ftypQDIOfour....fromtill....QDIOBS";
    const uint32_t start = (uint32_t)ftell(stream);
    odct_put_number(afcp + 20, start, 4, false);
    odct_put_number(afcp + 28, start, 4, false);
    odct_put_number(sound + 20, start, 4, false);
    odct_put_number(sound + 24, start, 4, false);
    fwrite(is_afcp ? afcp : sound, 1, (is_afcp ? sizeof afcp : sizeof sound) - 1, stream);
}

/* An MPF segment that lists a copy of the file `plain`, whose rest follows it, as a preview. */
static void write_index(FILE *stream, image_file plain)
{
    uint8_t segment[] = "\xFF\xE2\0\100MPF\0II*\0\10\0\0\0\1\0\2\260\7\0\40\0\0\0\32\0\0\0\0\0\0\0"
                        "\0\0\3\0size\0\0\0\0\0\0\0\0"
                        "\1\0\1\0sizefrom\0\0\0"; /* With the closing zero. */
    odct_put_number(segment + sizeof segment - 12, (uint32_t)plain.size, 4, false);
    odct_put_number(segment + sizeof segment - 8, (uint32_t)(sizeof segment - 8 + plain.size - 2),
                    4, false);
    fwrite(segment, 1, sizeof segment, stream);
}

/* A generated file with an ICC profile in two chunks, a second image or other metadata, and bytes
 * after its end for the options. */
void write_jpeg_seed(FILE *stream, uint64_t seed)
{
    static const char chunks[] = "\xFF\xE2\0\22ICC_PROFILE\0\2\2cd\xFF\xE2\0\22ICC_PROFILE\0\1\2ab";
    const image_spec spec = seed % 7 == 5   ? random_12_bit_spec(seed, MAX_SIDE)
                            : seed % 7 == 6 ? random_lossless_spec(seed, MAX_SIDE)
                                            : random_spec(seed, MAX_SIDE);
    const image_file plain = need_jpeg(&spec);
    fwrite(plain.data, 1, 2, stream);
    fwrite(chunks, 1, seed % 4 ? 0 : sizeof chunks - 1, stream);
    if (seed % 2)
        write_metadata(stream);
    else if (seed % 8)
        write_camera_exif(stream);
    if (seed % 3 == 0)
        write_index(stream, plain);
    fwrite(plain.data + 2, 1, plain.size - 2, stream);
    fwrite(plain.data, 1, seed % 3 ? 0 : plain.size, stream);
    rng random = {seed};
    for (int i = 0; i < OPTION_BYTES; i++)
        fputc((int)rng_between(&random, 0, i < OPTION_BYTES / 2 ? 140 : 255), stream);
    if (seed % 5 == 0)
        write_trailer(stream, seed % 2);
    free(plain.data);
}
