#include "core/asset/places.h"

#include "core/math/bytes.h"
#include "core/math/fixed.h"

/* These are in bytes. */
enum {
    LIST_HEAD_SIZE = 4,
    COPY_SIZE = 20,
    GROUP_ENTRY_SIZE = 28
};

/* ---- Reading ---- */

static karst_copy_list lay_out_list(const uint8_t *body, int32_t count)
{
    karst_copy_list list = {body, 0, {count}, {LIST_HEAD_SIZE}};
    for (; list.counts[list.top] > 1; list.top++) {
        int32_t below = list.counts[list.top];
        list.counts[list.top + 1] = (below + KARST_GROUP_SIZE - 1) / KARST_GROUP_SIZE;
        list.starts[list.top + 1] =
            list.starts[list.top] + below * (list.top ? GROUP_ENTRY_SIZE : COPY_SIZE);
    }
    return list;
}

static size_t list_offset(const karst_copy_list *list, int32_t level, int32_t index)
{
    return (size_t)list->starts[level] + (size_t)index * (level ? GROUP_ENTRY_SIZE : COPY_SIZE);
}

static int32_t list_number(const uint8_t *entry, size_t index)
{
    return (int32_t)karst_load_le32(entry + 4 * index);
}

karst_copy_list karst_copy_list_open(const uint8_t *body)
{
    return lay_out_list(body, list_number(body, 0));
}

karst_copy karst_copy_at(const karst_copy_list *list, int32_t index)
{
    const uint8_t *at = list->body + list_offset(list, 0, index);
    return (karst_copy){{list_number(at, 0), list_number(at, 1), list_number(at, 2)},
                        list_number(at, 3),
                        list_number(at, 4)};
}

karst_copy_group karst_copy_group_at(const karst_copy_list *list, int32_t level, int32_t index)
{
    const uint8_t *at = list->body + list_offset(list, level, index);
    karst_copy_group group = {.scale = list_number(at, level ? 6 : 4)};
    for (size_t axis = 0; axis < 3; axis++) {
        group.low[axis] = list_number(at, axis);
        group.high[axis] = list_number(at, level ? 3 + axis : axis);
    }
    return group;
}

/* ---- What writing and checking share ---- */

static bool copy_in_range(const karst_copy *copy)
{
    bool valid = copy->scale >= KARST_SCALE_MIN && copy->scale <= KARST_SCALE_MAX &&
                 copy->yaw == karst_narrow(copy->yaw, 360 * KARST_RATIO_ONE);
    for (int axis = 0; axis < 3; axis++)
        valid &= copy->place[axis] == karst_narrow(copy->place[axis], KARST_COPY_REACH);
    return valid;
}

/* This is Morton's order, in which the axis that differs in the highest bit decides. */
static bool copy_precedes(const karst_copy *a, const karst_copy *b)
{
    int deciding = 2;
    uint32_t most = 0;
    for (int axis = 2; axis >= 0; axis--) {
        uint32_t bits = (uint32_t)(a->place[axis] ^ b->place[axis]);
        if (most < bits && most < (most ^ bits)) {
            deciding = axis;
            most = bits;
        }
    }
    if (most)
        return a->place[deciding] < b->place[deciding];
    return a->yaw != b->yaw ? a->yaw < b->yaw : a->scale < b->scale;
}

/* It works a group out from the level below. */
static void write_group(const karst_copy_list *list, int32_t level, int32_t index, uint8_t *entry)
{
    int32_t first = index * KARST_GROUP_SIZE;
    karst_copy_group all = karst_copy_group_at(list, level - 1, first);
    for (int32_t i = first; i < karst_min(first + KARST_GROUP_SIZE, list->counts[level - 1]); i++) {
        karst_copy_group part = karst_copy_group_at(list, level - 1, i);
        all.scale = karst_max(all.scale, part.scale);
        for (int axis = 0; axis < 3; axis++) {
            all.low[axis] = karst_min(all.low[axis], part.low[axis]);
            all.high[axis] = karst_max(all.high[axis], part.high[axis]);
        }
    }
    for (size_t axis = 0; axis < 3; axis++) {
        karst_store_le32(entry + 4 * axis, (uint32_t)all.low[axis]);
        karst_store_le32(entry + 12 + 4 * axis, (uint32_t)all.high[axis]);
    }
    karst_store_le32(entry + 24, (uint32_t)all.scale);
}

