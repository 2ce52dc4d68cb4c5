#include "core/asset/asset.h"

bool karst_mesh_body_valid(const uint8_t *body, size_t size)
{
    (void)body;
    return size > 0;
}
