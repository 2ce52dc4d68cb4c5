/* The spine is each strate's landing, and the shafts and passages between them. They are drawn over
 * the whole stack, so they cut through seals and nothing of a strate can plug them. */
#ifndef KARST_FIELD_SPINE_H
#define KARST_FIELD_SPINE_H

#include "core/field/plan.h"

/* It runs before the strates are prepared, and chooses the headings, which archetypes keep clear
 * of. */
void karst_aim_passages(karst_plan *plan);

/* It runs after that, once the landings' heights are known. */
void karst_lay_passages(karst_plan *plan);

void karst_draw_spine(const karst_plan *plan, karst_canvas *canvas);

/* It reports the strate's landing, and what leads down from it. */
void karst_describe_spine(const karst_plan *plan, const karst_report *report);

#endif
