/* A *survey* casts rays from places near a camera, and notes the tiles that they enter. The rays go
 * through occupancy that is coarser than the view, so no fine tile is made only to be found hidden.
 * A ray that enters a new tile has others sent after it, which finds what lies down a narrow
 * passage with far fewer rays than an even spread would take. Lengths are in voxels. */
#ifndef KARST_RUNTIME_VIEWS_SURVEY_H
#define KARST_RUNTIME_VIEWS_SURVEY_H

#include "runtime/views/lod_rules.h"
#include "runtime/views/occupancy.h"

enum {
    KARSTD_SURVEY_TARGETS = 128,
    KARSTD_SURVEY_SECTORS = 16,
    KARSTD_SURVEY_ORIGINS = 32,
    KARSTD_SURVEY_LEADS = 256
};

typedef struct karstd_survey_def {
    double eye[3], ahead[3], reach, distance; /* These are as in karst_lod_rules. */
    uint64_t seed;
    uint32_t spread_rays;  /* This many go in all directions. */
    uint32_t first_sector; /* Those in the sectors before this one are left out. */
    /* More rays are aimed at each of these boxes, in which the ground has changed. */
    karst_bounds targets[KARSTD_SURVEY_TARGETS];
    uint32_t target_count;
} karstd_survey_def;

/* A *lead* is a ray that others are sent after. Both ends are relative to the eye. */
typedef struct karstd_lead {
    float start[3], end[3];
} karstd_lead;

/* Its owner sets the first two fields, and zeroes the rest. */
typedef struct karstd_survey {
    karstd_survey_def def;
    karst_seen seen; /* The survey adds to it. */
    bool has_found;  /* It has added something. */

    struct karstd_survey_progress {
        uint32_t origin_count, rays, followers, lead_count, draws, tiles_made;
        bool is_buried;   /* There is no air near the eye. */
        bool is_dent;     /* The present target is one, as dents.h has it. */
        karstd_lead lead; /* This one is being followed. */
        double deepest;   /* No ray at the present target has gone further. */
        /* The next step was put off after this many reads, and may now make this many tiles. */
        uint32_t reads, allowance;
    } progress;                              /* Zeroing this starts the survey again. */
    float origins[KARSTD_SURVEY_ORIGINS][3]; /* They are relative to the eye. */
    karstd_lead leads[KARSTD_SURVEY_LEADS];  /* These are yet to be followed. */
} karstd_survey;

/* Casts one ray at most. If the reader refuses a tile, the next call does the step again, and needs
 * a new reader. Returns false if the survey has ended. */
bool karstd_survey_step(karstd_survey *survey, karstd_occupancy_reader *reader);

/* A survey ends early past its cache's `survey_tiles`. These give the first target and the first
 * sector that it has left for another survey, or the count of them if it has left none. Each survey
 * gets past at least one, so that a chain of them ends. */
uint32_t karstd_survey_next_target(const karstd_survey *survey);
uint32_t karstd_survey_next_sector(const karstd_survey *survey);

#endif
