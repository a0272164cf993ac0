/* Joining, naming and merging extended XMP. */
#include "jpeg/extended_xmp.h"

#include "jpeg/md5.h"
#include "jpeg/properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RDF_ELEMENT "http://www.w3.org/1999/02/22-rdf-syntax-ns#" ODCT_XML_SEPARATOR "RDF"

/* Each declaration that is merged is compared with those before it, so their number is bounded. */
enum { MAX_DECLARATIONS = 256 };

/* A segment has the GUID, the size of the whole, and where its part starts. */
typedef struct chunk {
    uint32_t total, offset;
    odct_bytes part;
} chunk;

static bool next_chunk(odct_bytes *rest, const char *guid, chunk *found)
{
    odct_marker marker;
    for (odct_bytes body; rest->size && odct_next_header_marker(rest, &marker);) {
        if (!odct_is_labelled(&marker, 1, ODCT_EXTENDED_XMP_LABEL, sizeof ODCT_EXTENDED_XMP_LABEL,
                              &body) ||
            body.size < ODCT_GUID_SIZE + 8 || memcmp(body.data, guid, ODCT_GUID_SIZE) != 0)
            continue;
        const uint8_t *numbers = body.data + ODCT_GUID_SIZE;
        *found = (chunk){odct_big_endian32(numbers), odct_big_endian32(numbers + 4),
                         odct_bytes_between(numbers + 8, body.data + body.size)};
        return true;
    }
    return false;
}

bool odct_extended_xmp_join(const odct_header *header, uint8_t **packet, size_t *size)
{
    *packet = NULL;
    *size = 0;
    odct_xml_value guid;
    if (odct_xml_find(header->xmp, ODCT_XMP_EXTENSION_GUID, &guid) == ODCT_ERR_MEMORY)
        return false;
    if (guid.length != ODCT_GUID_SIZE)
        return true;

    size_t total = 0, present = 0;
    chunk each;
    for (odct_bytes rest = header->file; next_chunk(&rest, guid.text, &each);) {
        total = each.total;
        present += each.part.size;
    }
    if (!total || total > present)
        return true;
    *packet = calloc(total, 1); /* A gap leaves zeros, which make the packet malformed. */
    if (!*packet)
        return false;
    *size = total;
    for (odct_bytes rest = header->file; next_chunk(&rest, guid.text, &each);)
        if ((uint64_t)each.offset + each.part.size <= total)
            memcpy(*packet + each.offset, each.part.data, each.part.size);
    return true;
}

odct_extended_xmp odct_extended_xmp_of(odct_bytes packet)
{
    odct_extended_xmp extension = {.packet = packet};
    uint8_t digest[ODCT_MD5_SIZE];
    odct_md5(packet.data, packet.size, digest);
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(extension.guid + 2 * i, 3, "%02X", digest[i]);
    return extension;
}

/* The tags around a packet's descriptions. */
typedef struct outline {
    odct_bytes root, rdf_start, rdf_end;
} outline;

static void outline_start(void *context, const char *name, const char **attributes, odct_bytes tag)
{
    (void)attributes;
    outline *found = context;
    if (!found->root.data)
        found->root = tag;
    if (!found->rdf_start.data && !strcmp(name, RDF_ELEMENT))
        found->rdf_start = tag;
}

static void outline_end(void *context, const char *name, odct_bytes tag)
{
    outline *found = context;
    if (!strcmp(name, RDF_ELEMENT))
        found->rdf_end = tag;
}

static odct_status read_outline(odct_bytes packet, outline *found)
{
    static const odct_xml_visitor visitor = {outline_start, outline_end, NULL, NULL};
    *found = (outline){0};
    const odct_status status = odct_xml_walk(packet, &visitor, found);
    return status == ODCT_OK && !found->rdf_end.size ? ODCT_ERR_CORRUPT : status;
}

static uint8_t *append(uint8_t *to, const uint8_t *start, const uint8_t *end)
{
    return (uint8_t *)memcpy(to, start, (size_t)(end - start)) + (end - start);
}

static bool has_attribute(odct_bytes tag, odct_bytes name)
{
    for (odct_xml_attribute each; odct_xml_next_attribute(&tag, &each);)
        if (each.name.size == name.size && !memcmp(each.name.data, name.data, name.size))
            return true;
    return false;
}

/* Adds the declarations of `from` that it lacks to the open tag from `tag` to `end`. */
static uint8_t *add_declarations(const uint8_t *tag, uint8_t *end, odct_bytes from)
{
    odct_xml_attribute each;
    for (int i = 0; i < MAX_DECLARATIONS && odct_xml_next_attribute(&from, &each); i++)
        if (each.is_declaration && !has_attribute(odct_bytes_between(tag, end), each.name))
            end = append(end, each.whole.data, each.whole.data + each.whole.size);
    return end;
}

/* The extension's descriptions go after those of the main packet. */
size_t odct_extended_xmp_merge(odct_bytes packet, odct_bytes extension, uint8_t *to)
{
    outline ours, theirs;
    odct_status status = read_outline(packet, &ours);
    if (status == ODCT_OK)
        status = read_outline(extension, &theirs);
    if (status != ODCT_OK)
        return status == ODCT_ERR_MEMORY ? SIZE_MAX : 0;

    const uint8_t *bracket = ours.rdf_start.data + ours.rdf_start.size - 1;
    const uint8_t *tag = to + (ours.rdf_start.data - packet.data);
    uint8_t *end = append(to, packet.data, bracket);
    end = add_declarations(tag, end, theirs.rdf_start);
    end = add_declarations(tag, end, theirs.root);
    end = append(end, bracket, ours.rdf_end.data);
    end = append(end, theirs.rdf_start.data + theirs.rdf_start.size, theirs.rdf_end.data);
    end = append(end, ours.rdf_end.data, packet.data + packet.size);
    status = read_outline(odct_bytes_between(to, end), &ours);
    if (status != ODCT_OK)
        return status == ODCT_ERR_MEMORY ? SIZE_MAX : 0;
    return (size_t)(end - to);
}
