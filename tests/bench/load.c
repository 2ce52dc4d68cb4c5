/* load PORT CONNECTIONS REQUESTS SECONDS < requests
 *
 * A load on a karstd at 127.0.0.1, as wrk is for HTTP. Each line of input is one request:
 * "WORLD PRODUCT LOD X Y Z [LOD X Y Z]...", where PRODUCT has 256 times any options added. The
 * lines are sent in turn, over and over, with one in flight on each connection, until REQUESTS are
 * sent or SECONDS are over. Prints the tiles, their bytes and the seconds taken. Any error from the
 * server ends it. */
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>

#include "proto/frame.h"
#include "proto/values.h"

enum {
    CONNECTIONS_MAX = 256,
    REQUESTS_MAX = 1 << 16,
    BATCH_MAX = 256,
    READ_SIZE = 64 << 10,
    PATIENCE_MS = 30000
};

typedef struct connection {
    int socket;
    karst_buffer input;
} connection;

typedef struct load {
    karst_buffer frames[REQUESTS_MAX];
    size_t frame_count;
    karst_message_arena arena;
    int64_t requests, sent, busy_connections, tiles, bytes;
    double deadline;
} load;

static karst_problem problem;

_Noreturn static void die(const char *message)
{
    fprintf(stderr, "load: %s\n", message);
    exit(1);
}

static void require(bool succeeded)
{
    if (!succeeded)
        die(strerror(errno));
}

static int32_t number(const char *text, int32_t min, int32_t max)
{
    int64_t value = 0;
    if (karst_parse_integer("a value", text ? text : "", min, max, &value, &problem) != KARST_OK)
        die(problem.message);
    return (int32_t)value;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static char *next_word(void)
{
    return strtok(NULL, " \n");
}

static void frame_line(char *line, karst_buffer *frame)
{
    Karst__V1__TileWant wants[BATCH_MAX];
    Karst__V1__TileWant *listed[BATCH_MAX];
    Karst__V1__GetTiles get = KARST__V1__GET_TILES__INIT;
    get.world = strtok(line, " ");
    uint32_t form = (uint32_t)number(next_word(), 1, INT32_MAX);
    get.product = (Karst__V1__Product)(form % 256);
    get.options = form / 256;
    get.tiles = listed;
    for (const char *lod; (lod = next_word()); get.n_tiles++) {
        if (get.n_tiles == BATCH_MAX)
            die("a request has too many tiles");
        Karst__V1__TileWant *want = listed[get.n_tiles] = &wants[get.n_tiles];
        karst__v1__tile_want__init(want);
        want->lod = (uint32_t)number(lod, 0, KARST_LOD_MAX);
        want->x = number(next_word(), INT32_MIN, INT32_MAX);
        want->y = number(next_word(), INT32_MIN, INT32_MAX);
        want->z = number(next_word(), INT32_MIN, INT32_MAX);
    }
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.id = 1;
    request.body_case = KARST__V1__REQUEST__BODY_GET_TILES;
    request.get_tiles = &get;
    require(karst_frame_append(frame, &request.base));
}

static void read_requests(load *run)
{
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, stdin) > 0) {
        if (run->frame_count == REQUESTS_MAX)
            die("there are too many requests");
        frame_line(line, &run->frames[run->frame_count++]);
    }
    free(line);
    if (run->frame_count == 0)
        die("there is no request on standard input");
}

static void send_all(const connection *to, const karst_buffer *bytes)
{
    require(send(to->socket, bytes->bytes, bytes->size, MSG_NOSIGNAL) == (ssize_t)bytes->size);
}