size_t karst_places_asset_size(int32_t count)
{
    if (count < 0 || count > KARST_COPIES_MAX)
        return 0;
    karst_copy_list list = lay_out_list(NULL, count);
    return KARST_ASSET_HEAD_SIZE + list_offset(&list, list.top, list.counts[list.top]);
}

bool karst_places_body_valid(const uint8_t *body, size_t size)
{
    if (size < LIST_HEAD_SIZE ||
        karst_places_asset_size(list_number(body, 0)) != KARST_ASSET_HEAD_SIZE + size)
        return false;
    karst_copy_list list = karst_copy_list_open(body);
    for (int32_t i = 0; i < list.counts[0]; i++) {
        karst_copy copy = karst_copy_at(&list, i), last = karst_copy_at(&list, karst_max(i - 1, 0));
        if (!copy_in_range(&copy) || copy_precedes(&copy, &last))
            return false;
    }
    for (int32_t level = 1; level <= list.top; level++) {
        for (int32_t i = 0; i < list.counts[level]; i++) {
            uint8_t entry[GROUP_ENTRY_SIZE];
            write_group(&list, level, i, entry);
            if (memcmp(entry, body + list_offset(&list, level, i), sizeof entry) != 0)
                return false;
        }
    }
    return true;
}

/* ---- Writing ---- */

/* It puts `copy` into a heap that has a gap at `at`. */
static void sink_copy(karst_copy *heap, int32_t count, int32_t at, karst_copy copy)
{
    for (int32_t child = 2 * at + 1; child < count; child = 2 * at + 1) {
        child += child + 1 < count && copy_precedes(&heap[child], &heap[child + 1]);
        if (!copy_precedes(&copy, &heap[child]))
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = copy;
}

/* This is a heap sort, since qsort may allocate. */
static void sort_copies(karst_copy *copies, int32_t count)
{
    for (int32_t i = count / 2 - 1; i >= 0; i--)
        sink_copy(copies, count, i, copies[i]);
    for (int32_t end = count - 1; end > 0; end--) {
        karst_copy last = copies[end];
        copies[end] = copies[0];
        sink_copy(copies, end, 0, last);
    }
}

karst_status karst_places_asset_write(karst_copy *copies, int32_t count, void *asset)
{
    bool valid = karst_places_asset_size(count) > 0;
    for (int32_t i = 0; valid && i < count; i++)
        valid = copy_in_range(&copies[i]);
    if (!valid)
        return KARST_ERR_OUT_OF_RANGE;
    sort_copies(copies, count);
    karst_asset_write_head(asset, KARST_ASSET_PLACES);
    uint8_t *body = (uint8_t *)asset + KARST_ASSET_HEAD_SIZE;
    karst_store_le32(body, (uint32_t)count);
    karst_copy_list list = lay_out_list(body, count);
    for (int32_t i = 0; i < count; i++) {
        const int32_t *place = copies[i].place;
        const int32_t numbers[] = {place[0], place[1], place[2], copies[i].yaw, copies[i].scale};
        for (size_t k = 0; k < COPY_SIZE / 4; k++)
            karst_store_le32(body + list_offset(&list, 0, i) + 4 * k, (uint32_t)numbers[k]);
    }
    for (int32_t level = 1; level <= list.top; level++)
        for (int32_t i = 0; i < list.counts[level]; i++)
            write_group(&list, level, i, body + list_offset(&list, level, i));
    return KARST_OK;
}
