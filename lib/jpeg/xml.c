/* The only caller of expat. It reports where each tag lies, so that a packet can be edited by
 * cutting, and all else stays as it was written. */
#include "jpeg/xml.h"

#include <expat.h>
#include <limits.h>
#include <string.h>

/* expat keeps some hundred bytes for each open element and for each attribute of a tag. */
enum { MAX_URI = 512, MAX_DEPTH = 1 << 12, MAX_ATTRIBUTES = 1 << 16 };

static const char blanks[] = " \t\r\n";

typedef struct walk {
    XML_Parser parser;
    odct_bytes packet;
    const odct_xml_visitor *visitor;
    void *context;
    size_t depth;
} walk;

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte && strchr(set, byte);
}

static const uint8_t *skip_all(const uint8_t *at, const uint8_t *end, const char *set)
{
    while (at < end && is_one_of(*at, set))
        at++;
    return at;
}

static const uint8_t *skip_to(const uint8_t *at, const uint8_t *end, const char *set)
{
    while (at < end && !is_one_of(*at, set))
        at++;
    return at;
}

static odct_bytes current_source(const walk *w)
{
    return (odct_bytes){w->packet.data + XML_GetCurrentByteIndex(w->parser),
                        (size_t)XML_GetCurrentByteCount(w->parser)};
}

static void XMLCALL on_start(void *data, const char *name, const char **attributes)
{
    walk *w = data;
    if (w->visitor->start)
        w->visitor->start(w->context, name, attributes, current_source(w));
    if (++w->depth > MAX_DEPTH)
        XML_StopParser(w->parser, XML_FALSE);
}

static void XMLCALL on_end(void *data, const char *name)
{
    walk *w = data;
    w->depth--;
    if (w->visitor->end)
        w->visitor->end(w->context, name, current_source(w));
}

static void XMLCALL on_text(void *data, const char *text, int length)
{
    const walk *w = data;
    if (w->visitor->text)
        w->visitor->text(w->context, (odct_bytes){(const uint8_t *)text, (size_t)length});
}

static void XMLCALL on_comment(void *data, const char *text)
{
    (void)text;
    const walk *w = data;
    if (w->visitor->remark)
        w->visitor->remark(w->context, current_source(w));
}

static void XMLCALL on_instruction(void *data, const char *target, const char *text)
{
    if (strcmp(target, "xpacket") != 0)
        on_comment(data, text);
}

/* Without a DTD there are no entities to expand or fetch. */
static void XMLCALL on_doctype(void *data, const char *name, const char *system_id,
                               const char *public_id, int has_subset)
{
    (void)name;
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    const walk *w = data;
    XML_StopParser(w->parser, XML_FALSE);
}

/* expat copies a namespace's URI for every name in it, before a handler could object. A long one
 * would make its time and memory quadratic. */
static bool declares_long_uri(odct_bytes packet)
{
    const uint8_t *at = packet.data, *end = at + packet.size;
    while ((at = memmem(at, (size_t)(end - at), "xmlns", 5))) {
        at = skip_to(at, end, "=<>\"'");
        if (at == end || *at != '=')
            continue;
        at = skip_all(at + 1, end, blanks);
        if (end - at > MAX_URI && is_one_of(*at, "\"'") && !memchr(at + 1, *at, MAX_URI))
            return true;
    }
    return false;
}

/* Each attribute has an equals sign, and no tag has a second opening bracket. */
static bool has_crowded_tag(odct_bytes packet)
{
    for (size_t i = 0, signs = 0; packet.size > MAX_ATTRIBUTES && i < packet.size; i++) {
        signs = packet.data[i] == '<' ? 0 : signs + (packet.data[i] == '=');
        if (signs > MAX_ATTRIBUTES)
            return true;
    }
    return false;
}

odct_bytes odct_xml_trim(odct_bytes packet)
{
    while (packet.size && !packet.data[packet.size - 1])
        packet.size--;
    return packet;
}