static void greet(connection *opened, uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    opened->socket = socket(AF_INET, SOCK_STREAM, 0);
    require(connect(opened->socket, (struct sockaddr *)&address, sizeof address) == 0);
    require(setsockopt(opened->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0);

    Karst__V1__Hello hello = KARST__V1__HELLO__INIT;
    hello.min_version = KARST_PROTOCOL_OLDEST; /* So an older karstd can be measured too. */
    hello.max_version = KARST_PROTOCOL_VERSION;
    Karst__V1__Request request = KARST__V1__REQUEST__INIT;
    request.id = 1;
    request.body_case = KARST__V1__REQUEST__BODY_HELLO;
    request.hello = &hello;
    karst_buffer greeting = {0};
    require(karst_buffer_append(&greeting, KARST_PREAMBLE, KARST_PREAMBLE_SIZE) &&
            karst_frame_append(&greeting, &request.base));
    send_all(opened, &greeting);
    karst_buffer_free(&greeting);
}

static void take_reply(load *run, connection *from, const uint8_t *body, size_t size)
{
    const Karst__V1__Reply *reply = (const Karst__V1__Reply *)karst_message_unpack(
        &run->arena, &karst__v1__reply__descriptor, body, size, &problem);
    if (!reply)
        die(problem.message);
    if (reply->body_case == KARST__V1__REPLY__BODY_ERROR)
        die(reply->error->message);
    if (reply->body_case == KARST__V1__REPLY__BODY_TILE) {
        if (reply->tile->error)
            die(reply->tile->error->message);
        run->tiles++;
        run->bytes += (int64_t)reply->tile->data.len;
    } else if (run->sent < run->requests && now() < run->deadline) {
        send_all(from, &run->frames[(size_t)run->sent++ % run->frame_count]);
    } else {
        run->busy_connections--;
    }
}

static void receive(load *run, connection *from)
{
    karst_buffer *input = &from->input;
    uint8_t *room = karst_buffer_reserve(input, READ_SIZE);
    require(room != NULL);
    ssize_t received = recv(from->socket, room, READ_SIZE, 0);
    require(received >= 0);
    if (received == 0)
        die("the server closed a connection");
    input->size += (size_t)received;

    size_t used = 0;
    for (size_t size = 0;; used += size) {
        const uint8_t *frame = input->bytes + used;
        if (karst_frame_find(frame, input->size - used, KARST_REPLY_MAX, &size, &problem) !=
            KARST_OK)
            die(problem.message);
        if (size == 0)
            break;
        take_reply(run, from, frame + KARST_FRAME_HEADER, size - KARST_FRAME_HEADER);
    }
    karst_buffer_consume(input, used);
}

int main(int argc, char **argv)
{
    static load run;
    static connection connections[CONNECTIONS_MAX];
    if (argc != 5)
        die("usage: load PORT CONNECTIONS REQUESTS SECONDS < requests");
    uint16_t port = (uint16_t)number(argv[1], 1, UINT16_MAX);
    run.busy_connections = number(argv[2], 1, CONNECTIONS_MAX);
    run.requests = number(argv[3], 1, INT32_MAX);
    run.arena =
        (karst_message_arena){.memory = malloc(KARST_REPLY_MAX), .capacity = KARST_REPLY_MAX};
    require(run.arena.memory != NULL);
    read_requests(&run);

    double start = now();
    run.deadline = start + number(argv[4], 1, 60);
    int ready = epoll_create1(0);
    for (connection *c = connections; c < connections + run.busy_connections; c++) {
        greet(c, port);
        struct epoll_event interest = {.events = EPOLLIN, .data.ptr = c};
        require(epoll_ctl(ready, EPOLL_CTL_ADD, c->socket, &interest) == 0);
    }
    while (run.busy_connections > 0) {
        struct epoll_event events[CONNECTIONS_MAX];
        int count = epoll_wait(ready, events, CONNECTIONS_MAX, PATIENCE_MS);
        require(count >= 0);
        if (count == 0)
            die("the server stopped answering");
        for (int i = 0; i < count; i++)
            receive(&run, events[i].data.ptr);
    }
    printf("%jd %jd %.6f\n", (intmax_t)run.tiles, (intmax_t)run.bytes, now() - start);
    return 0;
}
