/* With its neighbours, all that the core takes from the C library. They stand in for Microsoft's
 * headers, which Debian does not have. */
#include <stddef.h>

void *memchr(const void *bytes, int byte, size_t size);
int memcmp(const void *a, const void *b, size_t size);
void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int byte, size_t size);
int strcmp(const char *a, const char *b);
size_t strcspn(const char *text, const char *stops);
size_t strlen(const char *text);
size_t strspn(const char *text, const char *members);