odct_status odct_xml_walk(odct_bytes packet, const odct_xml_visitor *visitor, void *context)
{
    /* Zero bytes would make expat read UTF-16, which JPEG files may not hold. */
    if (!packet.size || packet.size > INT_MAX || memchr(packet.data, 0, packet.size) ||
        packet.data[0] >= 0xFE || declares_long_uri(packet) || has_crowded_tag(packet))
        return ODCT_ERR_CORRUPT;
    walk w = {XML_ParserCreateNS("UTF-8", ODCT_XML_SEPARATOR[0]), packet, visitor, context, 0};
    if (!w.parser)
        return ODCT_ERR_MEMORY;
    XML_SetUserData(w.parser, &w);
    XML_SetElementHandler(w.parser, on_start, on_end);
    XML_SetCharacterDataHandler(w.parser, on_text);
    XML_SetCommentHandler(w.parser, on_comment);
    XML_SetProcessingInstructionHandler(w.parser, on_instruction);
    XML_SetStartDoctypeDeclHandler(w.parser, on_doctype);
    const bool is_sound =
        XML_Parse(w.parser, (const char *)packet.data, (int)packet.size, XML_TRUE) == XML_STATUS_OK;
    const bool lacks_memory = XML_GetErrorCode(w.parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(w.parser);
    return is_sound ? ODCT_OK : lacks_memory ? ODCT_ERR_MEMORY : ODCT_ERR_CORRUPT;
}

bool odct_xml_next_attribute(odct_bytes *tag, odct_xml_attribute *attribute)
{
    const uint8_t *end = tag->data + tag->size, *start = skip_to(tag->data, end, blanks);
    const uint8_t *name = skip_all(start, end, blanks), *opening = skip_to(name, end, "\"'");
    if (opening == end)
        return false;
    const uint8_t *closing = skip_to(opening + 1, end, *opening == '"' ? "\"" : "'");
    attribute->whole = odct_bytes_between(start, closing + 1);
    attribute->name = odct_bytes_between(name, skip_to(name, end, "= \t\r\n"));
    attribute->value = odct_bytes_between(opening + 1, closing);
    attribute->is_declaration = attribute->name.size >= 5 && !memcmp(name, "xmlns", 5) &&
                                (attribute->name.size == 5 || name[5] == ':');
    *tag = odct_bytes_between(closing + 1, end);
    return true;
}

void odct_xml_value_add(odct_xml_value *value, odct_bytes text)
{
    for (size_t i = 0; i < text.size && value->length + 1 < sizeof value->text; i++)
        if (!is_one_of(text.data[i], blanks))
            value->text[value->length++] = (char)text.data[i];
    value->text[value->length] = '\0';
}

typedef struct search {
    const char *name;
    odct_xml_value *value;
    bool is_found, is_inside;
} search;

static void search_start(void *context, const char *name, const char **attributes, odct_bytes tag)
{
    (void)tag;
    search *s = context;
    s->is_inside = !s->is_found && !strcmp(name, s->name);
    s->is_found |= s->is_inside;
    for (; !s->is_found && *attributes; attributes += 2) {
        s->is_found = !strcmp(attributes[0], s->name);
        if (s->is_found)
            odct_xml_value_add(s->value,
                               (odct_bytes){(const uint8_t *)attributes[1], strlen(attributes[1])});
    }
}

static void search_end(void *context, const char *name, odct_bytes tag)
{
    (void)name;
    (void)tag;
    search *s = context;
    s->is_inside = false;
}

static void search_text(void *context, odct_bytes text)
{
    search *s = context;
    if (s->is_inside)
        odct_xml_value_add(s->value, text);
}

odct_status odct_xml_find(odct_bytes packet, const char *name, odct_xml_value *value)
{
    static const odct_xml_visitor visitor = {search_start, search_end, search_text, NULL};
    *value = (odct_xml_value){0};
    search s = {.name = name, .value = value};
    return odct_xml_walk(odct_xml_trim(packet), &visitor, &s);
}
