#include "proto/edits/edit.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

karst_status karst_edit_label(const char *what, const char *text, char label[KARST_LABEL_MAX + 1],
                              karst_problem *problem)
{
    text = text ? text : "";
    (void)snprintf(label, KARST_LABEL_MAX + 1, "%s", text);
    karst_text_tame(label);
    if (strcmp(label, text) == 0)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                      "%s must be at most %d bytes of UTF-8, without control characters", what,
                      KARST_LABEL_MAX);
}

karst_status karst_edit_check(const karst_edit_request *edit, const karst_plan *plan,
                              uint64_t volume_limit, uint64_t *volume, karst_problem *problem)
{
    uint32_t count = karst_edit_count(edit);
    if (count == 0 || count > KARST_STROKES_MAX)
        return karst_fail(problem, count ? KARST_ERR_TOO_LARGE : KARST_ERR_BAD_REQUEST,
                          "an edit has 1 to %d strokes, not %u", KARST_STROKES_MAX, count);
    *volume = 0;
    for (uint32_t i = 0; i < count; i++) {
        karst_status status;
        const char *fault = karst_stroke_fault(plan, &karst_edit_strokes(edit)[i], &status);
        if (fault)
            return karst_fail(problem, status, "stroke %u: %s", i + 1, fault);
        *volume += karst_stroke_volume(&karst_edit_strokes(edit)[i]);
    }
    if (*volume <= volume_limit)
        return KARST_OK;
    return karst_fail(problem, KARST_ERR_TOO_LARGE,
                      "the strokes and 12 voxels around each come to %" PRIu64
                      " voxels, and the limit is %" PRIu64 " (edit_volume)",
                      *volume, volume_limit);
}
