// SPDX-License-Identifier: MIT
/*
 * mock-debuginfod MODE [FILE]: a server on a free port of the loopback device. It prints its URL,
 * and then a line for each request. It ends with the process that started it.
 *
 *   refusing   takes no connection
 *   silent     never answers
 *   unsized    sends FILE, without its length, in answer to every request
 *   empty      has no file
 */
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void answer(int client, const char *path)
{
	FILE *file = path ? fopen(path, "r") : NULL;
	char block[4096];
	size_t size;

	dprintf(client, "HTTP/1.0 %s\r\n\r\n", file ? "200 OK" : "404 Not Found");
	while (file && (size = fread(block, 1, sizeof(block), file)) > 0 &&
	       write(client, block, size) > 0)
		continue;
	if (file)
		fclose(file);
	close(client);
}

int main(int argc, char **argv)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t size = sizeof(address);
	int server = socket(AF_INET, SOCK_STREAM, 0), client;
	char request[4096];

	if (argc < 2 || server < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
	    bind(server, (struct sockaddr *)&address, size) < 0 ||
	    getsockname(server, (struct sockaddr *)&address, &size) < 0 ||
	    (strcmp(argv[1], "refusing") != 0 && listen(server, 16) < 0)) {
		perror("mock-debuginfod");
		return 1;
	}
	dprintf(STDOUT_FILENO, "http://127.0.0.1:%d\n", ntohs(address.sin_port));
	while ((client = accept(server, NULL, NULL)) >= 0 &&
	       read(client, request, sizeof(request)) > 0) {
		dprintf(STDOUT_FILENO, "request\n");
		if (strcmp(argv[1], "silent") != 0)
			answer(client, argv[2]);
	}
	return pause();
}
