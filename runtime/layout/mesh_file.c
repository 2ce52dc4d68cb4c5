#include "runtime/layout/asset_files.h"

karst_status karst_mesh_file_convert(const karst_asset_use *use, const karst_buffer *file,
                                     karst_buffer *asset, karst_problem *problem)
{
    (void)use, (void)file, (void)asset;
    return karst_fail(problem, KARST_ERR_UNSUPPORTED, "this kind of file cannot be read");
}
