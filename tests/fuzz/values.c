/* Header values, addresses, lists and the other short texts. */
#include "proto/values.h"
#include "server/http/headers.h"
#include "server/http/origin.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const karstd_config config = {.hosts = "box,a*", .cors_origins = "https://a.example"};
    char *text = fuzz_text(bytes, size);
    const char *const corners[] = {text, text + size / 2};
    karst_problem problem;
    karstd_choose_encoding(text);
    karstd_lists_etag(text, "00ff");
    karstd_check_origin(&config, text, corners[1], &problem);
    karst_list_has(text, corners[1]);
    karst_parse_address("it", text, &(karst_address){{0}}, &problem);
    karst_parse_faces("it", text, &(uint32_t){0}, &problem);
    karst_parse_region((const char *const[]){"from", "to"}, corners, &(karst_region){{0}},
                       &problem);
    karst_parse_area((const char *const[]){"from", "to"}, corners, &(karst_region){{0}}, &problem);
    karst_check_world_name(text, &problem);
    karst_text_tame(text);
    assert(!strpbrk(text, "\n\r\033"));
    free(text);
    return 0;
}
