/* This is the Windows half of system.c. Errors are the system's numbers, and 0 is none. */
#ifndef KARST_CLIENT_SYSTEM_WINDOWS_H
#define KARST_CLIENT_SYSTEM_WINDOWS_H

#include <winsock2.h>
#include <ws2tcpip.h>

typedef SOCKET os_socket;
typedef volatile LONG os_counter;

#define OS_NO_SOCKET INVALID_SOCKET
#define OS_NO_MEMORY ERROR_NOT_ENOUGH_MEMORY
#define OS_CONNECTING WSAEWOULDBLOCK
#define OS_TIMED_OUT WSAETIMEDOUT
#define OS_NO_SIGNAL 0
#define OS_SIZE(size) ((size) > INT_MAX ? INT_MAX : (int)(size))
#define OS_THREAD(name, argument) DWORD WINAPI name(void *argument)

#define os_add(counter, step) (InterlockedExchangeAdd(counter, step) + (step))
#define os_error WSAGetLastError
#define os_try_again(error) ((error) == WSAEWOULDBLOCK)
#define os_enter_network() WSAStartup(MAKEWORD(2, 2), &(WSADATA){0})
#define os_leave_network WSACleanup
#define os_close closesocket
#define os_sleep(milliseconds) Sleep((DWORD)(milliseconds))
#define os_now GetTickCount64

static inline void os_explain(int error, char *text, int size)
{
    WCHAR wide[128];
    DWORD flags =
        FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
    if (!FormatMessageW(flags, NULL, (DWORD)error, 0, wide, ARRAYSIZE(wide), NULL) ||
        !WideCharToMultiByte(CP_UTF8, 0, wide, -1, text, size, NULL, NULL))
        (void)snprintf(text, (size_t)size, "Windows error %d", error);
}

static inline os_socket os_open(int family)
{
    os_socket sock = WSASocketW(family, SOCK_STREAM, 0, NULL, 0,
                                WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT);
    if (sock != INVALID_SOCKET)
        (void)ioctlsocket(sock, (long)FIONBIO, &(u_long){1});
    return sock;
}

static inline int os_start_thread(LPTHREAD_START_ROUTINE run, void *argument)
{
    HANDLE thread = CreateThread(NULL, 0, run, argument, 0, NULL);
    return thread && CloseHandle(thread) ? 0 : (int)GetLastError();
}

/* This tells whether the socket became ready, or failed. WSAPoll can miss a refused connection. */
static inline bool os_wait(os_socket sock, bool to_read, bool to_write, int milliseconds)
{
    fd_set reading = {to_read, {sock}}, writing = {to_write, {sock}}, failing = {1, {sock}};
    struct timeval limit = {milliseconds / 1000, milliseconds % 1000 * 1000};
    return select(0, &reading, &writing, &failing, &limit) > 0;
}

#endif
