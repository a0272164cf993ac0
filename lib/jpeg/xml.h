/* Reading the XML of an XMP packet, through expat. */
#ifndef ODCT_JPEG_XML_H
#define ODCT_JPEG_XML_H

#include "jpeg/frame.h"

/* The name of an element or attribute is the URI of its namespace, this, and the local name. */
#define ODCT_XML_SEPARATOR "\1"

/* Any of these may be NULL. `tag` and `source` point into the packet. */
typedef struct odct_xml_visitor {
    /* Names and values take turns in `attributes`, which lacks the declarations of namespaces. */
    void (*start)(void *context, const char *name, const char **attributes, odct_bytes tag);
    /* An element that closes itself has an empty `tag`, just after its start tag. */
    void (*end)(void *context, const char *name, odct_bytes tag);
    /* Text comes in pieces, with its references replaced. */
    void (*text)(void *context, odct_bytes text);
    /* A comment, or a processing instruction other than the packet's wrapper. */
    void (*remark)(void *context, odct_bytes source);
} odct_xml_visitor;

/* Without the zero bytes that some programs put at its end. */
odct_bytes odct_xml_trim(odct_bytes packet);

/* Returns ODCT_OK, ODCT_ERR_MEMORY, or ODCT_ERR_CORRUPT if the packet is not well-formed UTF-8, has
 * a DTD, or would take expat too much memory. The visitor may have seen a part of it by then. */
odct_status odct_xml_walk(odct_bytes packet, const odct_xml_visitor *visitor, void *context);

/* An attribute as it is spelled in a start tag. */
typedef struct odct_xml_attribute {
    odct_bytes whole;    /* From the blank before its name through its closing quote. */
    odct_bytes name;     /* With its prefix. */
    odct_bytes value;    /* Between the quotes. */
    bool is_declaration; /* It declares a namespace. */
} odct_xml_attribute;

/* Takes the next attribute from the front of a start tag that a visitor was given. */
bool odct_xml_next_attribute(odct_bytes *tag, odct_xml_attribute *attribute);

/* The start of a short value, without blanks. It is always a string. */
typedef struct odct_xml_value {
    char text[96];
    size_t length;
} odct_xml_value;

void odct_xml_value_add(odct_xml_value *value, odct_bytes text);

/* Gives the value of the first element or attribute with this name, or an empty one. Returns as
 * odct_xml_walk() does. */
odct_status odct_xml_find(odct_bytes packet, const char *name, odct_xml_value *value);

#endif
