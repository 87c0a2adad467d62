/*
 * mock FOLDER: an HTTP server on loopback whose every answer is written by a shell script.
 *
 * It prints its port. Request number N is saved as FOLDER/request.N; then FOLDER/respond runs in
 * that folder, with N, the method and the target as arguments and the connection as its output.
 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static size_t read_request(int connection, char *request, size_t room)
{
    size_t length = 0;
    for (ssize_t count; (count = read(connection, request + length, room - length - 1)) > 0;) {
        length += (size_t)count;
        const char *body = strstr(request, "\r\n\r\n"),
                   *size = strcasestr(request, "Content-Length:");
        size_t expected = size ? strtoul(size + strlen("Content-Length:"), NULL, 10) : 0;
        if (body && strlen(body + 4) >= expected)
            break;
    }
    return length;
}

static void answer(int connection, int number)
{
    static char request[4 << 20];
    char name[32];
    size_t length = read_request(connection, request, sizeof request);
    snprintf(name, sizeof name, "request.%d", number);
    FILE *file = fopen(name, "w");
    if (!file || fwrite(request, 1, length, file) != length || fclose(file) != 0)
        return;
    const char *method = strtok(request, " "), *target = strtok(NULL, " ");
    dup2(connection, STDOUT_FILENO);
    close(connection);
    signal(SIGCHLD, SIG_DFL);
    execlp("bash", "bash", "respond", strchr(name, '.') + 1, method, target, (char *)NULL);
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (argc != 2 || chdir(argv[1]) != 0 ||
        bind(listener, (struct sockaddr *)&address, size) != 0 || listen(listener, 16) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &size) != 0) {
        perror("mock");
        return 1;
    }
    setpgid(0, 0); /* so that one signal ends the scripts too */
    signal(SIGCHLD, SIG_IGN);
    printf("%d\n", ntohs(address.sin_port));
    fflush(stdout);
    for (int number = 1, connection; (connection = accept(listener, NULL, NULL)) >= 0; number++) {
        if (fork() == 0) {
            close(listener);
            answer(connection, number);
            _exit(1);
        }
        close(connection);
    }
    return 1;
}
