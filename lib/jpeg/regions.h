/* Moving the regions that XMP marks, such as faces, along with the pixels. */
#ifndef ODCT_JPEG_REGIONS_H
#define ODCT_JPEG_REGIONS_H

#include "jpeg/change.h"
#include "jpeg/xml.h"

/* Both return false if the value is not what it should be. */

/* `field` is 'x', 'y', 'w' or 'h'. The new value is for the axis that this one has become. */
bool odct_move_area(const odct_change *change, char field, odct_xml_value *value);

/* The value is "x, y, w, h". */
bool odct_move_rectangle(const odct_change *change, odct_xml_value *value);

#endif
