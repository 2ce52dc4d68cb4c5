/* Only the command reads TIFF, so that neither servers nor games need its many decoders. */
#ifndef KARST_TOOLS_CLI_TIFF_H
#define KARST_TOOLS_CLI_TIFF_H

#include "runtime/layout/asset_files.h"

/* It is karst_asset_convert with TIFF too. If it stretches a file's numbers to run from 0 to 1, it
 * says on standard error what they were. */
karst_asset_converter cli_convert_asset;

#endif
