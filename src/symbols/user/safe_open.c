// SPDX-License-Identifier: MIT
#include "symbols/user/safe_open.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"

/* As many as the kernel follows. */
#define MOST_LINKS 40

struct resolver {
	char *done; /* the root and the components so far, none of which is a link */
	size_t size;
	size_t root_size;
	char pending[PATH_MAX];
	struct span rest; /* of `pending` */
	unsigned int links;
};

int file_trouble(struct context *ctx, int error)
{
	if (error == ENOMEM)
		return fail_no_memory(ctx);
	if (error == EMFILE || error == ENFILE)
		return fail(ctx, ERROR_LIMIT,
			    "cannot read symbols: %s; raise the limit, or add --symfs none",
			    strerror(error));
	if (error == EIO || error == ESTALE)
		return fail(ctx, ERROR_SYMBOLS,
			    "%s; try again, or do without names by --symfs none", strerror(error));
	return 0;
}

static void step_up(struct resolver *resolver)
{
	while (resolver->size > resolver->root_size && resolver->done[--resolver->size] != '/')
		continue;
	resolver->done[resolver->size] = '\0';
}

static bool step_down(struct resolver *resolver, struct span name)
{
	char target[PATH_MAX];
	ssize_t size;

	if (resolver->size + 1 + name.size >= PATH_MAX)
		return false;
	resolver->done[resolver->size++] = '/';
	memcpy(resolver->done + resolver->size, name.data, name.size);
	resolver->size += name.size;
	resolver->done[resolver->size] = '\0';
	size = readlink(resolver->done, target, sizeof(target));
	if (size <= 0)
		return size < 0 && errno == EINVAL;
	if (++resolver->links > MOST_LINKS || (size_t)size + 1 + resolver->rest.size >= PATH_MAX)
		return false;
	memmove(resolver->pending + size + 1, resolver->rest.data, resolver->rest.size);
	memcpy(resolver->pending, target, (size_t)size);
	resolver->pending[size] = '/';
	resolver->rest.data = (const uint8_t *)resolver->pending;
	resolver->rest.size += (size_t)size + 1;
	if (target[0] == '/')
		resolver->size = resolver->root_size;
	step_up(resolver);
	return true;
}

int resolve_below(struct context *ctx, const char *root, const char *path, char resolved[PATH_MAX])
{
	struct resolver resolver = { .done = resolved,
				     .root_size = strlen(root),
				     .rest = span_of(path) };

	if (snprintf(resolved, PATH_MAX, "%s", root) >= PATH_MAX)
		return 0;
	while (resolver.root_size && root[resolver.root_size - 1] == '/')
		resolver.root_size--;
	resolver.size = resolver.root_size;
	while (resolver.rest.size) {
		struct span name = text_take_until(&resolver.rest, '/');

		errno = 0;
		if (span_equals(name, ".."))
			step_up(&resolver);
		else if (name.size && !span_equals(name, ".") && !step_down(&resolver, name))
			return file_trouble(ctx, errno);
	}
	return 1;
}

/* The kernel's own files look regular, but to open or read one can wait, or consume something. */
static int is_plain_file(struct context *ctx, int fd, struct stat *status)
{
	struct statfs system;

	if (fstat(fd, status) < 0)
		return file_trouble(ctx, errno);
	if (!S_ISREG(status->st_mode) || !status->st_size)
		return 0;
	if (fstatfs(fd, &system) < 0)
		return file_trouble(ctx, errno);
	switch ((uint32_t)system.f_type) {
	case PROC_SUPER_MAGIC:
	case SYSFS_MAGIC:
	case DEBUGFS_MAGIC:
	case TRACEFS_MAGIC:
	case SECURITYFS_MAGIC:
	case EFIVARFS_MAGIC:
		return 0;
	default:
		return 1;
	}
}

/* Through /proc it is certain to be the file that was examined, even if the path has changed. */
static int open_for_reading(int handle, const char *path)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	char link[32];
	int fd;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	fd = open(link, flags);
	return fd < 0 && errno == ENOENT ? open(path, flags | O_NOFOLLOW) : fd;
}

int open_regular(struct context *ctx, const char *path, int *fd, struct stat *status)
{
	/* O_PATH calls no driver. */
	int handle = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC), found;

	*fd = -1;
	if (handle < 0)
		return file_trouble(ctx, errno);
	found = is_plain_file(ctx, handle, status);
	if (found > 0) {
		*fd = open_for_reading(handle, path);
		found = *fd < 0 ? file_trouble(ctx, errno) : is_plain_file(ctx, *fd, status);
	}
	if (found <= 0)
		close_quietly(fd);
	close_quietly(&handle);
	return found;
}
